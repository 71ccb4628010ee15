package stacksync

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

// StateSource is a place that keeps stacks' states and knows of their runs: a bucket, or a hosted service.
type StateSource interface {
	// List returns a page of the stacks that have a state, or a run that is writing their first.
	List(ctx context.Context, q statefile.Query) (statefile.Page, error)
	// Poll tells what a stack has now, and what it has had since the state that was last read.
	Poll(ctx context.Context, at statefile.Location, read statefile.Object) (statefile.PollResult, error)
	// Open downloads a state or a plan that Poll has found.
	Open(ctx context.Context, at statefile.Location, object statefile.Object) (io.ReadCloser, error)
}

// Sources has the ones that this process can reach.
type Sources map[statefile.Scheme]StateSource

// Poll implements stacks.Poller.
func (s Sources) Poll(ctx context.Context, at statefile.Location, read statefile.Object) (statefile.PollResult, error) {
	source, ok := s[at.Scheme()]
	if !ok {
		return statefile.PollResult{}, stacks.ErrNoSource
	}
	return source.Poll(ctx, at, read)
}

// at returns the source of a URL, and the path within it.
func (s Sources) at(url string) (_ StateSource, path string, _ error) {
	scheme, path, ok := statefile.SplitURL(url)
	switch {
	case !ok:
		return nil, "", fmt.Errorf("%q is not a source; write gs://BUCKET/PREFIX, hcp://ORG or pulumi://ORG", url)
	case s[scheme] == nil:
		return nil, "", stacks.ErrNoSource
	}
	return s[scheme], path, nil
}

// Locations lists the stacks under a source's URL, the last changed first. So a state that a move
// has left behind is met after its successor, and is never taken for what the code wants.
func (s *Service) Locations(ctx context.Context, url string) (found []statefile.Location, _ error) {
	var all []statefile.Listed
	source, path, err := s.Sources.at(url)
	for q := (statefile.Query{Path: path}); err == nil; {
		var page statefile.Page
		page, err = source.List(ctx, q)
		all = append(all, page.Stacks...)
		q.Page = page.Next
		if q.Page == "" {
			break
		}
	}
	slices.SortStableFunc(all, func(a, b statefile.Listed) int { return b.Changed.Compare(a.Changed) })
	for _, listed := range all {
		found = append(found, listed.Location)
	}
	return found, err
}
