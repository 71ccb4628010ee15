package ownership

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Existence is the Ref of the resource as a whole. Its slot is present while the resource exists.
var Existence label.Ref

// Cause says how the cloud came to differ from what is expected.
type Cause string

// The causes.
const (
	// Edited is a change outside every run of the claiming stacks.
	Edited Cause = "edit"
	// Refreshed is drift that a known refresh or a baseline has shown.
	Refreshed Cause = "refresh"
	// DuringRun is a change inside a run, which may have been that run's own doing.
	DuringRun Cause = "run"
	// StateIsNewer means that a state expects something new, and nothing has been observed since.
	StateIsNewer Cause = "state"
	// StillUnchanged is what StateIsNewer becomes when a later observation shows the old value.
	StillUnchanged Cause = "unchanged"
)

// Mismatch is how and when one key came to differ from what is expected.
type Mismatch struct {
	Cause Cause `json:"cause"`
	// FirstDiffered is when the key first differed, and ValueSetAt when it took its present value.
	FirstDiffered time.Time `json:"since,omitzero"`
	ValueSetAt    time.Time `json:"from,omitzero"`
	// PreviousChange is the resource's change before ValueSetAt. Only a later call can have caused this one.
	PreviousChange time.Time `json:"after,omitzero"`
	// Noticed is when the evidence for it arrived.
	Noticed time.Time `json:"noticed,omitzero"`
	// Written is, for StateIsNewer, when that state was written, if that is known.
	Written time.Time `json:"written,omitzero"`
	// OnlyInState means that the live value comes from a state, and the feed has yet to show it.
	OnlyInState bool `json:"only_in_state,omitzero"`
}

func (m Mismatch) isEdit() bool { return m.Cause == Edited || m.Cause == Refreshed }

// awaitsFeed reports whether a state has told of the key since the cloud last did.
func (m Mismatch) awaitsFeed() bool { return m.Cause == StateIsNewer || m.OnlyInState }

// Mismatches holds them by field and key.
type Mismatches map[label.Field]map[string]Mismatch

// Of returns a key's mismatch. Its Cause is empty if there is none, or if it is older than the claim.
func (ms Mismatches) Of(ref label.Ref) Mismatch { return ms[ref.Field][ref.Key] }

// Set replaces a key's mismatch.
func (ms *Mismatches) Set(ref label.Ref, m Mismatch) {
	if *ms == nil {
		*ms = Mismatches{}
	}
	if (*ms)[ref.Field] == nil {
		(*ms)[ref.Field] = map[string]Mismatch{}
	}
	(*ms)[ref.Field][ref.Key] = m
}

func (ms *Mismatches) remove(ref label.Ref) {
	delete((*ms)[ref.Field], ref.Key)
	if len((*ms)[ref.Field]) == 0 {
		delete(*ms, ref.Field)
	}
	if len(*ms) == 0 {
		*ms = nil
	}
}

// all yields them in order of field and key. They may be removed meanwhile.
func (ms Mismatches) all() iter.Seq2[label.Ref, Mismatch] {
	return func(yield func(label.Ref, Mismatch) bool) {
		for _, field := range slices.Sorted(maps.Keys(ms)) {
			for _, key := range slices.Sorted(maps.Keys(ms[field])) {
				if !yield(label.Ref{Field: field, Key: key}, ms[field][key]) {
					return
				}
			}
		}
	}
}

// has reports whether one of them passes a test.
func (ms Mismatches) has(is func(Mismatch) bool) bool {
	for _, m := range ms.all() {
		if is(m) {
			return true
		}
	}
	return false
}

// Drift is a live value that the code did not ask for.
type Drift struct {
	label.Ref
	Actual     label.Slot `json:"actual,omitzero"`
	ValueSetAt time.Time  `json:"from,omitzero"`
}

// UndoneEdit is an edit, and when the cloud stopped showing it.
type UndoneEdit struct {
	Drift
	To time.Time `json:"to"`
}

const maxUndone = 128

// editsAt returns the edits that stood when a run began, or that were made since.
func (s *Snapshot) editsAt(start time.Time) (edits []Drift) {
	for ref, m := range s.Mismatches.all() {
		// A feed that reports only the latest value shows no change when an edit undoes an apply.
		if actual, _ := s.Live.Slot(ref); m.isEdit() || m.Cause == StillUnchanged {
			edits = append(edits, Drift{ref, actual, m.ValueSetAt})
		}
	}
	for _, e := range s.Undone {
		if !e.To.Before(start) {
			edits = append(edits, e.Drift)
		}
	}
	return edits
}
