package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/census"
)

func (c *cli) policyInit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [--assets FILE]",
		Short: "Print a first policy, which warns of resources that lack the commonest labels",
		Example: `  drift-sentinel config init > policy.yaml
  drift-sentinel config init --assets assets.json > policy.yaml`,
		Args: operands(0, 0, ""),
	}
	assets := addAssets(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return c.withCensus(cmd, *assets, &policy.Matcher{}, func(result *census.Census) error {
			if result.Resources == 0 {
				return errors.New(`no resource's labels are known, so there is nothing to propose; run "scan" first, or give --assets a file that has labels`)
			}
			c.printf("%s", result.FirstPolicy())
			return nil
		})
	}
	return cmd
}
