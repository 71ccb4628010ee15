package ownership

import (
	"maps"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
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
func (r *Ledger) AddRead(read LiveRead, now time.Time) {
	r.Proven = union(r.Proven, slices.Collect(maps.Keys(read.Maps)))
	e := r.evidenceOf(Observation{Time: read.Started, Maps: read.Maps, Deleted: read.Deleted}, FromRead, now)
	e.Observed.Hidden, e.Observed.Recheck = read.Hidden, read.Recheck
	if !read.Called.IsZero() {
		e.Observed.Called = times.Earliest(read.Called, e.At)
	}
	if previous := r.lastRead(); previous >= 0 && r.Log[previous].Observed.agreesWith(e.Observed) {
		r.refuteUnchecked(e.At)
	} else {
		r.BelieveUnchecked()
	}
	r.insert(r.indexAfter(e.At), e)
	r.refuteStaleRead()
}

func isRead(e Evidence) bool {
	return e.isBelieved() && e.Observed.Source == FromRead
}

// lastRead returns the place in the log of the newest read that is believed, or -1.
func (r *Ledger) lastRead() int { return lastIndex(r.Log, isRead) }

func lastIndex(log []Evidence, is func(Evidence) bool) int {
	for i, e := range slices.Backward(log) {
		if is(e) {
			return i
		}
	}
	return -1
}

// RestsOnReadInRun returns when the newest observation was made, if it is a read inside a run.
func (r *Ledger) RestsOnReadInRun(runsOf func(stack string) Runs) (started time.Time, ok bool) {
	newest := lastIndex(r.Log, Evidence.isBelieved)
	if newest < 0 || !isRead(r.Log[newest]) {
		return time.Time{}, false
	}
	read := r.Log[newest]
	return read.At, len(r.allRuns(runsOf).during(Period{read.At, read.Arrived})) > 0
}

// SourceOf returns where the observation that has a date came from, and the time of the one before it.
func (r *Ledger) SourceOf(date time.Time) (_ Source, previous time.Time, ok bool) {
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

// beforeReadOf returns the time at which a message takes its place. If it is dated during a read that shows the
// same values, the change came first, so that is just before the read. Otherwise it is the message's own time.
func (r *Ledger) beforeReadOf(message Evidence) time.Time {
	for _, read := range r.Log {
		wasUnderWay := isRead(read) && !message.At.Before(read.At) && !message.At.After(read.Arrived)
		if wasUnderWay && !message.Observed.Undated && read.Observed.agreesWith(message.Observed) {
			return read.At.Add(-time.Nanosecond)
		}
	}
	return message.At
}

// dateByLastCall dates a read by a call before it whose entry came too late to lead to it, and reports whether there is one.
func (o *Observed) dateByLastCall(readAt time.Time, calls []Call) (wasRedated bool) {
	for _, c := range calls {
		if !o.Called.IsZero() && c.Time.After(o.Called) && c.Time.Before(readAt) {
			o.Called, wasRedated = c.Time, true
		}
	}
	return wasRedated
}
