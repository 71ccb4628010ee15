package stacksync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
)

// ObjectChanged takes a bucket's notification as a hint, and asks the source what it holds. So the
// order, repeats and losses of notifications do not matter.
func (s *Service) ObjectChanged(ctx context.Context, change feed.ObjectChange) error {
	at, role := statefile.Locate(change.Bucket, change.Name)
	req := Request{Stack: at.Stack}
	switch {
	case role == statefile.Other:
		return fmt.Errorf("%w: the object is no state or lock", feed.ErrIrrelevant)
	case s.Sources[at.Scheme()] == nil:
		return stacks.ErrNoSource
	case role == statefile.Lock:
		lock := stacks.LockRun(change.Object, cmp.Or(change.Time, s.Clock.Now()).Add(-s.Settings.Grace()))
		lock.End = s.Clock.Now()
		if change.Gone {
			lock.End = cmp.Or(change.Time, lock.End).UTC()
		}
		laterStateWasRead := false
		var moved *stacks.Move
		err := s.pollUnattended(ctx, req, at, func(st *stacks.Stack) {
			st.AddEndedLock(lock)
			laterStateWasRead, moved = lock.End.Before(st.LastState.Time), st.Moved
		})
		if moved != nil && change.Gone {
			return parallel.Join(err, s.passOnLock(ctx, *moved, lock))
		}
		if laterStateWasRead { // it may have been judged as if this lock's run had written it
			err = parallel.Join(err, s.judgeClaimed(ctx, at.Stack))
		}
		return err
	}
	return s.pollUnattended(ctx, req, at, func(st *stacks.Stack) {
		st.AddOverwrittenState(change.Object)
		st.NoteChangeOfVanished(change.Object, change.Gone)
	})
}

// SyncLocation syncs the state at a location, and from then on asks its source about locks.
func (s *Service) SyncLocation(ctx context.Context, req Request, at statefile.Location) (*Report, error) {
	req.Source = at.URL()
	if at.IsHosted() {
		st, err := s.hostedStack(ctx, at)
		if err != nil {
			return nil, err
		}
		at.Stack = st.Name
	}
	req.Stack = at.Stack
	report, err := s.poll(ctx, req, at, nil)
	switch {
	case report != nil || err != nil:
		return report, err
	case at.IsHosted():
		return nil, errors.New("it has no state yet, or no longer; if its first run is under way, a tick reads it when that ends")
	}
	return nil, statefile.ErrGone
}

// PollDue ends expired holds, and polls the stacks whose time has come. It begins none after the deadline.
func (s *Service) PollDue(ctx context.Context, deadline time.Time, p *policy.Policy, counts *records.Counts) error {
	due, err := s.Stacks.Due(ctx)
	const atOnce = 2 // each state may take much memory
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
	if due.Location == nil || s.Sources[due.Location.Scheme()] == nil {
		return s.Records.JudgePending(ctx, due.Name, counts)
	}
	return s.pollUnattended(ctx, Request{Stack: due.Name, counts: counts}, *due.Location, nil)
}

// pollUnattended is poll for a notification or a tick. An unreadable state and a service that is down have
// health notices, and are no reason to have the message delivered again.
func (s *Service) pollUnattended(ctx context.Context, req Request, at statefile.Location, notified func(*stacks.Stack)) error {
	req.Source, req.unattended = at.URL(), true
	_, err := s.poll(ctx, req, at, notified)
	_, unreadable := errors.AsType[*unreadableError](err)
	switch {
	case at.IsHosted() && statefile.IsServiceFailure(err):
		return s.noteOutage(ctx, req.Stack, at, err)
	case unreadable, errors.Is(err, records.ErrSuperseded):
		return nil
	case err == nil && at.IsHosted():
		return s.endOutage(ctx, req.Stack)
	}
	return err
}

