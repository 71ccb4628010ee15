package stacks

import (
	"cmp"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// Format1 is what a stack of store format 1 has, and a Stack does not.
type Format1 struct {
	// States ran from the first state's writing to the last one's.
	States ownership.Run `json:"states"`
}

// Migrate implements docs.Migrator. Format 1 did not know what its runs were, or whether it had seen
// them all, so the whole time of its states becomes one unknown run.
func (st *Stack) Migrate(doc store.Doc) error {
	if doc.Format > 1 {
		return nil
	}
	var old Format1
	if err := docs.DecodeAsIs(doc, &old); err != nil {
		return err
	}
	st.LastState = StateVersion{Time: cmp.Or(old.States.End, st.Synced), Serial: st.Serial}
	if !st.hasUnreadState() {
		st.LastState.Generation = st.Newest.Generation
	}
	if !st.LastState.Time.IsZero() {
		st.Versions = []StateVersion{st.LastState}
	}
	for i := range st.Holds {
		st.Holds[i].Hold = true
	}
	if old.States.End.After(old.States.Start) {
		old.States.ID = "format 1"
		st.Past = append([]TrackedRun{{Run: old.States}}, st.Past...)
	}
	return nil
}
