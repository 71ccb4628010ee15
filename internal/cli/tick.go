package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
)

func (c *cli) tick() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tick",
		Short: "Open what is overdue, end stale holds, and send what is unsent",
		Long: `Do once what the function does every minute. It sends to the destinations that this environment
has, and tries a failing one at once unless that has asked for a pause.`,
		Example: "  drift-sentinel tick",
		Args:    operands(0, 0, ""),
	}
	format := addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return c.with(cmd, setup{}, func(ctx context.Context, a *app.App) error {
			done, err := a.Ingest.Tick(ctx, outbox.FlushOptions{IgnoreBackoff: true})
			switch {
			case done == nil:
			case *format == asJSON:
				err = errors.Join(err, c.printJSON(done))
			default:
				c.printf("%d opened, %d sent, %d unsent.\n", done.Opened, done.Sent, done.Unsent)
			}
			return err
		})
	}
	return cmd
}
