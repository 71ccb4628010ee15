package sentinel

import (
	"context"

	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// Replay runs messages through the function's path, and can then treat their waits as elapsed.
type Replay struct {
	sentinel *Sentinel
	observed map[store.Ref]bool
	inOrder  []store.Ref
}

// Replay starts a replay. It is not safe for concurrent use.
func (s *Sentinel) Replay() *Replay { return &Replay{sentinel: s, observed: map[store.Ref]bool{}} }

// Process is Sentinel.Process.
func (r *Replay) Process(ctx context.Context, m feed.Message) error {
	refs, err := r.sentinel.dispatch(ctx, m)
	for _, ref := range refs {
		if !r.observed[ref] {
			r.observed[ref], r.inOrder = true, append(r.inOrder, ref)
		}
	}
	return err
}

// Settle judges the replayed resources as if their timed waits were over. A lock still holds.
func (r *Replay) Settle(ctx context.Context) error { return r.sentinel.Events.Settle(ctx, r.inOrder) }
