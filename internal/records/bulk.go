package records

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/driftsentinel/drift-sentinel/internal/parallel"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// UpdateMany applies a change to any number of records, a page at a time. progress may be nil.
func (s *Service) UpdateMany(ctx context.Context, ch Change, refs []store.Ref, progress func(done int)) error {
	var mu sync.Mutex
	done := 0
	return parallel.Each(s.workers, slices.Collect(slices.Chunk(refs, docs.PageSize)), func(page []store.Ref) error {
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

// JudgeDue judges the records whose wait, mute or plan has ended.
func (s *Service) JudgeDue(ctx context.Context, counts *Counts) error {
	return s.updateFound(ctx, Change{Counts: counts}, store.Query{DueBy: s.clock.Now()})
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
	pages := slices.Collect(slices.Chunk(found, docs.PageSize))
	return parallel.Each(s.workers, pages, func(page []store.Doc) error { return s.update(ctx, ch, page) })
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
	if err := s.SkipBadRecords(ctx, s.updateInPages(ctx, ch, found)); err != nil {
		return false, err
	}
	*cursor = last
	return len(found) < q.Limit, nil
}

// SkipBadRecords logs the errors of records that can never be written, and returns the rest. Otherwise
// such a record would stop a job at the same place for ever.
func (s *Service) SkipBadRecords(ctx context.Context, err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok { //nolint:errorlint // each part is judged alone
		var rest []error
		for _, part := range joined.Unwrap() {
			rest = append(rest, s.SkipBadRecords(ctx, part))
		}
		return errors.Join(rest...)
	}
	if isBadRecord(err) {
		s.log.WarnContext(ctx, "passed over a record", "cause", err.Error())
		return nil
	}
	return err
}
