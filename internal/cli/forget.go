package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
)

func (c *cli) forget() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "forget (--stack NAME | --source URL)",
		Short:   "Drop a retired stack's claims",
		Long:    "Drop a retired stack's claims, and resolve the findings that only it had. Other stacks' claims stay.\nWith --source, stop asking a hosted organization for new stacks and states.",
		Example: "  drift-sentinel forget --stack old-billing --dry-run",
		Args:    operands(0, 0, ""),
	}
	name := cmd.Flags().String("stack", "", "the stack's `NAME`")
	source := cmd.Flags().String("source", "", "the organization's `URL`, such as hcp://ORG")
	cmd.MarkFlagsMutuallyExclusive("stack", "source")
	dryRun, format := cmd.Flags().Bool("dry-run", false, "show what would change, and change nothing"), addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *source != "" {
			return c.with(cmd, setup{mustExist: true, dryRun: *dryRun}, func(ctx context.Context, a *app.App) error {
				if err := a.Sync.Unwatch(ctx, *source); err != nil {
					return err
				}
				if *format == asJSON {
					return c.printJSON(map[string]string{"source": *source})
				}
				verb := "is"
				if *dryRun {
					verb = "would be"
				}
				c.printf("%s %s no longer polled. Its stacks stay until \"forget --stack\".\n", printable(*source), verb)
				return nil
			})
		}
		if *name == "" {
			return usage(cmd, "name the stack with --stack")
		}
		var notices noticeList
		return c.with(cmd, setup{mustExist: true, dryRun: *dryRun, onNotice: notices.add}, func(ctx context.Context, a *app.App) error {
			done, err := a.Sync.Forget(ctx, *name)
			if err != nil {
				return err
			}
			if *format == asJSON {
				return c.printJSON(done)
			}
			verb := "released"
			if *dryRun {
				verb = "would be released"
			}
			c.printf("%s: %s %s, %s\n", printable(done.Stack), plural.Of(done.Released, "resource"), verb, plural.Of(done.Notices, "notice"))
			if *dryRun {
				c.printDryRun(notices.sorted())
			}
			return nil
		})
	}
	return cmd
}
