package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/report"
)

func (c *cli) report() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [--format html|csv]",
		Short: "Write the whole estate as one page, or the history of wrong labels as CSV",
		Example: `  drift-sentinel report --format html > drift.html
  drift-sentinel report --format csv > drift.csv`,
		Args: operands(0, 0, ""),
	}
	format := addChoice(cmd, "format", asHTML, "output format", asHTML, asCSV)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return c.with(cmd, setup{readOnly: true}, func(ctx context.Context, a *app.App) error {
			e, err := a.Query.Estate(ctx)
			if err != nil {
				return err
			}
			if *format == asCSV {
				return report.CSV(c.out, e)
			}
			return report.HTML(c.out, e)
		})
	}
	return cmd
}
