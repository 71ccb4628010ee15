package stacks

import (
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// IsKnownRefresh reports whether a state can only have come from a refresh of the last one that was read.
func (st *Stack) IsKnownRefresh(state StateVersion, p *policy.Policy) bool {
	return slices.ContainsFunc(writersOf(state, st.LastState, st.runs(p)), func(run TrackedRun) bool {
		// The end of a past lock may have been noticed late, and a later run have written the state.
		surelyWroteIt := run.Hold || run.wrote(state) || indexOf(st.Locks, run.ID) >= 0 || state.follows(st.LastState)
		isRefreshOfLast := run.Kind == ownership.RefreshRun && run.StartWasRead && surelyWroteIt
		return isRefreshOfLast && !st.hasUnfinishedRunBefore(run, p)
	})
}

// hasUnfinishedRunBefore reports whether the last run that could change the cloud may have left changes
// there which no state has. A refresh would copy those, although they are the code's.
func (st *Stack) hasUnfinishedRunBefore(refresh TrackedRun, p *policy.Policy) bool {
	runs := st.runs(p)
	var last TrackedRun
	for _, run := range runs {
		// A lock within a hold is the same run, and the hold knows more of it.
		withinHold := !run.Hold && slices.ContainsFunc(runs, func(hold TrackedRun) bool { return hold.Hold && hold.Covers(run.Start) })
		isEarlier := run.Kind == ownership.UnknownRun && run.Start.Before(refresh.Start)
		if isEarlier && !withinHold && run.Start.After(last.Start) {
			last = run
		}
	}
	copiedItsChanges := func(run TrackedRun) bool {
		isComplete := (run.Hold || run.Wrote != 0) && !run.Failed
		return run.Kind == ownership.RefreshRun && isComplete && run.Start.After(last.Start) && run.End.Before(refresh.Start)
	}
	if slices.ContainsFunc(st.Past, copiedItsChanges) {
		return false
	}
	outcomeIsKnown := last.Hold || last.Wrote != 0
	if outcomeIsKnown {
		return last.Failed || indexOf(st.Holds, last.ID) >= 0
	}
	wroteNoState := st.LastState.Time.Before(last.Start)
	return wroteNoState
}
