package records

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/driftsentinel/drift-sentinel/internal/parallel"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// UpdateMany applies a change to any number of records, a page at a time. progress may be nil.
func (s *Service) UpdateMany(ctx context.Context, ch Change, refs []store.Ref, progress func(done int)) error {
	var mu sync.Mutex
	done := 0
	return updatePages(ctx, s, ch, refs, func(ch Change, page []store.Ref) error {
		err := s.Update(ctx, ch, page...)
		mu.Lock()
		defer mu.Unlock()
		if done += len(page); progress != nil {
			progress(done)
		}
		return err
	})
}

// UpdateTagged applies a change to every record that has the tag, and goes on past one that fails.
func (s *Service) UpdateTagged(ctx context.Context, ch Change, tag string) error {
	return s.updateFound(ctx, ch, store.Query{Tag: tag})
}

// JudgeDue judges the records whose wait, mute or plan has ended, or whose live read is due.
func (s *Service) JudgeDue(ctx context.Context, counts *Counts, reads *Reads) error {
	return s.updateFound(ctx, Change{Counts: counts, Reads: reads}, store.Query{DueBy: s.clock.Now()})
}

// JudgePending judges the records whose findings were waiting for a stack.
func (s *Service) JudgePending(ctx context.Context, stack string, counts *Counts) error {
	return s.UpdateTagged(ctx, Change{Counts: counts}, tagPendingOn(stack))
}

func (s *Service) updateFound(ctx context.Context, ch Change, q store.Query) (failed error) {
	q.Kind, q.Limit = docs.Records, docs.PageSize*s.workers
	for found, err := range store.Pages(ctx, s.db, q) {
		if err == nil {
			err = s.updateInPages(ctx, ch, found)
		}
		if errors.Is(err, ErrSuperseded) {
			return err
		}
		failed = cmp.Or(failed, err)
	}
	return failed
}

func (s *Service) updateInPages(ctx context.Context, ch Change, found []store.Doc) error {
	return updatePages(ctx, s, ch, found, func(ch Change, page []store.Doc) error { return s.update(ctx, ch, page) })
}

// UpdateNext is one step of a job. It applies a change to the next records that have the tag, and
// moves the cursor on.
func (s *Service) UpdateNext(ctx context.Context, ch Change, tag string, cursor *string) (done bool, err error) {
	q := store.Query{Kind: docs.Records, Tag: tag, After: store.Cursor{ID: *cursor}, Limit: docs.PageSize * s.workers}
	found, err := s.db.Find(ctx, q)
	if err != nil || len(found) == 0 {
		return err == nil, err
	}
	last := found[len(found)-1].ID
	if err := s.updateInPages(ctx, ch, found); err != nil {
		return false, err
	}
	*cursor = last
	return len(found) < q.Limit, nil
}

// updatePages calls update for each page. A record that is bad stops no other, and is no error.
func updatePages[T any](ctx context.Context, s *Service, ch Change, all []T, update func(Change, []T) error) error {
	if ch.OnBad == nil {
		ch.OnBad = func(b *BadRecord) { s.NoteBad(ctx, b) }
	}
	var leaseIsLost atomic.Bool
	return parallel.Each(s.workers, slices.Collect(slices.Chunk(all, docs.PageSize)), func(page []T) error {
		if leaseIsLost.Load() {
			return nil
		}
		err := update(ch, page)
		if ch.Renew == nil {
			return err
		}
		renewErr := ch.Renew()
		if renewErr != nil {
			leaseIsLost.Store(true)
		}
		return errors.Join(err, renewErr)
	})
}
