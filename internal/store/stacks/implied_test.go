package stacks_test

import (
	"slices"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

// minute returns a time in the test's day. An object's generation is the minute in which it was made.
func minute(n int) time.Time { return time.Date(2026, 1, 5, 0, n, 0, 0, time.UTC) }

func object(made int) statefile.Object {
	return statefile.Object{Generation: int64(made), Created: minute(made)}
}

// stack hears of a bucket. It begins with serial 1, written in minute 1.
type stack struct{ stacks.Stack }

func newStack() *stack {
	st := &stack{}
	st.reads(1, 1)
	return st
}

func (st *stack) reads(written int, serial int64) {
	st.ApplyPoll(statefile.PollResult{State: object(written)}, policy.Default(), minute(written))
	version := stacks.StateVersion{Time: minute(written), Serial: serial, Generation: int64(written)}
	st.Serial = serial
	st.BeginState(version)
	st.FinishState(version, true, version.Time)
}

func (st *stack) hearsOfLock(start, end int, kind ownership.RunKind) {
	lock := stacks.LockRun(object(start), time.Time{})
	lock.End, lock.Kind = minute(end), kind
	st.AddEndedLock(lock)
}

// mayHaveActed reports whether a change in that minute may have been a run's.
func (st *stack) mayHaveActed(at int) bool {
	runs := st.Activity(policy.Default(), "", minute(at)).Runs
	covers := func(run ownership.Run) bool { return run.Kind != ownership.RefreshRun && run.Covers(minute(at)) }
	return minute(at).Before(runs.KnownSince) || slices.ContainsFunc(runs.List, covers)
}

func TestAStateImpliesARunUntilItsLockIsHeardOf(t *testing.T) {
	st := newStack()
	st.reads(21, 2)
	if !st.mayHaveActed(10) {
		t.Error("a state with no lock implies no run")
	}
	st.hearsOfLock(20, 22, ownership.UnknownRun)
	if st.mayHaveActed(10) {
		t.Error("the lock does not account for its state")
	}
}

func TestAMissingStateImpliesARunUntilItAndItsLockAreHeardOf(t *testing.T) {
	st := newStack()
	st.hearsOfLock(10, 12, ownership.UnknownRun)
	st.hearsOfLock(20, 22, ownership.UnknownRun)
	st.reads(21, 3)
	if !st.mayHaveActed(15) {
		t.Error("serial 2 is missing, and implies no run")
	}
	st.AddOverwrittenState(object(11))
	if st.mayHaveActed(5) || st.mayHaveActed(15) {
		t.Error("every state has its lock, and a run is still implied")
	}
}

func TestARefreshAccountsForOneStateHoweverLateItsEndIsNoticed(t *testing.T) {
	st := newStack()
	st.hearsOfLock(10, 30, ownership.RefreshRun)
	st.reads(11, 2)
	st.reads(21, 3)
	if st.mayHaveActed(5) || !st.mayHaveActed(20) {
		t.Error("only the second state should imply a run")
	}
}

func TestOneRunsManyStatesPushOutNoEarlierRun(t *testing.T) {
	st := newStack()
	st.hearsOfLock(10, 2000, ownership.UnknownRun)
	for i := range 1000 {
		st.reads(11+i, int64(2+i))
	}
	if st.mayHaveActed(5) || len(st.Versions) > 256 {
		t.Errorf("%d states are kept, and runs are known since %v", len(st.Versions), st.RunsKnownSince)
	}
}
