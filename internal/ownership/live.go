package ownership

import (
	"cmp"
	"maps"
	"slices"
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
	// Inferred means that a scan, a read or a state lacked the resource; no event said that it was deleted.
	Inferred bool `json:"inferred,omitzero"`
	// Maps lacks an entry for a map that is unknown.
	Maps map[label.Field]label.Labels `json:"maps,omitempty"`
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
		return o.Source == FromFeed && !l.Inferred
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
		next.PreviousChange, next.Changed, next.Noticed = next.Changed, at, noticed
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
	return &next
}

// observe folds one observation in.
func (s *Snapshot) observe(e Evidence) {
	before, o := s.Live, e.Observed
	if before != nil && e.At.Before(before.Time) {
		return // it came with a merged record, and is older than the base
	}
	s.Live = before.with(o, e.date(), e.Arrived)
	s.Live.Time = e.At
	if o.Deleted {
		s.Handovers = nil // a resource that is made again has not been moved
	}
	if len(s.Claims) == 0 {
		s.Mismatches = nil
		return
	}

	s.observeKey(Existence, before, e)
	if o.Deleted {
		for ref := range s.Mismatches.all() {
			if ref != Existence {
				s.endMismatch(ref, before, e)
			}
		}
	}
	for field, labels := range o.mapsAfter(before) {
		for _, key := range slices.DeleteFunc(s.keysOf(field, labels, before), o.Hidden.Match) {
			s.observeKey(label.Ref{Field: field, Key: key}, before, e)
		}
	}
	slices.SortStableFunc(s.Undone, func(a, b UndoneEdit) int {
		return cmp.Or(a.To.Compare(b.To), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Key, b.Key))
	})
	s.Undone = s.Undone[max(0, len(s.Undone)-maxUndone):]
	s.dropMootAdoptions()
}

// keysOf returns the keys that an observation of one map may have changed.
func (s *Snapshot) keysOf(field label.Field, labels label.Labels, before *Live) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(labels)), maps.Keys(s.Mismatches[field]))
	if _, known := before.Slot(label.Ref{Field: field}); known {
		keys = slices.AppendSeq(keys, maps.Keys(before.Maps[field]))
	} else {
		for _, c := range s.Claims {
			if m := c.Map(field); m != nil {
				keys = slices.AppendSeq(keys, maps.Keys(m.Keys))
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// observeKey works out what an observation means for one key.
func (s *Snapshot) observeKey(ref label.Ref, before *Live, e Evidence) {
	old := s.Mismatches.Of(ref)
	was, wasKnown := before.Slot(ref)
	now, _ := s.Live.Slot(ref)
	deletedAgain := ref == Existence && e.Observed.Deleted && before.differsFrom(e.Observed)
	changed := !wasKnown || was != now || deletedAgain

	expected := s.isExpected(ref, now)
	switch {
	case !changed && old.Cause == "":
	case expected && (changed || old.awaitsFeed()):
		s.endMismatch(ref, before, e)
	case old.Cause == StateIsNewer && e.predates(old):
		// An observation cannot contradict an expectation that is newer than it.
	case changed:
		s.endMismatch(ref, before, e)
		m := Mismatch{Cause: Edited, FirstDiffered: e.date(), ValueSetAt: e.date(), PreviousChange: s.Live.PreviousChange, Noticed: e.Arrived}
		if e.Observed.InRun {
			m.Cause = DuringRun
		}
		if old.Cause != "" && old.Cause != StateIsNewer {
			m.FirstDiffered = old.FirstDiffered
		}
		s.Mismatches.Set(ref, m)
	case old.Cause == StateIsNewer:
		old.Cause, old.Noticed, old.Written = StillUnchanged, e.Arrived, time.Time{}
		if e.Observed.InRun { // which may have set the old value again
			old.Cause = DuringRun
		}
		s.Mismatches.Set(ref, old)
	default:
		old.OnlyInState = false
		s.Mismatches.Set(ref, old)
	}
}

func (s *Snapshot) endMismatch(ref label.Ref, before *Live, e Evidence) {
	if old := s.Mismatches.Of(ref); old.isEdit() {
		actual, _ := before.Slot(ref)
		isSame := func(undone UndoneEdit) bool { return undone.Ref == ref && undone.Actual == actual }
		s.Undone = append(slices.DeleteFunc(s.Undone, isSame), UndoneEdit{Drift{ref, actual, old.ValueSetAt}, e.date()})
	}
	s.Mismatches.remove(ref)
}
