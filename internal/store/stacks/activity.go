package stacks

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// unlockLag is how long after its last state a run takes to unlock at most. A lock that lasts longer was
// probably left by a killed run, and that state may lack its last changes.
const unlockLag = 10 * time.Minute

// Activity tells the engine what the stack is doing. token names the caller's own sync, if it is one: the
// state that it is reading does not count as unread.
func (st *Stack) Activity(p *policy.Policy, token string, now time.Time) engine.Activity {
	a := engine.Activity{
		SeesLocks:   st.Location != nil && st.Fault == nil,
		LockedUntil: times.Latest(lastExpiry(st.Locks, p), lastExpiry(st.Holds, p)),
		LastState:   st.LastState.Time,
		UnreadUntil: st.unreadUntil(token),
		Runs:        ownership.Runs{List: st.impliedRuns(p), KnownSince: st.RunsKnownSince, Appliers: st.Appliers},
	}
	isHeld := slices.ContainsFunc(slices.Concat(st.Past, st.Holds), func(run TrackedRun) bool { return run.Hold })
	a.Runs.AreUnseen = !a.SeesLocks && !isHeld
	a.Workspace = st.SourceWorkspace()
	if st.Code != nil {
		a.Links = st.Code.Links
	}
	for _, run := range st.runs(p) {
		hasExpired := run.isLock() && run.End.Equal(run.Start.Add(p.LockTTL.Std())) && !run.End.After(now)
		switch {
		case hasExpired:
			a.Runs.List = append(a.Runs.List, st.partsOfStaleLock(run.Run)...)
			continue
		case run.Kind == ownership.ImpliedRun: // a lock that does not say when it began
			run.Start = times.Earliest(run.Start, st.LastState.Time)
		case !run.Hold:
			run.Finished = st.hasFinished(run)
			if last := st.lastVersionIn(run.Run); last >= 0 {
				run.StateWritten = st.Versions[last].Time
			}
		}
		a.Runs.List = append(a.Runs.List, run.Run)
	}
	return a
}

// SourceWorkspace returns what selects the stack in its tool, if its source tells that.
func (st *Stack) SourceWorkspace() string {
	if st.Location == nil {
		return ""
	}
	return cmp.Or(st.Workspace, st.Location.Workspace())
}

// unreadUntil returns when to stop waiting for a state that is newer than the records, or zero.
func (st *Stack) unreadUntil(token string) (until time.Time) {
	own := st.IsSyncingAs(token)
	if st.Sync != nil && !own {
		until = st.Sync.Since.Add(UnreadLimit)
	}
	readingNewest := own && st.Sync.Generation == st.Newest.Generation
	if st.hasUnreadState() && !readingNewest {
		until = times.Latest(until, st.UnreadSince.Add(UnreadLimit))
	}
	return until
}

// partsOfStaleLock returns what a stale lock still explains: any change up to the last state that was
// written under it, and after that only a provider's. More would hide drift for longer than lock_ttl.
func (st *Stack) partsOfStaleLock(lock ownership.Run) (parts []ownership.Run) {
	if last := st.lastVersionIn(lock); last >= 0 {
		parts = append(parts, ownership.Run{ID: lock.ID, Start: lock.Start, End: st.Versions[last].Time, Kind: lock.Kind})
	}
	if lock.Kind == ownership.UnknownRun {
		lock.Kind = ownership.StaleRun
		parts = append(parts, lock)
	}
	return parts
}

// hasFinished reports whether a lock or a run of the source's history has ended, and its last state was read.
func (st *Stack) hasFinished(run TrackedRun) bool {
	isInFinishedHold := slices.ContainsFunc(st.Past, func(hold TrackedRun) bool { return hold.Hold && hold.Finished && hold.Covers(run.Start) })
	switch {
	case indexOf(st.Locks, run.ID) >= 0:
		return false
	case isInFinishedHold:
		return true
	case run.Wrote != 0:
		i := st.indexOfGeneration(run.Wrote)
		return i >= 0 && st.Versions[i].IsWhole
	}
	i := st.lastVersionIn(run.Run)
	if i < 0 {
		return false
	}
	last := st.Versions[i]
	return last.IsWhole && run.End.Sub(last.Time) <= unlockLag && !st.mayLackStateAfter(i)
}

// mayLackStateAfter reports whether a version may have been followed by a state that was overwritten unnoticed.
func (st *Stack) mayLackStateAfter(i int) bool {
	if i == len(st.Versions)-1 || st.Serial == 0 {
		return false
	}
	nextRunBeganFromIt := slices.ContainsFunc(slices.Concat(st.Past, st.Locks), func(run TrackedRun) bool { return run.beganFrom(st.Versions[i]) })
	return !nextRunBeganFromIt && !st.Versions[i+1].follows(st.Versions[i])
}

// lastVersionIn returns the index of the last state that was written during a run, or -1.
func (st *Stack) lastVersionIn(run ownership.Run) int {
	for i, v := range slices.Backward(st.Versions) {
		if !v.Undated && run.Covers(v.Time) {
			return i
		}
	}
	return -1
}
