package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/estate"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/query"
	"github.com/driftsentinel/drift-sentinel/internal/report"
)

func (c *cli) status() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [MATCHERS] [--all]",
		Short: "Show the open findings",
		Long: `Show the open findings, the notices that a destination has not taken, and stale stacks.
` + matchersHelp + `

Exit status: 0 all is well, 1 error, 2 drift or a violation among what matches.`,
		Example: `  drift-sentinel status
  drift-sentinel status --stack billing --key cost-center --format csv
  drift-sentinel status --all --format json`,
		Args: operands(0, 0, ""),
	}
	all, format := cmd.Flags().Bool("all", false, "also show pending and muted findings"), addFormat(cmd, asCSV, asMarkdown)
	m := addMatchers(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var skipped atomic.Int64
		return c.with(cmd, setup{readOnly: true, onSkip: func(error) { skipped.Add(1) }}, func(ctx context.Context, a *app.App) error {
			if err := c.resolveNames(ctx, a, m); err != nil {
				return err
			}
			s, err := a.Query.StatusOf(ctx, *m, *all)
			if err != nil {
				return err
			}
			if s.Skipped = int(skipped.Load()); s.Stacks == 0 {
				c.warnf(`this store has no stacks, so no drift can be found; check its name, or run "sync"`)
			}
			return cmp.Or(c.printStatus(s, statusSummary(s, m), *format), exitFor(s))
		})
	}
	return cmd
}

func statusSummary(s *query.Status, m *policy.Matcher) string {
	switch {
	case s.Skipped > 0:
		return summary(s, "Nothing is open in what could be read") + " Skipped " + plural(s.Skipped, "document") + `; see "doctor".`
	case s.Stacks == 0:
		return summary(s, "Nothing is watched")
	case m.String() != "":
		return summary(s, "No drift matches")
	}
	return summary(s, noDrift)
}

func (c *cli) printStatus(s *query.Status, summary, format string) error {
	var troubles []string
	for _, b := range s.Undelivered {
		troubles = append(troubles, fmt.Sprintf("%s unsent to %s since %s: %s", plural(b.Unsent, "notice"), b.Destination, b.Oldest.Format(time.RFC3339), b.Cause))
	}
	for _, st := range s.Stale {
		troubles = append(troubles, fmt.Sprintf("Stack %s is stale: %s", st.Name, st.Cause))
	}
	switch format {
	case asJSON:
		return c.printJSON(s)
	case asCSV:
		for _, trouble := range troubles {
			c.warnf("%s", trouble)
		}
		return report.Findings(c.out, s.Findings)
	case asMarkdown:
		c.printf("%s", findingsMarkdown(summary, s.Views()))
		for _, trouble := range troubles {
			c.printf("\n**Warning:** %s\n", code(trouble))
		}
	default:
		c.printFindings(s.Views())
		for _, line := range append([]string{summary}, troubles...) {
			c.printf("%s\n", printable(line))
		}
	}
	return nil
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
