package engine

import (
	"slices"
	"time"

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
	r, c := j.record, j.conditions
	w := waiting{now: c.Now}
	for _, claim := range r.Claims {
		w.add(StateUnread, c.Stacks[claim.Stack].UnreadUntil)
		w.add(StackLocked, c.Stacks[claim.Stack].LockedUntil)
	}
	if w.why != "" {
		return w.why, times.Earliest(w.until, c.Now.Add(max(minRecheck, c.Now.Sub(f.PendingSince))))
	}

	mismatch := r.Mismatches.Of(f.Ref)
	waitsHaveElapsed := c.Settle || c.Grace == 0 || !f.Noticed.After(r.Settled)
	if waitsHaveElapsed || mismatch.Cause == ownership.Refreshed {
		return "", time.Time{}
	}
	if f.Kind == Deleted {
		w.add(MayBeReplaced, f.Noticed.Add(c.Grace))
	}
	switch mismatch.Cause {
	case ownership.DuringRun:
		w.add(DuringApply, f.Noticed.Add(ownership.InventoryLag))
	case ownership.StillUnchanged:
		w.add(JustReplaced, mismatch.ValueSetAt.Add(ownership.InventoryLag))
	}
	hidesRuns := func(claim *ownership.Claim) bool { return !c.Stacks[claim.Stack].SeesLocks }
	mayBeNew := len(r.Claims) == 0
	if mayBeNew || slices.ContainsFunc(r.Claims, hidesRuns) {
		w.add(InGrace, times.Earliest(f.Noticed.Add(c.Grace), f.PendingSince.Add(maxExtensions*c.Grace)))
	}
	for _, claim := range r.Claims {
		if replaced := replacedAfter(claim, f); !replaced.IsZero() {
			w.add(JustReplaced, replaced.Add(ownership.InventoryLag))
		}
	}
	return w.why, w.until
}

// replacedAfter returns when a state replaced the value that a finding shows, if the finding is
// dated before that.
func replacedAfter(claim *ownership.Claim, f Finding) (at time.Time) {
	if m := claim.Map(f.Field); m != nil {
		for _, old := range m.Key(f.Key).Replaced {
			if old.Slot == f.Actual && !f.ValueSetAt.After(old.At) {
				at = times.Latest(at, old.At)
			}
		}
	}
	return at
}

// WouldOpen reports whether Judge would open a new mismatch now. That is the moment to make sure of
// the stacks' activity, since news of a lock or a state can trail the feed.
func WouldOpen(r *Record, c Conditions) bool {
	r.PlaceInRuns(c.runsOf)
	j := judge{record: r, conditions: c}
	verdicts := Compare(r, c)
	j.fitInRoom(verdicts)
	return slices.ContainsFunc(verdicts, func(v Verdict) bool {
		isNew := v.Kind != "" && !v.sameMismatch(find(r.Findings, v.Ref))
		return isNew && j.finding(v).Status == Open
	})
}
