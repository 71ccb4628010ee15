package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/query"
)

// addReason adds the flag that says why, and returns a function that requires it.
func addReason(cmd *cobra.Command) func() (string, error) {
	const longest = 500
	reason := cmd.Flags().String("reason", "", "why, for whoever looks next (required)")
	return func() (string, error) {
		if text := strings.Trim(*reason, " \t…"); text == "" || len(text) > longest {
			return "", usage(cmd, fmt.Sprintf("say why with --reason, in at most %d bytes", longest))
		}
		return strings.TrimSpace(*reason), nil
	}
}

func (c *cli) accept() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "accept RESOURCE [KEY] --reason TEXT",
		Short: "Say that a live value is right for now",
		Long: `Say that a live value is right for now, which resolves its finding. It stands beside the code's
value, and lapses when either changes. The next apply still does what the code says.`,
		Example: `  drift-sentinel accept invoices cost-center --reason "finance moved it; the code follows"`,
	}
	keys, reason, format := addKeyChoice(cmd), addReason(cmd), addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		why, err := reason()
		if err != nil {
			return err
		}
		return c.with(cmd, setup{}, func(ctx context.Context, a *app.App) error {
			accepted, err := a.Admin.Accept(ctx, args[0], keys(args), why, c.who())
			if err != nil {
				return err
			}
			if *format == asJSON {
				return c.printJSON(query.Status{Findings: accepted})
			}
			for _, f := range accepted {
				_, actual := values(f)
				c.printf("%s\n", printable(fmt.Sprintf("Accepted %s as %s on %s.", keyName(f), actual, f.Resource)))
			}
			return nil
		})
	}
	return cmd
}
