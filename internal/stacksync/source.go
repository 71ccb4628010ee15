package stacksync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/jobs"
	"github.com/driftsentinel/drift-sentinel/internal/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/parallel"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/records"
	"github.com/driftsentinel/drift-sentinel/internal/stacks"
	"github.com/driftsentinel/drift-sentinel/internal/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// ObjectChanged takes a bucket's notification as a hint, and asks the source what it holds. So the
// order, repeats and losses of notifications do not matter.
func (s *Service) ObjectChanged(ctx context.Context, change feed.ObjectChange) error {
	at, role := statefile.Locate(change.Bucket, change.Name)
	req := Request{Stack: at.Stack}
	switch {
	case role == statefile.Other:
		return fmt.Errorf("%w: the object is no state or lock", feed.ErrIrrelevant)
	case s.Source == nil:
		return stacks.ErrNoSource
	case role == statefile.Lock:
		lock := stacks.LockRun(change.Object, cmp.Or(change.Time, s.Clock.Now()).Add(-s.Settings.Grace()))
		if lock.End = s.Clock.Now(); change.Gone {
			lock.End = cmp.Or(change.Time, lock.End).UTC()
		}
		return s.pollUnattended(ctx, req, at, func(st *stacks.Stack) { st.AddEndedLock(lock) })
	}
	return s.pollUnattended(ctx, req, at, func(st *stacks.Stack) { st.AddOverwrittenState(change.Object) })
}

// Locations lists the stacks under a source's URL.
func (s *Service) Locations(ctx context.Context, url string) ([]statefile.Location, error) {
	if s.Source == nil {
		return nil, stacks.ErrNoSource
	}
	return s.Source.Locations(ctx, url)
}

// SyncLocation syncs the state at a location, and from then on asks its source about locks.
func (s *Service) SyncLocation(ctx context.Context, req Request, at statefile.Location) (*Report, error) {
	req.Stack, req.Source = at.Stack, at.URL()
	report, err := s.poll(ctx, req, at, nil)
	switch {
	case errors.Is(err, errKnownLineage):
		// Otherwise a tick would find the new stack and sync it after all.
		if st, loadErr := s.Stacks.Load(ctx, at.Stack); loadErr == nil && st.Synced.IsZero() {
			err = errors.Join(err, s.Stacks.Delete(ctx, st))
		}
	case report == nil && err == nil:
		err = statefile.ErrGone
	}
	return report, err
}

// PollDue ends expired holds, and polls the stacks whose time has come.
func (s *Service) PollDue(ctx context.Context, p *policy.Policy, counts *records.Counts) error {
	due, err := s.Stacks.Due(ctx)
	const atOnce = 2 // each state may take much memory
	deadline := s.Clock.Now().Add(jobs.TickBudget)
	for some := range slices.Chunk(due, atOnce) {
		if s.Clock.Now().Before(deadline) {
			err = parallel.Join(err, parallel.Each(s.Workers, some, func(st *stacks.Stack) error { return s.pollOne(ctx, st, p, counts) }))
		}
	}
	return err
}

func (s *Service) pollOne(ctx context.Context, due *stacks.Stack, p *policy.Policy, counts *records.Counts) error {
	if len(due.Holds) > 0 || due.Location == nil {
		if _, err := s.changeStack(ctx, due.Name, p, func(st *stacks.Stack) { st.EndExpiredHolds(p, s.Clock.Now()) }); err != nil {
			return err
		}
	}
	if due.Location == nil || s.Source == nil {
		return s.Records.JudgePending(ctx, due.Name, counts)
	}
	return s.pollUnattended(ctx, Request{Stack: due.Name, counts: counts}, *due.Location, nil)
}

// pollUnattended is poll for a notification or a tick. An unreadable state has had its health notice,
// and is no reason to have the message delivered again.
func (s *Service) pollUnattended(ctx context.Context, req Request, at statefile.Location, notified func(*stacks.Stack)) error {
	req.Source, req.unattended = at.URL(), true
	_, err := s.poll(ctx, req, at, notified)
	if _, unreadable := errors.AsType[*unreadableError](err); unreadable || errors.Is(err, records.ErrSuperseded) {
		return nil
	}
	return err
}

// poll records the source's locks, syncs its state if that is new, and judges what has waited. notified
// adds what a notification has told of, which may have come and gone unseen. It may be nil.
func (s *Service) poll(ctx context.Context, req Request, at statefile.Location, notified func(*stacks.Stack)) (*Report, error) {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return nil, err
	}
	var refused error
	p, token := cfg.Policy, docs.NewToken()
	st, err := s.editStack(ctx, req.Stack, p, func(st *stacks.Stack, tx *outbox.Transaction) error {
		st.Location, refused = &at, nil
		snapshot, err := s.Stacks.Poll(ctx, at)
		if errors.Is(err, statefile.ErrRefused) {
			refused = err
			return nil
		} else if err != nil {
			return err
		}
		now := s.Clock.Now()
		st.ApplySnapshot(snapshot, now)
		if notified != nil {
			notified(st)
		}
		stateIsGone := snapshot.State.Generation == 0 && st.Newest.Generation != 0
		// Pulumi moves its state aside while it writes, under a lock.
		if stateIsGone && !st.IsLocked(p, now) {
			st.Newest, st.UnreadSince = statefile.Object{}, time.Time{}
			st.EndSync()
			s.setHealth(tx, p, st, engine.Missing, "")
		}
		if req.unattended && st.NeedsSync(now) {
			st.Reserve(token, now, sourceLease)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	if st.IsSyncingAs(token) {
		req.token = token
	}
	maySync := !req.unattended || req.token != ""
	switch {
	case refused != nil:
		err = s.reportUnreadable(ctx, req.Stack, p, st.Newest, refused)
	case st.Newest.Generation != 0 && maySync:
		var report *Report
		if report, err = s.downloadAndSync(ctx, req, p, st.Newest); err == nil {
			return report, nil
		}
		s.endLease(ctx, req.Stack, p, token)
	}
	return nil, parallel.Join(err, s.Records.JudgePending(ctx, req.Stack, req.counts))
}
