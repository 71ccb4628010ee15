package evidence

import (
	"maps"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// LiveRead is what a resource's own API has shown.
type LiveRead struct {
	Maps    map[label.Field]label.Labels
	Deleted bool
	// Hidden matches the keys that this API cannot show.
	Hidden label.Patterns
	// Started is when the request was sent, and Called the time of the newest call that led to it, if any did.
	Started, Called time.Time
	// Recheck means that it was made only to check other evidence.
	Recheck bool
}

// AddRead takes in a live read, which also checks the observations that were waiting for it.
func (r *Record) AddRead(read LiveRead, now time.Time) {
	r.Proven = ownership.Union(r.Proven, slices.Collect(maps.Keys(read.Maps)))
	e := r.evidenceOf(Observation{Time: read.Started, Maps: read.Maps, Deleted: read.Deleted}, ownership.FromRead, now)
	e.Observed.Hidden, e.Observed.Recheck = read.Hidden, read.Recheck
	if !read.Called.IsZero() {
		e.Observed.Called = earliest(read.Called, e.At)
	}
	if previous := r.lastRead(); previous >= 0 && r.Log[previous].Observed.AgreesWith(e.Observed) {
		r.refuteUnchecked(e.At)
	} else {
		r.BelieveUnchecked()
	}
	r.insert(r.indexAfter(e.At), e)
	r.refuteStaleRead()
}

func isRead(e ownership.Evidence) bool {
	return e.IsBelieved() && e.Observed.Source == ownership.FromRead
}

// lastRead returns the place in the log of the newest read that is believed, or -1.
func (r *Record) lastRead() int { return lastIndex(r.Log, isRead) }

func lastIndex(log []ownership.Evidence, is func(ownership.Evidence) bool) int {
	for i, e := range slices.Backward(log) {
		if is(e) {
			return i
		}
	}
	return -1
}

// RestsOnReadInRun returns when the newest observation was made, if it is a read inside a run.
func (r *Record) RestsOnReadInRun(runsOf func(stack string) Runs) (started time.Time, ok bool) {
	newest := lastIndex(r.Log, ownership.Evidence.IsBelieved)
	if newest < 0 || !isRead(r.Log[newest]) {
		return time.Time{}, false
	}
	read := r.Log[newest]
	return read.At, r.allRuns(runsOf).mayHaveChanged(read.At, read.Arrived)
}

// SourceOf returns where the observation that has a date came from, and the time of the one before it.
func (r *Record) SourceOf(date time.Time) (_ ownership.Source, previous time.Time, ok bool) {
	if r.Base.Live != nil {
		previous = r.Base.Live.Time
	}
	for _, e := range r.Log {
		switch {
		case !e.IsBelieved():
		case e.Date().Equal(date):
			return e.Observed.Source, previous, true
		default:
			previous = e.At
		}
	}
	return "", time.Time{}, false
}

// beforeReadOf returns the time at which a message takes its place. If it is dated during a read that shows the
// same values, the change came first, so that is just before the read. Otherwise it is the message's own time.
func (r *Record) beforeReadOf(message ownership.Evidence) time.Time {
	for _, read := range r.Log {
		wasUnderWay := isRead(read) && !message.At.Before(read.At) && !message.At.After(read.Arrived)
		if wasUnderWay && !message.Observed.Undated && read.Observed.AgreesWith(message.Observed) {
			return read.At.Add(-time.Nanosecond)
		}
	}
	return message.At
}
