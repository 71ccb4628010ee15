package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/cli/report"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/support/sorter"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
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
			return c.showStatus(ctx, a, statusRequest{*m, *all, *format, &skipped})
		})
	}
	return cmd
}

// statusRequest is what one status command asks for.
type statusRequest struct {
	match   policy.Matcher
	all     bool
	format  string
	skipped *atomic.Int64 // counts the documents that could not be read
}

// showStatus sorts the findings in a temporary file, since there may be more than fit in memory.
func (c *cli) showStatus(ctx context.Context, a *app.App, req statusRequest) error {
	var tally query.Tally
	collect := func(s *sorter.Sorter[query.Found]) error {
		return a.Query.VisitFindings(ctx, req.match, func(found []query.Found) error {
			return stream.Of(found...)(func(f query.Found) error {
				shown := tally.Count(f.Finding.Status, f.Finding.Severity, req.all)
				switch {
				case !shown:
					return nil
				case req.format == asMarkdown:
					return s.Add(markdownOrder(f.View())+f.Resource, f)
				}
				return s.Add(f.Resource, f)
			})
		})
	}
	err := sorter.Sort(collect, func(findings stream.Each[query.Found]) error {
		s, err := a.Query.StatusWithoutFindings(ctx)
		if err != nil {
			return err
		}
		s.Skipped = int(req.skipped.Load())
		if s.Stacks == 0 {
			c.warnf(`this store has no stacks, so no drift can be found; check its name, or run "sync"`)
		}
		return c.printStatus(s, findings, tally, req)
	})
	return cmp.Or(err, exitFor(tally))
}

func statusSummary(s *query.Status, tally query.Tally, m policy.Matcher) string {
	switch {
	case s.Skipped > 0:
		return summary(tally, "Nothing is open in what could be read") + " Skipped " + plural.Of(s.Skipped, "document") + `; see "doctor".`
	case s.Stacks == 0:
		return summary(tally, "Nothing is watched")
	case m.String() != "":
		return summary(tally, "No drift matches")
	}
	return summary(tally, noDrift)
}

func (c *cli) printStatus(s *query.Status, findings stream.Each[query.Found], tally query.Tally, req statusRequest) error {
	var troubles []string
	for _, b := range s.Undelivered {
		troubles = append(troubles, fmt.Sprintf("%s unsent to %s since %s: %s", plural.Of(b.Unsent, "notice"), b.Destination, b.Oldest.Format(time.RFC3339), b.Cause))
	}
	for _, st := range s.Stale {
		troubles = append(troubles, fmt.Sprintf("Stack %s is stale: %s", st.Name, st.Cause))
	}
	for _, resource := range slices.Sorted(maps.Keys(s.LeftOut)) {
		troubles = append(troubles, fmt.Sprintf(`%s has %s more than there is room for; "explain" shows every key`, resource, plural.Of(s.LeftOut[resource], "finding")))
	}
	summary := statusSummary(s, tally, req.match)
	views := func(do func(wire.View) error) error {
		return findings(func(f query.Found) error { return do(f.View()) })
	}
	switch req.format {
	case asJSON:
		return c.printStatusJSON(s, findings)
	case asCSV:
		for _, trouble := range troubles {
			c.warnf("%s", trouble)
		}
		return report.Findings(c.out, findings)
	case asMarkdown:
		text, err := findingsMarkdown(summary, views, tally.Shown())
		if err != nil {
			return err
		}
		c.printf("%s", text)
		for _, trouble := range troubles {
			c.printf("\n**Warning:** %s\n", code(trouble))
		}
	default:
		if err := c.printFindings(views); err != nil {
			return err
		}
		for _, line := range append([]string{summary}, troubles...) {
			c.printf("%s\n", printable(line))
		}
	}
	return nil
}

// printStatusJSON prints a status, and streams the findings into its empty list.
func (c *cli) printStatusJSON(s *query.Status, findings stream.Each[query.Found]) error {
	const indent = "    "
	var frame, item bytes.Buffer
	if err := jsonEncoder(&frame, "").Encode(s); err != nil {
		return err
	}
	head, tail, _ := strings.Cut(frame.String(), "[]") // the findings are its first member
	c.printf("%s[", head)
	encoder := jsonEncoder(&item, indent)
	var separator, end string
	err := findings(func(f query.Found) error {
		item.Reset()
		if err := encoder.Encode(f.Shown()); err != nil {
			return err
		}
		c.printf("%s\n%s%s", separator, indent, bytes.TrimSpace(item.Bytes()))
		separator, end = ",", "\n  "
		return nil
	})
	if err != nil {
		return err
	}
	c.printf("%s]%s", end, tail)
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
			t := table{{"STACK", "RESOURCES", "UNMATCHED", "SYNCED", "CODE READ", "NOTE"}}
			for _, st := range stacks {
				synced := "never"
				if !st.Synced.IsZero() {
					synced = st.Synced.Format(time.RFC3339)
				}
				if st.Locked {
					st.Cause = cmp.Or(st.Cause, "locked or held")
				}
				t.add(st.Name, strconv.Itoa(st.Resources), strconv.Itoa(st.UnmatchedCount), synced, describeCode(st.Code), st.Cause)
			}
			c.printTable(t)
			return nil
		})
	}
	return cmd
}

func describeCode(code *estate.Code) string {
	if code == nil {
		return "never"
	}
	text := code.Read.Format(time.RFC3339)
	if code.Commit != "" {
		text += fmt.Sprintf(" at %.7s", code.Commit)
	}
	if code.Stale {
		text += ", stale"
	}
	return text
}
