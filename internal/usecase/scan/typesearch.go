package scan

import (
	"context"
	"errors"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

// maxSearches ends a listing that is refused again and again, although its types pass their trials.
const maxSearches = 3

// TypeSearch finds the asset types over which Cloud Asset refuses a listing. Google's message need
// not name them, so it halves the list: about 20 requests for one type among 270. It makes one
// request a step and is stored with its scan, so a tick can stop and the next go on.
type TypeSearch struct {
	// Refused lists the types that were each refused when asked for alone.
	Refused []string `json:"refused,omitempty"`
	// Untried lists the groups of types that are still to be tried. It is empty between searches.
	Untried  [][]string `json:"untried,omitempty"`
	Searches int        `json:"searches,omitzero"`
}

// next makes the listing's next request, and takes refused types out of q. It returns no page while
// it is searching, and an empty last page if no type is left.
func (ts *TypeSearch) next(ctx context.Context, from Inventory, q *feed.Query) (*feed.Page, error) {
	switch {
	case len(ts.Untried) > 0:
		return nil, ts.tryGroup(ctx, from, q)
	case len(q.AssetTypes) == 0: // which List would take to mean all
		return &feed.Page{}, nil
	}
	page, err := from.List(ctx, *q)
	switch {
	case err == nil:
		return &page, nil
	case errors.Is(err, feed.ErrInvalid) && ts.Searches < maxSearches:
		return nil, ts.begin(ctx, from, *q)
	}
	return nil, err
}

// begin starts a search, unless the scope is refused with no type named.
func (ts *TypeSearch) begin(ctx context.Context, from Inventory, q feed.Query) error {
	if _, err := from.List(ctx, feed.Query{Scope: q.Scope, Trial: true}); err != nil {
		return err
	}
	ts.Searches++
	ts.Untried = halves(q.AssetTypes)
	return nil
}

func (ts *TypeSearch) tryGroup(ctx context.Context, from Inventory, q *feed.Query) error {
	group, rest := ts.Untried[0], ts.Untried[1:]
	_, err := from.List(ctx, feed.Query{Scope: q.Scope, AssetTypes: group, Trial: true})
	switch {
	case err == nil:
	case !errors.Is(err, feed.ErrInvalid):
		return err
	case len(group) > 1:
		rest = append(halves(group), rest...)
	default:
		ts.Refused = append(ts.Refused, group[0])
		// The groups share the list's memory.
		q.AssetTypes = slices.DeleteFunc(slices.Clone(q.AssetTypes), func(name string) bool { return name == group[0] })
	}
	ts.Untried = rest
	return nil
}

func halves(types []string) [][]string {
	return slices.Collect(slices.Chunk(types, (len(types)+1)/2))
}
