package simulation

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// limit is a kind of history that no evidence can settle. docs/reference/model.md lists each with its cure.
type limit int

const (
	withinLimits limit = iota - 1
	editDuringRun
	runNotSeen
	editNotDated
	stateNotWritten
	feedTooLate
	limits
)

var limitNames = [limits]string{
	editDuringRun:   "an edit during a run that may apply",
	runNotSeen:      "a run that was not seen",
	editNotDated:    "a refresh, and a feed that samples",
	stateNotWritten: "a run that failed before writing its state",
	feedTooLate:     "an apply whose events are 7 hours apart",
}

// edit is one change by hand.
type edit struct {
	subject
	value string
	at    time.Time
	// misdated means that the feed's message for it has a later time.
	misdated bool
	// copied means that a run not known to be a refresh or an apply put it in a state before it was announced.
	copied bool
}

// appliedChange is one change by a run.
type appliedChange struct {
	subject
	at time.Time
	// misdated means that the feed has first shown it under a later time, and unread that a later
	// run overwrote its state before that was read.
	misdated, unread bool
}

func (m *model) markLimit(s subject, l limit) {
	if _, marked := m.limited[s]; !marked {
		m.limited[s] = l
	}
}

// limitOf returns the limit that a key's history has met, if any.
func (w *world) limitOf(s subject) limit {
	for _, s := range []subject{s, {s.resource, ""}} {
		if l, ok := w.limited[s]; ok {
			return l
		}
		if slices.ContainsFunc(w.edits, func(e *edit) bool { return e.subject == s && e.copied && e.misdated }) {
			return editNotDated
		}
		// Such a change cannot be told from an edit that a refresh has copied.
		isMisdated := func(c *appliedChange) bool { return c.misdated || slices.Contains(w.resource(s).unheard, c.at) }
		if slices.ContainsFunc(w.changes, func(c *appliedChange) bool { return c.subject == s && c.unread && isMisdated(c) }) {
			return editNotDated
		}
		if since, ok := w.unwritten[s]; ok && w.now.Sub(since) >= ownership.InventoryLag {
			return stateNotWritten
		}
	}
	return withinLimits
}

// noteCopy runs when drift goes into a state whose run is of unknown kind.
func (w *world) noteCopy(s subject, actual string, runWasSeen bool) {
	var last *edit
	for _, e := range w.edits {
		if e.subject == s && e.value == actual {
			last = e
		}
	}
	if last == nil {
		return
	}
	// An earlier edit may have been announced with the same value.
	if heard := w.audience.open[s]; heard.actual == actual && heard.at.After(last.at) && len(w.resource(s).unheard) == 0 {
		return
	}
	last.copied = true
	if !runWasSeen {
		w.markLimit(s, runNotSeen)
	}
}

// noteWritten runs when a state catches up with what failed runs did to a resource. A notice of that
// may still be on its way.
func (w *world) noteWritten(r *resource) {
	for s, since := range w.unwritten {
		if s.resource != r.name {
			continue
		}
		delete(w.unwritten, s)
		if w.now.Sub(since) >= ownership.InventoryLag {
			w.markLimit(s, stateNotWritten)
		}
	}
}

func (m *model) resource(s subject) *resource {
	return m.resources[slices.IndexFunc(m.resources, func(r *resource) bool { return r.name == s.resource })]
}

// lateFeed is how late an event must be for a wait that began with an earlier one to run out.
const lateFeed = 6 * time.Hour

// checkAlarm runs when the topic hears of drift, which someone must have made by hand.
func (w *world) checkAlarm(s subject, actual string, raised time.Time) {
	if slices.ContainsFunc(w.edits, func(e *edit) bool { return e.subject == s && e.value == actual }) {
		return
	}
	// The wait began when an earlier event of the same run arrived, which can be a long run's length before.
	r := w.resource(s)
	feedIsLate := len(r.unheard) > 0 && w.now.Sub(r.unheard[0]) > lateFeed
	feedWasLate := raised.Before(r.heardLate) && r.heardLate.Sub(raised) < maxFeedDelay-lateFeed
	if feedIsLate || feedWasLate {
		w.markLimit(s, feedTooLate)
	}
	couldNotAsk := raised.Sub(w.bucket.unanswered).Abs() < time.Second
	if couldNotAsk && w.bucket.silent {
		w.markLimit(s, runNotSeen)
	}
	w.falseAlarm(s, "an alarm says that %v is %s, and nobody did that by hand", s, actual)
}

func (w *world) falseAlarm(s subject, format string, args ...any) {
	switch l := w.limitOf(s); {
	case l == withinLimits:
		w.fail(format, args...)
	case !w.counted[s]:
		w.markLimit(s, l)
		w.counted[s] = true
		w.counts.FalseAlarms[l]++
	}
}
