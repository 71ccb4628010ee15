package stacks

import (
	"fmt"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// Sync is a reading of the stack's state that is under way. Each of its commits requires one of its
// fences, documents that a later sync deletes, so that two syncs never write at once.
type Sync struct {
	Token      string    `json:"token"`
	Since      time.Time `json:"since"`
	Generation int64     `json:"generation,omitzero"`
	// Lease is when another process may assume that this sync has died.
	Lease time.Time `json:"lease"`
	// ExtraFences counts its fences beyond the first.
	ExtraFences int `json:"extra_fences,omitzero"`
}

// Fences returns the sync's fences. Firestore locks a document that a commit requires, so commits that
// are to run side by side each need their own.
func (s *Sync) Fences() []store.Ref {
	refs := []store.Ref{docs.Ref(docs.Fences, s.Token)}
	for i := range s.ExtraFences {
		refs = append(refs, docs.Ref(docs.Fences, fmt.Sprint(s.Token, " ", i)))
	}
	return refs
}

// IsSyncingAs reports whether the sync that is under way is the one with this token.
func (st *Stack) IsSyncingAs(token string) bool { return st.Sync != nil && st.Sync.Token == token }

// StartSync takes over from any sync that is under way.
func (st *Stack) StartSync(sync Sync) {
	st.EndSync()
	st.Sync = &sync
}

// AllowWrites creates the fences of the sync that is under way, for that many commits at once.
func (st *Stack) AllowWrites(atOnce int) {
	st.Sync.ExtraFences = max(st.Sync.ExtraFences, atOnce-1)
	for _, ref := range st.Sync.Fences() {
		st.fences = append(st.fences, docs.Set(ref, st.Sync, store.Index{}))
	}
}

// EndSync stops the sync that is under way, if any, from writing more.
func (st *Stack) EndSync() {
	if st.Sync == nil {
		return
	}
	for _, ref := range st.Sync.Fences() {
		st.fences = append(st.fences, docs.Remove(ref))
	}
	st.Sync = nil
}

// Reserve starts a sync of the next state, before its download. A state that keeps failing does
// not hold findings back anew each time.
func (st *Stack) Reserve(token string, now time.Time, lease time.Duration) {
	since := now
	if st.Sync != nil && st.Sync.Generation == st.NextState().Generation {
		since = st.Sync.Since
	}
	st.StartSync(Sync{Token: token, Since: since, Generation: st.NextState().Generation, Lease: now.Add(lease)})
}

// NeedsSync reports whether the source's state is still to be read, and no process is reading it.
func (st *Stack) NeedsSync(now time.Time) bool {
	if st.NextState().Generation == 0 {
		return false
	}
	if st.Sync == nil {
		return st.hasUnreadState() || st.Refused
	}
	ofAnotherState := st.Sync.Generation != 0 && st.Sync.Generation != st.NextState().Generation
	return ofAnotherState || !now.Before(st.Sync.Lease)
}
