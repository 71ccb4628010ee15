package engine

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

const (
	// minRecheck bounds how soon a finding under a lock is looked at again. The unlock judges it
	// too; this is for the finding that commits just after the unlock has looked.
	minRecheck = 30 * time.Second
	// maxExtensions bounds how often a value that keeps changing can restart its grace period.
	maxExtensions = 3
)

// waiting is the longest of the waits that apply to a finding.
type waiting struct {
	why        Reason
	until, now time.Time
}

func (w *waiting) add(why Reason, until time.Time) {
	if until.After(w.now) && until.After(w.until) {
		w.why, w.until = why, until
	}
}

// wait says why a new mismatch must stay silent, and until when. No reason means that it may open.
func (j judge) wait(f Finding) (why Reason, until time.Time) {
	mismatch, _ := j.record.Mismatch(f.Ref)
	now := j.conditions.Now
	if run := j.waitForRun(mismatch); run.why != "" {
		return run.why, times.Earliest(run.until, now.Add(max(minRecheck, now.Sub(f.PendingSince))))
	}
	timed := j.waitForTime(f, mismatch)
	return timed.why, timed.until
}

// waitForRun holds a mismatch back while a run is open, or its state is still to be read.
func (j judge) waitForRun(mismatch ownership.Mismatch) waiting {
	w := waiting{now: j.conditions.Now}
	for _, claim := range j.record.Claims {
		activity := j.conditions.Stacks[claim.Stack]
		w.add(StateUnread, activity.UnreadUntil)
		if openRunMayExplain(mismatch, activity) {
			w.add(StackLocked, activity.LockedUntil)
		}
	}
	return w
}

// openRunMayExplain reports whether a mismatch is worth judging only once a stack's open run has ended.
// A known edit need not wait. One that is known only by its date does if it is older than the last state,
// since the feed is then far behind.
func openRunMayExplain(mismatch ownership.Mismatch, activity Activity) bool {
	switch mismatch.Proof {
	case ownership.ByAuthor, ownership.LeftAlone:
		return false
	case ownership.OutsideRuns:
		return mismatch.Undated || !mismatch.At.After(activity.LastState)
	}
	return true
}

// waitForTime holds a mismatch back for as long as evidence that would explain it may take to arrive.
func (j judge) waitForTime(f Finding, mismatch ownership.Mismatch) waiting {
	r, c := j.record, j.conditions
	w := waiting{now: c.Now}
	waitsHaveElapsed := c.Settle || c.Grace == 0 || !f.Noticed.After(r.Settled)
	if waitsHaveElapsed {
		return w
	}
	write, possibleWrite := r.UnseenWrites(mismatch.At)
	if f.Kind != Deleted {
		w.add(DuringApply, write.Add(ownership.InventoryLag))
	}
	mayBeOfStatesRun := mismatch.OnlyInState && possibleWrite.Equal(mismatch.At)
	if mismatch.Proof == ownership.ByAuthor || mayBeOfStatesRun {
		j.addWaitsOfKnownEdit(&w, f.Ref, mismatch)
	}
	isConfirmedDeletion := f.Kind == Deleted && f.Absorbed
	if mismatch.Proof.IsCertain() || isConfirmedDeletion {
		return w
	}
	if f.Kind == Deleted {
		w.add(MayBeReplaced, f.Noticed.Add(c.Grace))
	}
	switch {
	case mismatch.InRun:
		w.add(DuringApply, f.Noticed.Add(ownership.InventoryLag))
	case mismatch.Sighting == ownership.Unchanged:
		w.add(JustReplaced, mismatch.At.Add(ownership.InventoryLag))
	}
	mayBeNew := len(r.Claims) == 0
	if mayBeNew || j.mayMissRuns() {
		w.add(InGrace, times.Earliest(f.Noticed.Add(c.Grace), f.PendingSince.Add(maxExtensions*c.Grace)))
	}
	if replaced := r.Timelines.Of(f.Ref).ReplacedAt(f.Actual); !f.ValueSetAt.After(replaced) {
		w.add(JustReplaced, replaced.Add(ownership.InventoryLag))
	}
	return w
}

// addWaitsOfKnownEdit holds back a change by someone else only if a run may have had a part in it, or has undone it.
func (j judge) addWaitsOfKnownEdit(w *waiting, ref label.Ref, mismatch ownership.Mismatch) {
	r, c := j.record, j.conditions
	_, possibleWrite := r.UnseenWrites(mismatch.At)
	w.add(AwaitingEntries, possibleWrite.Add(c.Grace))
	runsAreUnseen := slices.ContainsFunc(r.Claims, func(claim *ownership.Claim) bool { return c.runsOf(claim.Stack).AreUnseen })
	if runsAreUnseen && mismatch.Sighting == ownership.Changed {
		w.add(JustReplaced, r.Timelines.Of(ref).OvertakenAt(mismatch.LiveValue).Add(ownership.InventoryLag))
	}
}

// mayMissRuns reports whether a claiming stack can run without a lock that is seen.
func (j judge) mayMissRuns() bool {
	return slices.ContainsFunc(j.record.Claims, func(claim *ownership.Claim) bool { return !j.conditions.Stacks[claim.Stack].SeesLocks })
}

// noteWaits tells the ledger when the waits for each change end, whether or not it is hidden. A state that
// arrives after that time cannot be what explains the change.
func (j judge) noteWaits(verdicts []Verdict) {
	now := j.conditions.Now
	for _, v := range verdicts {
		isHidden := slices.Contains([]Reason{IgnoredByCode, IgnoredByPolicy, Accepted, NoRoom}, v.Reason)
		isDrift := v.Kind != "" && v.Reason != Unapplied
		if !isHidden && !isDrift {
			continue
		}
		mismatch, differs := j.record.Mismatch(v.Ref)
		if !differs || mismatch.Awaited || mismatch.Proof.IsCertain() {
			continue
		}
		f := Finding{Verdict: v, ValueSetAt: mismatch.At, Noticed: mismatch.Noticed, PendingSince: mismatch.Noticed}
		if pending := find(j.record.Pending, v.Ref); pending != nil {
			f.PendingSince = pending.PendingSince
		}
		var until time.Time
		switch {
		case v.Reason == Accepted, v.sameMismatch(find(j.record.Findings, v.Ref)):
			until = now
		case j.waitForRun(mismatch).why == "":
			until = times.Latest(now, j.waitForTime(f, mismatch).until)
		}
		j.record.SetWaitedOut(mismatch, until, now)
	}
}

// WouldOpen reports whether Judge would open a new mismatch now. That is the moment to make sure of
// the stacks' activity, since news of a lock or a state can trail the feed.
func WouldOpen(r *Record, c Conditions) bool {
	j := judge{record: r, conditions: c}
	j.trace()
	verdicts := Compare(r, c)
	j.fitInRoom(verdicts)
	return slices.ContainsFunc(verdicts, func(v Verdict) bool {
		isNew := v.Kind != "" && !v.sameMismatch(find(r.Findings, v.Ref))
		return isNew && j.finding(v).Status == Open
	})
}
