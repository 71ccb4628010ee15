package ingest

import (
	"context"

	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// Replay runs messages through the function's path, and can then treat their waits as elapsed.
type Replay struct {
	service  *Service
	observed map[store.Ref]bool
	inOrder  []store.Ref
}

// Replay starts a replay. It is not safe for concurrent use.
func (s *Service) Replay() *Replay { return &Replay{service: s, observed: map[store.Ref]bool{}} }

// Process is Service.Process.
func (r *Replay) Process(ctx context.Context, m feed.Message) error {
	refs, err := r.service.dispatch(ctx, m)
	for _, ref := range refs {
		if !r.observed[ref] {
			r.observed[ref], r.inOrder = true, append(r.inOrder, ref)
		}
	}
	return err
}

// Settle judges the replayed resources as if their timed waits were over. A lock still holds.
func (r *Replay) Settle(ctx context.Context) error { return r.service.settle(ctx, r.inOrder) }