// poll records the source's runs, syncs the states that are new, and judges what has waited. notified
// adds what a notification has told of, which may have come and gone unseen. It may be nil.
func (s *Service) poll(ctx context.Context, req Request, at statefile.Location, notified func(*stacks.Stack)) (*Report, error) {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return nil, err
	}
	var snapshot statefile.PollResult
	var pollErr error
	wasRenamed := false
	p, token := cfg.Policy, docs.NewToken()
	st, err := s.editStack(ctx, req.Stack, p, func(st *stacks.Stack, _ *outbox.Transaction) error {
		st.Location, st.PollAt = &at, time.Time{}
		snapshot, pollErr = s.Stacks.Poll(ctx, st)
		switch {
		case statefile.IsServiceFailure(pollErr):
			st.PollLater(s.Clock.Now())
			return nil
		case errors.Is(pollErr, statefile.ErrRefused):
			return nil
		case pollErr != nil:
			return pollErr
		}
		formerName := st.Workspace
		s.applyPoll(p, st, snapshot)
		wasRenamed = formerName != "" && st.Workspace != formerName
		if notified != nil {
			notified(st)
		}
		if req.unattended && st.NeedsSync(s.Clock.Now()) {
			st.Reserve(token, s.Clock.Now(), sourceLease)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	if st.MovingFrom != "" {
		if err := s.finishMove(ctx, st.MovingFrom, st.Name); err != nil {
			s.endLease(ctx, req.Stack, p, token)
			return nil, err
		}
	}
	if wasRenamed { // its findings' commands name the workspace
		if err := s.judgeClaimed(ctx, req.Stack); err != nil {
			return nil, err
		}
	}
	var report *Report
	maySync := !req.unattended || st.IsSyncingAs(token)
	switch {
	case statefile.IsServiceFailure(pollErr):
		err = pollErr
	case pollErr != nil:
		err = s.reportUnreadable(ctx, req.Stack, p, st.Newest, pollErr)
	case st.Newest.Generation != 0 && maySync:
		report, err = s.syncStates(ctx, req, p, st, token)
	case st.Vanished != nil:
		err = s.settleVanished(ctx, st, p)
	case st.IsUnused():
		err = s.ForgetIfUnused(ctx, st.Name)
	}
	planIsNew := snapshot.Plan.Generation != 0 && snapshot.Plan.Generation != st.LastPlan
	hasMoved := st.IsLeftOver(st.Newest) || report != nil && report.MovedTo != ""
	if planIsNew && !hasMoved && err == nil {
		err = s.syncPlanWithoutChanges(ctx, req, p, at, snapshot.Plan)
	}
	if report != nil && err == nil {
		return report, nil
	}
	return nil, parallel.Join(err, s.Records.JudgePending(ctx, req.Stack, req.counts))
}

func (s *Service) applyPoll(p *policy.Policy, st *stacks.Stack, snapshot statefile.PollResult) {
	now := s.Clock.Now()
	st.ApplyPoll(snapshot, p, now)
	if st.Location.IsHosted() {
		st.Polled = now
	}
	stateIsGone := snapshot.State.Generation == 0 && st.Newest.Generation != 0
	// Pulumi moves its state aside while it writes, under a lock.
	if stateIsGone && !st.IsLocked(p, now) {
		st.Vanish(now)
	}
}

// syncStates reads the stack's unread states in order, and reports on the newest.
func (s *Service) syncStates(ctx context.Context, req Request, p *policy.Policy, st *stacks.Stack, token string) (*Report, error) {
	req.counts = cmp.Or(req.counts, &records.Counts{})
	for {
		if st.IsSyncingAs(token) {
			req.token = token
		}
		isNewest := len(st.Earlier) == 0
		report, err := s.downloadAndSync(ctx, req, p, st)
		_, unreadable := errors.AsType[*unreadableError](err)
		mustRetry := err != nil && !unreadable
		if isNewest || mustRetry {
			if err != nil {
				s.endLease(ctx, req.Stack, p, token)
			}
			return report, err
		}
		token = docs.NewToken()
		st, err = s.changeStack(ctx, req.Stack, p, func(st *stacks.Stack) {
			if st.NeedsSync(s.Clock.Now()) {
				st.Reserve(token, s.Clock.Now(), sourceLease)
			}
		})
		if err != nil || !st.IsSyncingAs(token) {
			return nil, cmp.Or(err, records.ErrSuperseded)
		}
	}
}

// judgeClaimed judges every record of a stack again.
func (s *Service) judgeClaimed(ctx context.Context, stack string) error {
	return s.Records.UpdateTagged(ctx, records.Change{}, records.TagClaimedBy(stack))
}
