package records

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
)

// firstPageSize is how many records are read together while their size is not known.
const firstPageSize = 16

// UpdateMany applies a change to any number of records, a page at a time. progress may be nil.
func (s *Service) UpdateMany(ctx context.Context, ch Change, refs []store.Ref, progress func(done int)) error {
	var mu sync.Mutex
	pageSize, done := firstPageSize, 0
	next := func() ([]store.Ref, bool) {
		mu.Lock()
		defer mu.Unlock()
		page := refs[:min(len(refs), pageSize)]
		refs = refs[len(page):]
		return page, len(page) > 0
	}
	return updatePages(ctx, s, ch, next, func(ch Change, page []store.Ref) error {
		found, err := s.db.Get(ctx, page...)
		if err != nil {
			return err
		}
		mu.Lock()
		pageSize = min(docs.PageSize, store.HowManyFit(found, store.PageBytes))
		mu.Unlock()

		err = s.update(ctx, ch, found)
		mu.Lock()
		defer mu.Unlock()
		done += len(page)
		if progress != nil {
			progress(done)
		}
		return err
	})
}

// UpdateTagged applies a change to every record that has the tag, and goes on past one that fails.
func (s *Service) UpdateTagged(ctx context.Context, ch Change, tag string) error {
	return s.updateFound(ctx, ch, s.pager(store.Query{Tag: tag}), allRecords)
}

// JudgeDue judges the records whose wait, mute or plan has ended, or whose live read is due. Those that it
// has not reached by the deadline stay due.
func (s *Service) JudgeDue(ctx context.Context, deadline time.Time, counts *Counts, reads *Reads) error {
	ch := Change{Counts: counts, Reads: reads, Deadline: deadline}
	return s.updateFound(ctx, ch, s.pager(store.Query{DueBy: s.clock.Now()}), allRecords)
}

// JudgePending judges the records whose findings were waiting for a stack.
func (s *Service) JudgePending(ctx context.Context, stack string, counts *Counts) error {
	return s.UpdateTagged(ctx, Change{Counts: counts}, tagPendingOn(stack))
}

// UpdateNext is one step of a job. It applies a change to the next records that have the tag, and
// moves the cursor on.
func (s *Service) UpdateNext(ctx context.Context, ch Change, tag string, cursor *string) (done bool, _ error) {
	pager := s.pager(store.Query{Tag: tag, After: store.Cursor{ID: *cursor}})
	if err := s.updateFound(ctx, ch, pager, s.workers*docs.PageSize); err != nil {
		return false, err
	}
	*cursor = pager.Cursor().ID
	return pager.Done(), nil
}

func (s *Service) pager(q store.Query) *store.Pager {
	q.Kind, q.Limit = docs.Records, docs.PageSize
	return store.NewPager(s.db, q)
}

// allRecords puts no limit on updateFound.
const allRecords = math.MaxInt

// updateFound applies a change to a query's pages, until it has read at least limit records.
func (s *Service) updateFound(ctx context.Context, ch Change, pager *store.Pager, limit int) error {
	var readErr error
	next := func() (page []store.Doc, ok bool) {
		mustStop := pager.Done() || readErr != nil || limit <= 0
		if mustStop {
			return nil, false
		}
		page, readErr = pager.Next(ctx)
		limit -= len(page)
		return page, len(page) > 0
	}
	err := updatePages(ctx, s, ch, next, func(ch Change, page []store.Doc) error { return s.update(ctx, ch, page) })
	return parallel.Join(err, readErr)
}

// pagesOf returns a source of pages for updatePages.
func pagesOf[T any](all []T) func() ([]T, bool) {
	return func() ([]T, bool) {
		page := all[:min(len(all), docs.PageSize)]
		all = all[len(page):]
		return page, len(page) > 0
	}
}

// updatePages calls update for each page that next gives, and holds only as many as there are workers.
// A record that is bad stops no other, and is no error.
func updatePages[T any](ctx context.Context, s *Service, ch Change, next func() ([]T, bool), update func(Change, []T) error) error {
	if ch.OnBad == nil {
		ch.OnBad = func(b *BadRecord) { s.NoteBad(ctx, b) }
	}
	if ch.Polls == nil {
		ch.Polls = s.NewPolls()
	}
	var wasTakenOver atomic.Bool
	nextWhileAllowed := func() ([]T, bool) {
		if wasTakenOver.Load() || s.isPast(ch.Deadline) {
			return nil, false
		}
		return next()
	}
	return parallel.Drain(s.workers, nextWhileAllowed, func(page []T) error {
		err := update(ch, page)
		var renewErr error
		if ch.Renew != nil {
			renewErr = ch.Renew()
		}
		if renewErr != nil || errors.Is(err, ErrSuperseded) {
			wasTakenOver.Store(true)
		}
		return errors.Join(err, renewErr)
	})
}
