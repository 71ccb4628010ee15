package cli

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/estate"
)

func (c *cli) status() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [--all]",
		Short: "Show the open findings",
		Long: `Show the open findings, the notices that a destination has not taken, and stale stacks.

Exit status: 0 no drift, 1 error, 2 drift.`,
		Example: `  drift-sentinel status
  drift-sentinel status --all --format json`,
		Args: operands(0, 0, ""),
	}
	all, format := cmd.Flags().Bool("all", false, "also show pending and muted findings"), addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return c.with(cmd, setup{readOnly: true}, func(ctx context.Context, a *app.App) error {
			s, err := a.Query.Status(ctx, *all)
			if err != nil {
				return err
			}
			if s.Stacks == 0 {
				c.warnf(`this store has no stacks, so nothing is watched; check its name, or run "sync"`)
			}
			if *format == asJSON {
				return cmp.Or(c.printJSON(s), exitFor(s))
			}
			c.printFindings(s.Findings)
			c.printf("%s\n", summary(s))
			for _, b := range s.Undelivered {
				c.printf("%s unsent to %s since %s: %s\n", plural(b.Unsent, "notice"), printable(b.Destination), b.Oldest.Format(time.RFC3339), printable(b.Cause))
			}
			for _, st := range s.Stale {
				c.printf("Stack %s is stale: %s\n", printable(st.Name), printable(st.Cause))
			}
			return exitFor(s)
		})
	}
	return cmd
}

func (c *cli) stacks() *cobra.Command {
	cmd := &cobra.Command{Use: "stacks", Short: "List the stacks", Example: "  drift-sentinel stacks", Args: operands(0, 0, "")}
	format := addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return c.with(cmd, setup{readOnly: true}, func(ctx context.Context, a *app.App) error {
			stacks, err := a.Query.ListStacks(ctx)
			if err != nil {
				return err
			}
			if *format == asJSON {
				return c.printJSON(map[string][]estate.Stack{"stacks": append([]estate.Stack{}, stacks...)})
			}
			t := table{{"STACK", "RESOURCES", "UNMATCHED", "SYNCED", "NOTE"}}
			for _, st := range stacks {
				synced := "never"
				if !st.Synced.IsZero() {
					synced = st.Synced.Format(time.RFC3339)
				}
				if st.Locked {
					st.Cause = cmp.Or(st.Cause, "locked or held")
				}
				t.add(st.Name, strconv.Itoa(st.Resources), strconv.Itoa(st.UnmatchedCount), synced, st.Cause)
			}
			c.printTable(t)
			return nil
		})
	}
	return cmd
}
