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

// Timeline is the recent past of one key, oldest first: the values that the cloud took, and those that
// it was expected to show. A key that has always been as expected has none.
type Timeline struct {
	Live     []LiveValue     `json:"live,omitempty"`
	Expected []ExpectedValue `json:"expected,omitempty"`
}

// Sighting is how a live value came to be known.
type Sighting string

// The sightings.
const (
	// Changed is a value that an observation newly shows.
	Changed Sighting = ""
	// Found is a value that was there before anything else was expected.
	Found Sighting = "found"
	// Unchanged is an old value that the cloud still shows, after a state has said otherwise.
	Unchanged Sighting = "unchanged"
	// Refreshed is a value that a known refresh or a baseline has read.
	Refreshed Sighting = "refreshed"
)

// LiveValue is one value that a key had in the cloud.
type LiveValue struct {
	// Was is the value before, or Slot again if none is known.
	Slot     label.Slot `json:"slot,omitzero"`
	Was      label.Slot `json:"was,omitzero"`
	Sighting Sighting   `json:"sighting,omitzero"`
	Origin
	// AsExpected means that nothing else was expected when it was set.
	AsExpected bool `json:"as_expected,omitzero"`
	// At is when it was set. Until is when the cloud changed again, or a file overtook it.
	At    time.Time `json:"at,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// FirstDiffered is the At of the first in a row of unexpected values.
	FirstDiffered time.Time `json:"since,omitzero"`
	// PreviousChange is the resource's change before At. Only a later call can have caused this one.
	PreviousChange time.Time `json:"after,omitzero"`
	// Noticed is when the evidence for it arrived.
	Noticed time.Time `json:"noticed,omitzero"`
	// OnlyInState means that a state has shown it, and the feed has yet to.
	OnlyInState bool `json:"only_in_state,omitzero"`
}

// ExpectedValue is one value that a file, or a write by the stack's tool, said the cloud should show.
type ExpectedValue struct {
	// Was is the expectation that it replaced, or Slot again if it replaced none.
	Slot label.Slot `json:"slot,omitzero"`
	Was  label.Slot `json:"was,omitzero"`
	At   time.Time  `json:"at,omitzero"`
	// Awaited means that it is ahead of the cloud, of which nothing has been observed since.
	Awaited bool `json:"awaited,omitzero"`
	// Written is when its state was written, if that is known.
	Written time.Time `json:"written,omitzero"`
}

// current returns the live value, unless it has ended.
func (t Timeline) current() *LiveValue {
	if n := len(t.Live); n > 0 && t.Live[n-1].Until.IsZero() {
		return &t.Live[n-1]
	}
	return nil
}

// standing returns the live value, if it is not the one that was expected.
func (t Timeline) standing() *LiveValue {
	if v := t.current(); v != nil && !v.AsExpected {
		return v
	}
	return nil
}

// awaited returns the expected value that the feed has yet to confirm or contradict, if there is one.
func (t Timeline) awaited() *ExpectedValue {
	for i := range t.Expected {
		if t.Expected[i].Awaited {
			return &t.Expected[i]
		}
	}
	return nil
}

// isOnlyInState reports whether the live value comes from a state, and not from the cloud itself.
func (t Timeline) isOnlyInState() bool { return t.standing() != nil && t.standing().OnlyInState }

// isAheadOfFeed reports whether a state has told of the key since the cloud last did.
func (t Timeline) isAheadOfFeed() bool { return t.awaited() != nil || t.isOnlyInState() }

// leftSince reports whether the cloud had a value at some time since start, and has moved on from it.
func (t Timeline) leftSince(value label.Slot, start time.Time) bool {
	return !start.IsZero() && slices.ContainsFunc(t.Live, func(v LiveValue) bool {
		return v.Was == value && v.Slot != value && !v.At.Before(start)
	})
}

// wasExpectedAnewIn reports whether a file or a write spoke of the key within a period.
func (t Timeline) wasExpectedAnewIn(p Period) bool {
	return slices.ContainsFunc(t.Expected, func(v ExpectedValue) bool { return p.Covers(v.At) })
}

// ReplacedAt returns when a value last stopped being the expected one, or zero.
func (t Timeline) ReplacedAt(value label.Slot) (at time.Time) {
	for _, v := range t.Expected {
		if v.Was == value && v.Slot != value {
			at = v.At
		}
	}
	return at
}

// OvertakenAt returns when a file changed the expectation after a value was set, or zero. The feed may then
// have yet to show that value's end, unless the value itself replaced what the file expects.
func (t Timeline) OvertakenAt(v LiveValue) (at time.Time) {
	for _, expected := range t.Expected {
		if expected.At.After(v.At) && expected.Was != expected.Slot && expected.Slot != v.Was {
			at = expected.At
		}
	}
	return at
}

// endLive ends the live value.
func (t Timeline) endLive(at time.Time) {
	if v := t.current(); v != nil {
		v.Until = at
	}
}

// endWait stops waiting for the feed.
func (t Timeline) endWait() {
	if awaited := t.awaited(); awaited != nil {
		awaited.Awaited, awaited.Written = false, time.Time{}
	}
}

// Timelines holds them by field and key.
type Timelines map[label.Field]map[string]Timeline

// Of returns a key's timeline, which may be empty.
func (ts Timelines) Of(ref label.Ref) Timeline { return ts[ref.Field][ref.Key] }

// Set replaces a key's timeline. An empty one is not kept.
func (ts *Timelines) Set(ref label.Ref, t Timeline) {
	if len(t.Live)+len(t.Expected) == 0 {
		ts.remove(ref)
		return
	}
	if *ts == nil {
		*ts = Timelines{}
	}
	if (*ts)[ref.Field] == nil {
		(*ts)[ref.Field] = map[string]Timeline{}
	}
	(*ts)[ref.Field][ref.Key] = t
}

func (ts *Timelines) remove(ref label.Ref) {
	delete((*ts)[ref.Field], ref.Key)
	if len((*ts)[ref.Field]) == 0 {
		delete(*ts, ref.Field)
	}
	if len(*ts) == 0 {
		*ts = nil
	}
}

// addLive ends a key's live value, and begins the next.
func (ts *Timelines) addLive(ref label.Ref, v LiveValue) {
	t := ts.Of(ref)
	v.FirstDiffered = v.At
	if before := t.standing(); before != nil {
		v.FirstDiffered = before.FirstDiffered
	}
	t.endLive(v.At)
	t.Live = append(t.Live, v)
	ts.Set(ref, t)
}

func (ts *Timelines) addExpected(ref label.Ref, v ExpectedValue) {
	t := ts.Of(ref)
	if v.Awaited {
		t.endWait()
	}
	t.Expected = append(t.Expected, v)
	ts.Set(ref, t)
}

// all yields them in order of field and key. They may be replaced meanwhile.
func (ts Timelines) all() iter.Seq2[label.Ref, Timeline] {
	return func(yield func(label.Ref, Timeline) bool) {
		for _, field := range slices.Sorted(maps.Keys(ts)) {
			for _, key := range slices.Sorted(maps.Keys(ts[field])) {
				if !yield(label.Ref{Field: field, Key: key}, ts[field][key]) {
					return
				}
			}
		}
	}
}

// has reports whether one of them passes a test.
func (ts Timelines) has(is func(Timeline) bool) bool {
	for _, byKey := range ts {
		for _, t := range byKey {
			if is(t) {
				return true
			}
		}
	}
	return false
}

func (ts Timelines) clone() (copied Timelines) {
	for field, byKey := range ts {
		for key, t := range byKey {
			copied.Set(label.Ref{Field: field, Key: key}, Timeline{slices.Clone(t.Live), slices.Clone(t.Expected)})
		}
	}
	return copied
}
