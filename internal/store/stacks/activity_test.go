package stacks_test

import (
	"slices"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

func (st *stack) isLockedSince(start int) {
	st.Locks = append(st.Locks, stacks.LockRun(object(start), time.Time{}))
}

// runsAt returns the runs that cover one minute, as they are known in another.
func (st *stack) runsAt(at, now int) []ownership.Run {
	runs := st.Activity(policy.Default(), "", minute(now)).Runs.List
	return slices.DeleteFunc(runs, func(run ownership.Run) bool { return !run.Covers(minute(at)) })
}

// explains says which changes of one minute the stack's runs may have made.
func (st *stack) explains(at, now int) string {
	has := func(kind ownership.RunKind) bool {
		return slices.ContainsFunc(st.runsAt(at, now), func(run ownership.Run) bool { return run.Kind == kind })
	}
	switch {
	case has(ownership.UnknownRun), has(ownership.ImpliedRun):
		return "any"
	case has(ownership.StaleRun):
		return "a provider's"
	}
	return "none"
}

// The lock is taken in minute 10, so it is stale from minute 190.
func TestWhatALockThatIsLeftBehindExplains(t *testing.T) {
	held := func(st *stack) { st.isLockedSince(10) }
	removed := func(st *stack) { st.hearsOfLock(10, 300, ownership.UnknownRun) }
	withState := func(lock func(*stack)) func(*stack) { return func(st *stack) { st.reads(20, 2); lock(st) } }
	for _, row := range []struct {
		name    string
		tell    func(*stack)
		at, now int
		want    string
		locked  bool
	}{
		{"not yet stale", held, 100, 189, "any", true},
		{"stale", held, 100, 190, "a provider's", false},
		{"stale, after its time", held, 200, 250, "none", false},
		{"stale, before its state", withState(held), 15, 250, "any", false},
		{"stale, after its state", withState(held), 100, 250, "a provider's", false},
		{"removed", removed, 100, 310, "a provider's", false},
		{"removed, after its time", removed, 200, 310, "none", false},
		{"removed, before its state", withState(removed), 15, 310, "any", false},
		{"removed, after its state", withState(removed), 100, 310, "a provider's", false},
		{"removed in time", func(st *stack) { st.hearsOfLock(10, 150, ownership.UnknownRun) }, 100, 310, "any", false},
		{"a refresh's", func(st *stack) { st.hearsOfLock(10, 300, ownership.RefreshRun) }, 100, 310, "none", false},
	} {
		t.Run(row.name, func(t *testing.T) {
			st := newStack()
			row.tell(st)
			locked := st.Activity(policy.Default(), "", minute(row.now)).LockedUntil.After(minute(row.now))
			if got := st.explains(row.at, row.now); got != row.want || locked != row.locked {
				t.Errorf("it explains %q and locked is %v, want %q and %v", got, locked, row.want, row.locked)
			}
		})
	}
}

// Each run begins in minute 10.
func TestWhichRunsHaveFinished(t *testing.T) {
	lock := func(st *stack, end int) { st.hearsOfLock(10, end, ownership.UnknownRun) }
	holds := func(st *stack) {
		st.RenewHold(stacks.TrackedRun{Run: ownership.Run{ID: "hold", Start: minute(10), End: minute(20), Hold: true}})
	}
	hosted := func(st *stack) {
		st.Past = append(st.Past, stacks.TrackedRun{Run: ownership.Run{ID: "run", Start: minute(10), End: minute(12)}, Wrote: 12})
	}
	for _, row := range []struct {
		name string
		tell func(*stack)
		want bool
	}{
		{"a lock with a state", func(st *stack) { st.reads(12, 2); lock(st, 13) }, true},
		{"a lock that is still held", func(st *stack) { st.reads(12, 2); st.isLockedSince(10) }, false},
		{"a lock with no state", func(st *stack) { lock(st, 13) }, false},
		{"a lock that long outlasts its state", func(st *stack) { st.reads(12, 2); lock(st, 60) }, false},
		{"a lock that went stale", func(st *stack) { st.reads(12, 2); lock(st, 300) }, false},
		{"a state with an operation under way", func(st *stack) { st.reads(12, 2); st.FinishState(st.LastState, false, st.LastState.Time); lock(st, 13) }, false},
		{"a last state that was never read", func(st *stack) { st.reads(11, 2); st.reads(21, 4); st.AddOverwrittenState(object(12)); lock(st, 13) }, false},
		{"a missing serial after its state", func(st *stack) { st.reads(12, 2); lock(st, 13); st.reads(21, 4) }, false},
		{"the next serial after its state", func(st *stack) { st.reads(12, 2); lock(st, 13); st.reads(21, 3) }, true},
		{"a hold with a state", func(st *stack) { holds(st); st.Synced = minute(12); st.ReleaseHold("hold", false, minute(13)) }, true},
		{"a hold that is still held", func(st *stack) { holds(st); st.Synced = minute(12) }, false},
		{"a hold with no state", func(st *stack) { holds(st); st.ReleaseHold("hold", false, minute(13)) }, false},
		{"a hold that failed", func(st *stack) { holds(st); st.Synced = minute(12); st.ReleaseHold("hold", true, minute(13)) }, false},
		{"a hold that expired", func(st *stack) { holds(st); st.Synced = minute(12); st.EndExpiredHolds(policy.Default(), minute(21)) }, false},
		{"a hosted run whose state was read", func(st *stack) { st.reads(12, 2); hosted(st) }, true},
		{"a hosted run whose state is unread", hosted, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			st := newStack()
			row.tell(st)
			runs := st.runsAt(10, 100)
			finished := !slices.ContainsFunc(runs, func(run ownership.Run) bool { return !run.Finished })
			if len(runs) == 0 || finished != row.want {
				t.Errorf("runs: %+v, want finished to be %v", runs, row.want)
			}
		})
	}
}
