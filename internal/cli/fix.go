package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/query"
	"github.com/driftsentinel/drift-sentinel/internal/remedy"
)

func (c *cli) fix() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix [MATCHERS]",
		Short: "Print a shell script that puts labels back",
		Long: `Print a shell script that ends the open drift and violations, with one gcloud or kubectl call for each
resource. What needs an apply or a decision is a comment. This command runs nothing.
Findings of severity info are included only if --severity matches them.

` + matchersHelp,
		Example: `  drift-sentinel fix --stack billing > fix.sh
  drift-sentinel fix --key cost-center --project 'prod-*'`,
		Args: operands(0, 0, ""),
	}
	m := addMatchers(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return c.with(cmd, setup{readOnly: true}, func(ctx context.Context, a *app.App) error {
			findings, err := c.selectFindings(ctx, a, m)
			if err != nil {
				return err
			}
			matched := len(findings)
			findings = slices.DeleteFunc(findings, func(f query.Finding) bool {
				wanted := f.Severity.NeedsAction() || len(m.Severity) > 0
				return f.Status != engine.Open || f.Waiting || !wanted
			})
			if left := matched - len(findings); left > 0 {
				c.warnf(`the script leaves out %s that %s pending, muted or info; "status --all" lists them`, plural(left, "finding"), isOrAre(left))
			} else if matched == 0 {
				c.warnf("no finding matches, so the script does nothing")
			}
			c.printf("%s", remedy.Script(byResource(findings)))
			return nil
		})
	}
	return cmd
}

func isOrAre(n int) string {
	if n == 1 {
		return "is"
	}
	return "are"
}

// byResource groups findings that are in order of resource.
func byResource(findings []query.Finding) (targets []remedy.Target) {
	for i, f := range findings {
		if i == 0 || f.Resource != findings[i-1].Resource {
			targets = append(targets, remedy.Target{Resource: f.Resource, AssetType: f.AssetType})
		}
		last := &targets[len(targets)-1]
		last.Findings = append(last.Findings, *f.Source)
	}
	return targets
}
