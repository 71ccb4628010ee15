package cli

import (
	"context"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/support/sorter"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

// previewRequest is what one "config apply --dry-run" asks for.
type previewRequest struct {
	path   string
	policy *policy.Policy
	list   bool
}

// previewPolicy sorts what it lists in a temporary file, since a new requirement can touch every resource.
func (c *cli) previewPolicy(ctx context.Context, a *app.App, req previewRequest) error {
	var preview *query.Preview
	collect := func(s *sorter.Sorter[query.Affected]) (err error) {
		preview, err = a.Query.PreviewEach(ctx, req.policy, func(f query.Affected) error {
			if !req.list {
				return nil
			}
			return s.Add(f.Resource, f)
		})
		return err
	}
	return sorter.Sort(collect, func(affected stream.Each[query.Affected]) error {
		c.warnUnused(req.path, preview)
		if req.list {
			if err := c.printAffected(preview, affected); err != nil {
				return err
			}
		}
		c.printf("%s would open %s, resolve %d, reroute %d, and change the kind or severity of %d.\n",
			displayName(req.path), plural.Of(preview.Open, "finding"), preview.Resolve, preview.Reroute, preview.Change)
		c.printf("This was a dry run: nothing was changed or sent.\n")
		return nil
	})
}

// printAffected prints a table of findings for each effect that the policy would have.
func (c *cli) printAffected(preview *query.Preview, affected stream.Each[query.Affected]) error {
	for _, section := range []struct {
		effect  query.Effect
		count   int
		heading string
	}{
		{query.WouldOpen, preview.Open, "Would open:"},
		{query.WouldResolve, preview.Resolve, "Would resolve:"},
		{query.WouldReroute, preview.Reroute, "Would reroute:"},
		{query.WouldChange, preview.Change, "Would change in kind or severity, to:"},
	} {
		if section.count == 0 {
			continue
		}
		c.printf("%s\n", section.heading)
		err := c.printFindings(func(do func(wire.View) error) error {
			return affected(func(f query.Affected) error {
				if f.Effect != section.effect {
					return nil
				}
				return do(f.View())
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
