package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/remedy"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/support/sorter"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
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
			if err := c.resolveNames(ctx, a, m); err != nil {
				return err
			}
			return sorter.Sort(
				func(s *sorter.Sorter[remedy.Line]) error { return c.collectFixes(ctx, a, *m, s) },
				func(lines stream.Each[remedy.Line]) error { return remedy.WriteScript(c.out, lines) },
			)
		})
	}
	return cmd
}

// collectFixes adds the script's lines for the findings that a matcher selects, and warns of those that it leaves out.
func (c *cli) collectFixes(ctx context.Context, a *app.App, m policy.Matcher, s *sorter.Sorter[remedy.Line]) error {
	matched, left := 0, 0
	err := a.Query.VisitFindings(ctx, m, func(found []query.Found) error {
		target := remedy.Target{Resource: found[0].Resource, AssetType: found[0].AssetType}
		for _, f := range found {
			wanted := f.Finding.Severity.NeedsAction() || len(m.Severity) > 0
			stands := f.Finding.Status == engine.Open && !f.Waiting
			if wanted && stands {
				target.Findings = append(target.Findings, f.Finding)
			}
		}
		matched, left = matched+len(found), left+len(found)-len(target.Findings)
		return stream.Of(remedy.Lines(target)...)(func(l remedy.Line) error { return s.Add(l.Order, l) })
	})
	switch {
	case err != nil:
	case left > 0:
		c.warnf(`the script leaves out %s that %s pending, muted or info; "status --all" lists them`, plural.Of(left, "finding"), isOrAre(left))
	case matched == 0:
		c.warnf("no finding matches, so the script does nothing")
	}
	return err
}

func isOrAre(n int) string {
	if n == 1 {
		return "is"
	}
	return "are"
}
