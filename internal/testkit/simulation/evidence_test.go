package simulation

import (
	"slices"
	"time"
)

// view is what the feed or a live read showed of a resource.
type view struct {
	// shows is a place in the resource's timeline.
	shows int
	// dated is the time that it carries, and heard when it was acknowledged.
	dated, heard time.Time
	// reader is the job that made a live read, and nil for the feed.
	reader *attempt
}

// isKept is false for a read that an injected failure may have thrown away.
func (v *view) isKept() bool { return v.reader == nil || !v.reader.failed }

// feedView returns the feed's first message that takes in moment i.
func (r *resource) feedView(i int) *view {
	for _, v := range r.views {
		if v.reader == nil && v.shows >= i {
			return v
		}
	}
	return &view{shows: len(r.timeline) - 1, dated: never, heard: never}
}

// isShown reports whether any view shows a stint.
func (r *resource) isShown(s stint) bool {
	return slices.ContainsFunc(r.views, func(v *view) bool { return v.isKept() && s.first <= v.shows && v.shows <= s.last })
}

// callsAround returns the calls between the last view before moment i and the first that takes it in.
func (r *resource) callsAround(i int) []*call {
	before, after := -1, len(r.timeline)-1
	for _, v := range r.views {
		switch {
		case !v.isKept():
		case v.shows < i:
			before = max(before, v.shows)
		default:
			after = min(after, v.shows)
		}
	}
	return r.calls(before+1, after)
}

// callsInMessage returns the calls that the feed reports together with moment i.
func (r *resource) callsInMessage(i int) []*call {
	v, first := r.feedView(i), i
	for first > 0 && r.feedView(first-1) == v {
		first--
	}
	return r.calls(first, v.shows)
}

func (r *resource) calls(first, last int) []*call {
	var calls []*call
	for _, m := range r.timeline[first : last+1] {
		calls = append(calls, m.call)
	}
	return calls
}

func areMixed(calls []*call) bool {
	return slices.ContainsFunc(calls, func(c *call) bool { return c.byHand() != calls[0].byHand() })
}

// hasKnownAuthor reports whether a view shows a stint, and the entries name its author and nobody else.
func (r *resource) hasKnownAuthor(s stint) bool {
	calls := r.callsAround(s.first)
	return r.isShown(s) && s.call.logged && !areMixed(calls)
}

// isSeen reports whether the sentinel is told of a run.
func (w *world) isSeen(r *run) bool {
	if w.backend != inBucket {
		return w.backend == underExec
	}
	return !r.silent && (len(r.states) > 0 || r.lockHeard.Before(r.until))
}

func (w *world) isKnownApply(r *run) bool { return w.backend == underExec && r.kind.isFull() }

// isKnownRefresh reports whether a run says that it is a refresh, and began from a state that was read and
// lacked nothing.
func (w *world) isKnownRefresh(r *run) bool {
	if w.backend == underExec {
		return r.kind.isRefresh() && !r.followsFailure
	}
	lockWasRead := r.lockHeard.Before(r.until)
	return r.kind == refreshCommand && lockWasRead && r.start.wasRead() && !r.followsFailure
}

// class says how much evidence a history gives.
type class int

const (
	fullyEvidenced class = iota
	partlyEvidenced
	classes
)

var classNames = [classes]string{"fully evidenced", "the rest"}

// class is decided when the history is over.
func (w *world) class() class {
	if slices.ContainsFunc(w.runs, func(r *run) bool { return !w.isSeen(r) }) {
		return partlyEvidenced
	}
	for _, r := range w.resources {
		if !r.isFullyEvidenced() {
			return partlyEvidenced
		}
	}
	return fullyEvidenced
}

func (r *resource) isFullyEvidenced() bool {
	for i, m := range r.timeline {
		if !m.call.logged || areMixed(r.callsAround(i)) {
			return false
		}
	}
	for _, key := range subjectKeys {
		if slices.ContainsFunc(r.stints(key), func(s stint) bool { return !r.isShown(s) }) {
			return false
		}
	}
	return true
}
