package stacks

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// Move says where a stack's state has gone. The stack's document stays, since the old state does.
type Move struct {
	To string `json:"to"`
	// At is when the state was written there. What was written here before then is left over.
	At time.Time `json:"at"`
}

// IsLeftOver reports whether a state is one that a move has left behind.
func (st *Stack) IsLeftOver(state statefile.Object) bool {
	return st.Moved != nil && !state.Created.After(st.Moved.At)
}

// IsEmpty reports whether the last state that was read has no resources, watched or not.
func (st *Stack) IsEmpty() bool { return !st.Synced.IsZero() && st.Coverage.isEmpty() }

func (c Coverage) isEmpty() bool {
	return !c.HasResources && c.Resources+c.UnmatchedCount+len(c.Unsupported) == 0
}

// WasInUseBeside reports whether the stack had a state before another stack's was written. That
// one is then a copy of its state, and not where it came from.
func (st *Stack) WasInUseBeside(state statefile.Object) bool {
	isOwn := slices.ContainsFunc(st.Versions, func(v StateVersion) bool { return v.Generation == state.Generation })
	return !isOwn && len(st.Versions) > 0 && st.Versions[0].Time.Before(state.Created)
}

// Inherit makes the stack go on from another's last state, with its runs.
func (st *Stack) Inherit(from *Stack) {
	unread := slices.DeleteFunc(slices.Clone(st.Versions), func(v StateVersion) bool { return v.Time.Before(st.NextState().Created) })
	st.Versions = slices.Concat(from.Versions, unread)
	for len(st.Versions) > maxVersions {
		st.trimVersions()
	}
	st.RunsKnownSince = times.Latest(st.RunsKnownSince, from.RunsKnownSince)
	for _, run := range from.Past {
		st.addPastRun(run)
	}
	st.Lineage, st.Serial, st.Synced, st.LastState = from.Lineage, from.Serial, from.Synced, from.LastState
	st.Coverage, st.HasCode, st.ClaimsDigest = from.Coverage, st.HasCode || from.HasCode, ""
	st.Appliers, st.Code = from.Appliers, cmp.Or(st.Code, from.Code)
	st.Moved, st.MovingFrom = nil, from.Name
}

// Leave makes the stack a place that its state has left. If it is written again, that is a first state.
func (st *Stack) Leave(move Move) {
	st.EndSync()
	st.Moved, st.Vanished = &move, nil
	st.Synced, st.Coverage, st.ClaimsDigest = time.Time{}, Coverage{}, ""
	st.Refused, st.Failures = false, 0
	if st.IsLeftOver(st.Newest) {
		st.Earlier, st.UnreadSince = nil, time.Time{}
	}
}
