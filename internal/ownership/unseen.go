package ownership

import (
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// unseenWrite is a write by a stack's tool whose result is not known: no state has it, and no view shows it
// apart from other changes. Until one does, the code may want something else than is expected.
type unseenWrite struct {
	at time.Time
	// isCertain means that its audit entry has arrived. Otherwise a run was only under way, and one may yet come.
	isCertain bool
}

// UnseenWrites returns the last times, up to a given one, at which a stack's tool did make a write whose
// result is not known, and at which it may have. Either is zero if there is none.
func (r *Ledger) UnseenWrites(by time.Time) (certain, possible time.Time) {
	for _, w := range r.unseenWrites {
		switch {
		case w.at.After(by):
		case !w.isCertain:
			possible = times.Latest(possible, w.at)
		case !r.wasExpectedAnewIn(Period{w.at, by}):
			certain = times.Latest(certain, w.at)
		}
	}
	return certain, possible
}

// wasExpectedAnewIn reports whether a file or a write within a period has told what the code wants of any key.
func (r *Ledger) wasExpectedAnewIn(p Period) bool {
	return r.Timelines.has(func(t Timeline) bool { return t.wasExpectedAnewIn(p) })
}

// noteUnseenWrites notes what a view that has been traced may hide.
func (t *tracer) noteUnseenWrites(e Evidence, g gap, calls []Call) {
	o := e.Observed
	if o.Author == StacksTool {
		return
	}
	t.noteStatelessCalls(calls)

	hasOwnCall := len(calls) > 0 && !calls[0].Time.After(g.End)
	isExplained := o.Author == SomeoneElse && o.HasPrior && hasOwnCall
	if isExplained || !t.before.differsFrom(o) {
		return
	}
	if o.Author == SomeoneElse && t.all.AreUnseen {
		t.unseenWrites = append(t.unseenWrites, unseenWrite{at: e.date()})
	}
	for _, run := range t.all.during(g.Period) {
		if o.Author == SomeoneElse || !run.Finished {
			t.unseenWrites = append(t.unseenWrites, unseenWrite{at: times.Earliest(run.End, e.date())})
		}
	}
}

// noteStatelessCalls notes a provider's calls in runs that have left no state of them.
func (t *tracer) noteStatelessCalls(calls []Call) {
	for _, c := range calls {
		isToolsWrite := !c.Failed && !c.IsDelete && callerOf(c, t.stacks) == SomeProvider && t.all.mayHaveCalled(c.Time)
		if isToolsWrite && !t.all.hasFinishedAfter(c.Time) {
			t.unseenWrites = append(t.unseenWrites, unseenWrite{c.Time, true})
		}
	}
}
