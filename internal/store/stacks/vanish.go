package stacks

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

// Vanishing is a state that is gone from its source, while it is open whether its stack has ended.
type Vanishing struct {
	Noticed time.Time `json:"noticed"`
	// Deleted is the generation that was deleted, if a notification has told.
	Deleted int64 `json:"deleted,omitzero"`
}

// Vanish notes that the source no longer has the stack's state.
func (st *Stack) Vanish(now time.Time) {
	st.Earlier, st.Newest, st.UnreadSince = nil, statefile.Object{}, time.Time{}
	st.EndSync()
	if st.Moved == nil {
		st.Vanished = &Vanishing{Noticed: now}
	}
}

// NoteChangeOfVanished takes in a notification about a state that has vanished.
func (st *Stack) NoteChangeOfVanished(state statefile.Object, isDeletion bool) {
	switch {
	case st.Vanished == nil:
	case isDeletion:
		st.Vanished.Deleted = state.Generation
	case state.Created.IsZero():
		state.Created = st.Vanished.Noticed
		fallthrough
	case state.Created.After(st.LastState.Time):
		st.appendVersion(versionOf(state))
	}
}

// MayHaveVanishedUnread reports whether the state that vanished may be a later one than the last
// that was read, as after a destroy that was followed at once by the deletion of its workspace.
func (st *Stack) MayHaveVanishedUnread() bool {
	if st.Vanished.Deleted != 0 {
		return st.Vanished.Deleted != st.LastState.Generation
	}
	isLater := func(v StateVersion) bool { return v.Time.After(st.LastState.Time) }
	// A lock's start may be only a guess, so any other than the one that wrote the last state may be later.
	writer := slices.IndexFunc(st.Past, func(run TrackedRun) bool { return !run.Hold && run.Covers(st.LastState.Time) })
	for i, run := range st.Past {
		mayHaveWritten := run.Kind != ownership.RefreshRun && run.End.After(st.LastState.Time)
		if mayHaveWritten && i != writer {
			return true
		}
	}
	return slices.ContainsFunc(st.Versions, isLater)
}
