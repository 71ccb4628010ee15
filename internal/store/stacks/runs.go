package stacks

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// maxRuns bounds each of a stack's lists of runs.
const maxRuns = 128

// TrackedRun is a lock, a hold, or a run in a source's history.
type TrackedRun struct {
	ownership.Run
	// BeganFrom is the generation of the state that a lock was seen to begin from.
	BeganFrom int64 `json:"from,omitzero"`
	// StartWasRead means that the state which the run began from has been synced.
	StartWasRead bool `json:"start_was_read,omitzero"`
	// Failed marks a run that is known to have failed, or a hold whose command never finished.
	Failed bool `json:"failed,omitzero"`
	// Only a source's history tells these: see statefile.FinishedRun.
	Wrote     int64            `json:"wrote,omitzero"`
	FullApply bool             `json:"full_apply,omitzero"`
	Plan      statefile.Object `json:"plan,omitzero"`
}

// expiry is when an open lock or hold stops counting.
func expiry(run TrackedRun, p *policy.Policy) time.Time {
	return times.Earliest(run.End, run.Start.Add(p.LockTTL.Std()))
}

func lastExpiry(runs []TrackedRun, p *policy.Policy) (last time.Time) {
	for _, run := range runs {
		last = times.Latest(last, expiry(run, p))
	}
	return last
}

// IsLocked reports whether the stack has a lock that has not expired.
func (st *Stack) IsLocked(p *policy.Policy, now time.Time) bool {
	return lastExpiry(st.Locks, p).After(now)
}

// runs returns the past and the open runs. An open one ends when it would expire, and so does a lock
// that was removed only after that.
func (st *Stack) runs(p *policy.Policy) []TrackedRun {
	past := withoutLocksOfHistory(st.Past)
	all := slices.Concat(past, st.Locks, st.Holds)
	for i, run := range all {
		if i >= len(past) || run.isLock() {
			all[i].End = expiry(run, p)
		}
	}
	return all
}

func (run TrackedRun) isLock() bool { return run.Wrote == 0 && !run.Hold }

// withoutLocksOfHistory leaves out the locks of runs that the source's history also has, since that knows
// their kind and their true end. A run's lock is the newest one that was held when the run ended.
func withoutLocksOfHistory(past []TrackedRun) []TrackedRun {
	same := map[string]bool{}
	for _, run := range past {
		if run.Wrote == 0 {
			continue
		}
		var last TrackedRun
		for _, lock := range past {
			if lock.isLock() && lock.Covers(run.End) && lock.Start.After(last.Start) {
				last = lock
			}
		}
		same[last.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(past), func(run TrackedRun) bool { return run.ID != "" && same[run.ID] })
}

// WriterOf returns the run that wrote a state, if the source's history has told of one.
func (st *Stack) WriterOf(state statefile.Object) TrackedRun {
	for _, run := range st.Past {
		if run.Wrote == state.Generation && run.Wrote != 0 {
			return run
		}
	}
	return TrackedRun{}
}

// LockRun returns the run that a lock stands for. start is used if the lock has no time of its own.
func LockRun(lock statefile.Object, start time.Time) TrackedRun {
	return TrackedRun{Run: ownership.Run{ID: strconv.FormatInt(lock.Generation, 10), Start: cmp.Or(lock.Created, start).UTC()}}
}

func indexOf(runs []TrackedRun, id string) int {
	return slices.IndexFunc(runs, func(run TrackedRun) bool { return run.ID == id })
}

// AddEndedLock keeps a lock that a notification has told of, unless it is still held.
func (st *Stack) AddEndedLock(lock TrackedRun) {
	if indexOf(st.Locks, lock.ID) < 0 && lock.Start.After(st.RunsKnownSince) {
		st.addPastRun(lock)
	}
}

// addPastRun keeps a run that has ended. Its end is only ever learned late, so of two reports the
// earlier counts.
func (st *Stack) addPastRun(run TrackedRun) {
	if i := indexOf(st.Past, run.ID); i >= 0 {
		st.Past[i].End = times.Earliest(st.Past[i].End, run.End)
		return
	}
	st.Past = append(st.Past, run)
	slices.SortStableFunc(st.Past, func(a, b TrackedRun) int { return a.End.Compare(b.End) })
	if len(st.Past) > maxRuns {
		st.RunsKnownSince, st.Past = times.Latest(st.RunsKnownSince, st.Past[0].End), st.Past[1:]
	}
}

// RenewHold adds a hold, or replaces the one that has its ID.
func (st *Stack) RenewHold(hold TrackedRun) {
	same := func(run TrackedRun) bool { return run.ID == hold.ID }
	st.Past, st.Holds = slices.DeleteFunc(st.Past, same), slices.DeleteFunc(st.Holds, same)
	st.Holds = append(st.Holds[max(0, len(st.Holds)-maxRuns):], hold)
}

// ReleaseHold ends one hold.
func (st *Stack) ReleaseHold(id string, failed bool, now time.Time) {
	st.endHolds(now, failed, func(hold TrackedRun) bool { return hold.ID == id })
}

// EndExpiredHolds ends the holds that were not renewed in time.
func (st *Stack) EndExpiredHolds(p *policy.Policy, now time.Time) {
	st.endHolds(now, true, func(hold TrackedRun) bool { return !expiry(hold, p).After(now) })
}

func (st *Stack) endHolds(now time.Time, failed bool, chosen func(TrackedRun) bool) {
	for _, hold := range st.Holds {
		if chosen(hold) {
			hold.End, hold.Failed = now, failed
			hold.Finished = !failed && !st.Synced.Before(hold.Start)
			st.addPastRun(hold)
		}
	}
	st.Holds = slices.DeleteFunc(st.Holds, chosen)
}
