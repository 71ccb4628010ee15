package simulation

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// limit is a kind of history that no evidence can settle. docs/reference/model.md lists each with its cure.
type limit int

const (
	noExcuse limit = iota - 1
	editDuringRun
	runNotSeen
	editNotDated
	stateNotWritten
	authorsMerged
	valueHidden
	feedTooLate
	limits
)

var limitNames = [limits]string{
	editDuringRun:   "an edit during a run that may apply",
	runNotSeen:      "a run that was not seen",
	editNotDated:    "a refresh, and a feed that samples",
	stateNotWritten: "a write that reached no state",
	authorsMerged:   "two authors in one message",
	valueHidden:     "a value that the feed never showed",
	feedTooLate:     "an event that is 6 hours late",
}

const (
	// lateFeed is how late an event must be for a wait that began with an earlier one to run out.
	lateFeed = 6 * time.Hour
	// newsTime is the longest that news of a run takes to be acknowledged.
	newsTime = maxAge + time.Minute
)

// excuse allows one kind of mistake about one value of one key, for a time. It follows from what happened
// and what was delivered, never from what the sentinel made of that.
type excuse struct {
	limit limit
	kind  mistakeKind
	subject
	value string
	span
}

func (m mistake) isCoveredBy(e excuse) bool {
	return e.kind == m.kind && e.subject == m.subject && e.value == m.value && e.has(m.at)
}

func (w *world) excuses() []excuse {
	var all []excuse
	for _, r := range w.resources {
		for _, key := range subjectKeys {
			stints := r.stints(key)
			for i, s := range stints {
				if s.call.byHand() {
					all = append(all, w.excusesOfEdit(r, s)...)
				} else {
					all = append(all, w.excusesOfWrite(r, s)...)
				}
				all = append(all, w.excusesOfFeed(r, s, stints[i+1:])...)
			}
		}
	}
	return all
}

// untilSettled returns the time from a stint's start until the next full apply whose state has the
// code's value, and until the feed has shown what that apply left. Under exec, that can be the run in
// which the stint began.
func (w *world) untilSettled(r *resource, s stint) span {
	for _, run := range w.runs {
		isNext := run.from.After(s.from) || w.isKnownApply(run) && run.until.After(s.from)
		// An apply in a bucket that finds its value there already looks like a refresh.
		onlyCopiesIt := w.backend == inBucket && s.until.After(run.until)
		if !isNext || onlyCopiesIt || !run.kind.isFull() || len(run.states) == 0 {
			continue
		}
		last := run.states[len(run.states)-1]
		if last.valueOf(s.subject) != r.momentAt(last.at).code.valueOf(s.key) {
			continue
		}
		settled := run.until.Add(newsTime)
		if s.until.Before(run.until) {
			settled = times.Latest(settled, r.feedView(s.last+1).heard.Add(newsTime))
		}
		return span{s.from, settled}
	}
	return span{s.from, never}
}

// mixUp returns the excuses of a sentinel that takes one value for the code's, when the code wants another.
func (w *world) mixUp(l limit, r *resource, s stint, believed, wanted string) []excuse {
	var all []excuse
	lasts := w.untilSettled(r, s)
	allow := func(key, value string, kinds ...mistakeKind) {
		for _, kind := range kinds {
			all = append(all, excuse{l, kind, subject{r.name, key}, value, lasts})
		}
	}
	allow(s.key, believed, missed, late, wrongSince, wrongExpected)
	allow(s.key, wanted, falseAlarm)
	// An edit that follows the wanted value seems to continue a drift.
	stints := r.stints(s.key)
	for i, edit := range stints[1:] {
		if stints[i].value == wanted && edit.isDrift() && lasts.has(edit.from) {
			allow(s.key, edit.value, wrongSince)
		}
	}

	// If the mix-up is over whether the code has the key or the resource at all, it extends to each edit of that.
	for _, key := range subjectKeys {
		isAffected := s.key == "" || key == s.key && !w.authoritative
		for _, edit := range r.stints(key) {
			switch {
			case !isAffected || !edit.call.byHand() || !lasts.has(edit.from):
			case believed == absent:
				allow(key, edit.value, missed, late, wrongSince)
			case wanted == absent:
				allow(key, edit.value, falseAlarm)
			}
		}
	}
	return all
}

// excusesOfEdit covers an edit that may be taken for the code's value.
func (w *world) excusesOfEdit(r *resource, edit stint) []excuse {
	if !edit.differed || r.hasKnownAuthor(edit) {
		return nil
	}
	for _, run := range w.runs {
		if l := w.limitOfEdit(r, edit, run); l != noExcuse {
			return w.mixUp(l, r, edit, edit.value, r.timeline[edit.first].code.valueOf(edit.key))
		}
	}
	return nil
}

