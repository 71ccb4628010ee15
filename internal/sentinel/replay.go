package sentinel

import (
	"context"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// Replay runs messages through the function's path, and can then treat their waits as elapsed.
type Replay struct {
	sentinel *Sentinel
	observed map[store.Ref]bool
	order    []store.Ref
}

// Replay starts a replay. It is not safe for concurrent use.
func (s *Sentinel) Replay() *Replay { return &Replay{sentinel: s, observed: map[store.Ref]bool{}} }

// Process is Sentinel.Process.
func (p *Replay) Process(ctx context.Context, m feed.Message) error {
	refs, err := p.sentinel.process(ctx, m)
	for _, ref := range refs {
		if !p.observed[ref] {
			p.observed[ref], p.order = true, append(p.order, ref)
		}
	}
	return err
}

// Settle judges the replayed resources as if their timed waits were over. A lock still holds.
func (p *Replay) Settle(ctx context.Context) error {
	s := p.sentinel
	settle := change{settle: true}
	for refs := range slices.Chunk(p.order, pageSize) {
		if err := s.update(ctx, settle, refs...); err != nil {
			return err
		}
	}
	// A record that was moved to its project's ID meanwhile is found by what it used to be.
	settle.edit = func(r *record) (bool, error) {
		return slices.ContainsFunc(r.Formerly, func(id string) bool { return p.observed[store.Ref{Kind: kindRecords, ID: id}] }), nil
	}
	return s.sweep(ctx, settle, store.Query{Tag: tagOpen})
}
