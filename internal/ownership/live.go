package ownership

import (
	"maps"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Live is the newest that the cloud has shown of a resource. It is never changed in place.
type Live struct {
	// Time is the place in the log of the newest observation.
	Time time.Time `json:"time,omitzero"`
	// Changed is the time of the last change to a map or to the resource's existence, and Noticed is
	// when that change was learned of.
	Changed time.Time `json:"changed,omitzero"`
	Noticed time.Time `json:"noticed,omitzero"`
	// PreviousChange is the Changed before this one. A call older than that did not cause this change.
	PreviousChange time.Time `json:"earlier,omitzero"`
	Deleted        bool      `json:"deleted,omitzero"`
	// WaitedOut is that of the last change's Origin.
	WaitedOut time.Time `json:"waited_out,omitzero"`
	// Inferred means that a scan, a read or a state lacked the resource; no event said that it was deleted.
	Inferred bool `json:"inferred,omitzero"`
	// Maps lacks an entry for a map that is unknown.
	Maps map[label.Field]label.Labels `json:"maps,omitempty"`
	// Gained lists, in order, the keys of the resource's own labels that it has also been seen without.
	Gained []string `json:"gained,omitempty"`
}

// Slot returns what the cloud shows under a key, and whether that is known.
func (l *Live) Slot(ref label.Ref) (_ label.Slot, known bool) {
	switch {
	case l == nil:
		return label.Slot{}, false
	case ref == Existence:
		return label.Slot{Present: !l.Deleted}, true
	}
	labels, known := l.Maps[ref.Field]
	return labels.Slot(ref.Key), known
}

func (l *Live) isDeleted() bool { return l != nil && l.Deleted }

// isNewerThan compares the times of two observations, either of which may be nil.
func (l *Live) isNewerThan(other *Live) bool {
	if l == nil || other == nil {
		return l != nil
	}
	return l.Time.After(other.Time)
}

// has reports whether each of the given maps equals the live one.
func (l *Live) has(given map[label.Field]label.Labels) bool {
	for field, labels := range given {
		if own, known := l.Maps[field]; !known || !maps.Equal(own, labels) {
			return false
		}
	}
	return true
}

// differsFrom reports whether an observation shows a change. A second deletion does, since the
// resource was back in between.
func (l *Live) differsFrom(o *Observed) bool {
	switch {
	case l == nil, l.Deleted != o.Deleted:
		return true
	case o.Deleted:
		isOwnEvent := o.Source == FromFeed && !l.Inferred
		return isOwnEvent || o.Source == FromRead && o.Author == SomeoneElse
	}
	return !l.has(o.mapsAfter(l))
}

// with returns what the cloud shows after an observation that was made at a time.
func (l *Live) with(o *Observed, at, noticed time.Time) *Live {
	var next Live
	if l != nil {
		next = *l
	}
	if l.differsFrom(o) {
		next.PreviousChange, next.Changed = next.Changed, at
		next.Noticed, next.WaitedOut = noticed, o.WaitedOut
	}
	next.Deleted, next.Inferred = o.Deleted, o.Deleted && o.Source != FromFeed
	switch {
	case o.Deleted:
		next.Maps = nil
	case len(next.Maps) == 0:
		next.Maps = o.mapsAfter(l)
	default:
		next.Maps = maps.Clone(next.Maps)
		maps.Copy(next.Maps, o.mapsAfter(l))
	}
	next.Gained = l.gainedAfter(o, next.Maps[label.FieldLabels])
	return &next
}