// limitOfEdit returns why an edit of unknown author may pass for a run's work.
func (w *world) limitOfEdit(r *resource, edit stint, run *run) limit {
	if w.isKnownRefresh(run) || w.isKnownApply(run) {
		return noExcuse
	}
	message := r.feedView(edit.first)
	isInside := w.reach(run).has(edit.from) || w.reach(run).has(message.dated)
	isMerged := slices.ContainsFunc(r.callsInMessage(edit.first), func(c *call) bool { return c.run == run && c.logged })
	isCopied := run.until.After(edit.from) && run.from.Before(edit.until) && run.stateTakesIn(edit.subject, edit.value)
	// A run that ends with a state explains only the keys that it touched.
	mayExplain := run.kind.losesState() || run.touches(edit.subject) || run.start.valueOf(edit.subject) != r.momentAt(run.from).code.valueOf(edit.key)
	isDatedBefore := message.dated.Before(run.from) && message.shows <= edit.last
	wasHeardInTime := message.heard.Add(grace + newsTime).Before(run.from)
	switch {
	case isMerged:
		return authorsMerged
	case isInside && mayExplain:
		return editDuringRun
	case isCopied && !isDatedBefore:
		return editNotDated
	case isCopied && !w.isSeen(run) && !wasHeardInTime:
		return runNotSeen
	default:
		return noExcuse
	}
}

// excusesOfWrite covers a run's write that may be taken for an edit.
func (w *world) excusesOfWrite(r *resource, write stint) []excuse {
	l := w.limitOfWrite(r, write)
	if l == noExcuse || write.first == 0 {
		return nil
	}
	believed := write.call.run.start.valueOf(write.subject)
	all := w.mixUp(l, r, write, believed, write.value)
	if former := r.timeline[write.first-1].code.valueOf(write.key); former != believed && former != write.value {
		all = append(all, w.mixUp(l, r, write, former, write.value)...)
	}
	if believed == write.value {
		// The state already has the value, so only the write itself can be in doubt.
		all = slices.DeleteFunc(all, func(e excuse) bool { return e.value == believed && e.kind != falseAlarm })
	}
	return all
}

func (w *world) limitOfWrite(r *resource, write stint) limit {
	run := write.call.run
	if w.isSeen(run) && r.hasKnownAuthor(write) {
		return noExcuse
	}
	hasIt := func(st *state) bool { return st.at.After(write.from) && st.valueOf(write.subject) == write.value }
	isInReadState := slices.ContainsFunc(run.states, func(st *state) bool { return hasIt(st) && st.wasRead() })
	isDatedInside := run.has(r.feedView(write.first).dated)
	isMerged := slices.ContainsFunc(r.callsInMessage(write.first), func(c *call) bool { return c.byHand() && c.logged })
	untilHeard := span{write.from, run.until.Add(newsTime)}
	couldNotAsk := slices.ContainsFunc(w.bucket.unanswered, untilHeard.has)
	outlastsGrace := w.backend == syncedByCI && run.until.Sub(write.from) > grace
	switch {
	case isMerged:
		return authorsMerged
	case run.kind.losesState() && !isInReadState:
		return stateNotWritten
	case w.isKnownApply(run):
		return noExcuse
	case !isInReadState && !isDatedInside && slices.ContainsFunc(run.states, hasIt):
		return editNotDated
	case !w.isSeen(run) && (couldNotAsk || outlastsGrace || !isInReadState):
		return runNotSeen
	default:
		return noExcuse
	}
}

// excusesOfFeed covers a stint that the feed leaves out, or whose end it reports very late.
func (w *world) excusesOfFeed(r *resource, s stint, later []stint) []excuse {
	if len(later) == 0 {
		return nil
	}
	var all []excuse
	next := later[0]
	if !r.isShown(s) {
		// Drift that began with the hidden value seems younger, and drift that followed it seems older.
		all = append(all,
			excuse{valueHidden, wrongSince, s.subject, s.value, w.untilSettled(r, s)},
			excuse{valueHidden, wrongSince, s.subject, next.value, w.untilSettled(r, next)})
		// If an edit undid a hidden write, only the feed's silence tells that the state is behind.
		if !s.call.byHand() {
			all = append(all, excuse{valueHidden, late, s.subject, next.value, span{next.from, r.feedView(next.first).heard.Add(longestWait)}})
		}
	}
	overdue := span{s.until.Add(lateFeed), times.Earliest(r.feedView(next.first).heard, w.untilSettled(r, next).until)}
	if overdue.from.Before(overdue.until) {
		all = append(all, excuse{feedTooLate, falseAlarm, s.subject, s.value, overdue})
	}
	return all
}
