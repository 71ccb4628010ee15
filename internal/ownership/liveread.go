package ownership

import (
	"maps"
	"slices"
	"time"
)

// LiveRead is what a resource's own API has shown.
type LiveRead struct {
	Maps    map[Field]Labels
	Deleted bool
	// Hidden matches the keys that this API cannot show.
	Hidden Patterns
	// Started is when the request was sent, and Called the time of the newest call that led to it, if any did.
	Started, Called time.Time
	// Recheck means that it was made only to check other evidence.
	Recheck bool
}

// AddRead takes in a live read, which also checks the observations that were waiting for it.
func (r *Record) AddRead(read LiveRead, now time.Time) {
	r.Proven = union(r.Proven, slices.Collect(maps.Keys(read.Maps)))
	e := r.evidenceOf(Observation{Time: read.Started, Maps: read.Maps, Deleted: read.Deleted}, FromRead, now)
	e.Observed.Hidden, e.Observed.Recheck = read.Hidden, read.Recheck
	if !read.Called.IsZero() {
		e.Observed.Called = earliest(read.Called, e.At)
	}
	if previous := r.lastRead(); previous >= 0 && r.Log[previous].Observed.agreesWith(e.Observed) {
		r.refuteUnchecked(e.At)
	} else {
		r.BelieveUnchecked()
	}
	r.insert(r.indexAfter(e.At), e)
	r.refuteStaleRead()
}

func isRead(e Evidence) bool { return e.isBelieved() && e.Observed.Source == FromRead }

// lastRead returns the place in the log of the newest read that is believed, or -1.
func (r *Record) lastRead() int { return lastIndex(r.Log, isRead) }

func lastIndex(log []Evidence, is func(Evidence) bool) int {
	for i, e := range slices.Backward(log) {
		if is(e) {
			return i
		}
	}
	return -1
}

// RestsOnReadInRun returns when the newest observation was made, if it is a read inside a run.
func (r *Record) RestsOnReadInRun(runsOf func(stack string) Runs) (started time.Time, ok bool) {
	newest := lastIndex(r.Log, Evidence.isBelieved)
	if newest < 0 || !isRead(r.Log[newest]) {
		return time.Time{}, false
	}
	read := r.Log[newest]
	return read.At, r.allRuns(runsOf).mayHaveChanged(read.At, read.Arrived)
}

// agreesWith reports whether another observation shows nothing that differs from this one.
func (o *Observed) agreesWith(other *Observed) bool {
	for field, labels := range other.Maps {
		if own, known := o.Maps[field]; known && !maps.Equal(o.withoutHidden(own), o.withoutHidden(labels)) {
			return false
		}
	}
	return o.Deleted == other.Deleted
}

func (o *Observed) withoutHidden(labels Labels) Labels {
	shown := maps.Clone(labels)
	maps.DeleteFunc(shown, func(key string, _ Value) bool { return o.Hidden.Match(key) })
	return shown
}

// mapsAfter returns the maps that an observation leaves. A hidden key keeps its live value, so a map
// that may have one stays unknown until it has been seen whole.
func (o *Observed) mapsAfter(l *Live) map[Field]Labels {
	if len(o.Hidden) == 0 {
		return o.Maps
	}
	after := map[Field]Labels{}
	for field, labels := range o.Maps {
		if _, known := l.Slot(Ref{Field: field}); !known {
			continue
		}
		after[field] = maps.Clone(l.Maps[field])
		maps.DeleteFunc(after[field], func(key string, _ Value) bool { return !o.Hidden.Match(key) })
		maps.Copy(after[field], o.withoutHidden(labels))
	}
	return after
}

// SourceOf returns where the observation that has a date came from, and the time of the one before it.
func (r *Record) SourceOf(date time.Time) (_ Source, previous time.Time, ok bool) {
	if r.Base.Live != nil {
		previous = r.Base.Live.Time
	}
	for _, e := range r.Log {
		switch {
		case !e.isBelieved():
		case e.date().Equal(date):
			return e.Observed.Source, previous, true
		default:
			previous = e.At
		}
	}
	return "", time.Time{}, false
}
