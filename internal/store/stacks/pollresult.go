package stacks

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// ApplyPoll takes in what the stack's source holds now.
func (st *Stack) ApplyPoll(result statefile.PollResult, p *policy.Policy, now time.Time) {
	st.Workspace = cmp.Or(result.Workspace, st.Workspace)
	st.applyLocks(result, now)
	for _, run := range result.Runs {
		st.addRunOfHistory(run)
	}
	// Generations need not rise. The stack was read before the source, so the result is the newer.
	state := result.State
	switch {
	case state.Generation != 0:
		st.Vanished = nil
	case st.Newest.Generation != 0 && !st.IsLocked(p, now):
		st.UnreadSince = cmp.Or(st.UnreadSince, now) // findings wait until it is known whether the stack has ended
	}
	isNew := state.Generation != 0 && state.Generation != st.Newest.Generation
	awaitsEndOfRun := result.Partial && st.Newest.Generation != 0 && st.IsLocked(p, now)
	if !isNew || awaitsEndOfRun {
		return
	}
	for _, each := range append(slices.Clip(result.Earlier), state) {
		st.appendVersion(versionOf(each))
	}
	st.Earlier, st.Newest, st.UnreadSince = result.Earlier, state, cmp.Or(st.UnreadSince, now)
}

func (st *Stack) applyLocks(result statefile.PollResult, now time.Time) {
	var locks []TrackedRun
	for _, lock := range result.Locks {
		run := LockRun(lock.Object, now)
		if i := indexOf(st.Locks, run.ID); i >= 0 {
			run = st.Locks[i]
		}
		switch {
		case lock.OnlyReads:
			run.Kind = ownership.RefreshRun
		case lock.Created.IsZero():
			run.Kind = ownership.ImpliedRun
		}
		if state := result.State; state.Generation != 0 && state.Created.Before(run.Start) {
			run.BeganFrom, run.StartWasRead = state.Generation, state.Generation == st.LastState.Generation
		}
		locks = append(locks, run)
	}
	for _, lock := range st.Locks {
		// A lock with no known start is dropped. Its state then implies a run that began at the state before.
		hasEnded := indexOf(locks, lock.ID) < 0
		if hasEnded && lock.Kind != ownership.ImpliedRun {
			lock.End = now
			st.addPastRun(lock)
		}
	}
	st.Locks = locks[:min(len(locks), maxRuns)]
}

// addRunOfHistory adds a run. One that wrote a state replaces an earlier report of it, which may lack that state.
func (st *Stack) addRunOfHistory(run statefile.FinishedRun) {
	if run.Wrote != 0 {
		st.Past = slices.DeleteFunc(st.Past, func(past TrackedRun) bool { return past.ID == run.ID })
	}
	if run.End.After(st.RunsKnownSince) {
		st.addPastRun(TrackedRun{
			Run: run.Run, BeganFrom: run.BeganFrom, StartWasRead: run.BeganFrom != 0 && run.BeganFrom == st.LastState.Generation,
			Failed: run.Failed, Wrote: run.Wrote, FullApply: run.FullApply, Plan: run.Plan,
		})
	}
}

// NextState returns the source's state that is to be read next.
func (st *Stack) NextState() statefile.Object {
	if len(st.Earlier) > 0 {
		return st.Earlier[0]
	}
	return st.Newest
}

// DropEarlier takes a state off Earlier, and reports whether it was the next there.
func (st *Stack) DropEarlier(state statefile.Object) bool {
	isNext := len(st.Earlier) > 0 && st.Earlier[0].Generation == state.Generation
	if isNext {
		st.Earlier = st.Earlier[1:]
	}
	return isNext
}
