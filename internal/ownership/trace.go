package ownership

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// StacksInvolved returns the stacks whose runs the ledger depends on.
func (r *Ledger) StacksInvolved() []string {
	stacks := r.Stacks()
	for _, e := range r.Log {
		if e.File != nil {
			stacks = append(stacks, e.File.Stack)
		}
	}
	return union(stacks, nil)
}

// StacksAwaited returns the stacks of whose runs more may be learned that changes what is expected.
func (r *Ledger) StacksAwaited() []string { return union(r.DependsOnRuns, r.awaitedRuns) }

// allRuns returns the runs of all the stacks that are involved.
func (r *Ledger) allRuns(runsOf func(stack string) Runs) (all Runs) {
	for _, stack := range r.StacksInvolved() {
		runs := runsOf(stack)
		all.AreUnseen = all.AreUnseen || runs.AreUnseen
		all.List, all.KnownSince = append(all.List, runs.List...), times.Latest(all.KnownSince, runs.KnownSince)
	}
	return all
}

// Trace works out the origin of each observation, and the run that wrote each state. Runs and calls can
// be learned late, so it is called before every judgement. isSystemKey tells the keys that a service or a
// tool sets by itself.
func (r *Ledger) Trace(runsOf func(stack string) Runs, isSystemKey func(key string) bool) {
	r.awaitedRuns = nil
	r.believeExplained()
	startsChanged := r.traceStates(runsOf)
	originsChanged := r.traceObservations(runsOf, isSystemKey)
	if startsChanged || originsChanged {
		r.Fold()
	}
}

func (r *Ledger) traceStates(runsOf func(stack string) Runs) (changed bool) {
	for _, e := range r.Log {
		if f := e.File; f != nil && f.Written.After(runsOf(f.Stack).KnownSince) {
			start := runsOf(f.Stack).startOf(f.Written)
			isChanged := !f.RunStart.Equal(start)
			changed, r.WasRetraced = changed || isChanged, r.WasRetraced || isChanged && !e.IsNew
			f.RunStart = start
		}
	}
	return changed
}

func (r *Ledger) traceObservations(runsOf func(stack string) Runs, isSystemKey func(key string) bool) (changed bool) {
	t := &tracer{ledger: r, all: r.allRuns(runsOf), stacks: map[string]Runs{}, before: r.Base.Live}
	for _, stack := range r.StacksInvolved() {
		t.stacks[stack] = runsOf(stack)
	}
	for i, e := range r.Log {
		switch {
		case e.File != nil && e.File.isState():
			t.states = append(t.states, e)
		case e.isBelieved():
			isChanged := t.trace(e, r.Log[i+1:])
			changed, r.WasRetraced = changed || isChanged, r.WasRetraced || isChanged && !e.IsNew
			e.Observed.SystemKeys = e.Observed.systemKeysWritten(isSystemKey)
			t.before, t.states = t.before.with(e.Observed, e.At, e.Arrived), nil
			t.before.Time = e.At
		}
	}
	if t.traceSinceLastView() {
		changed, r.WasRetraced = true, true
	}
	r.unseenWrites = t.unseenWrites
	return changed
}

// tracer walks through a log's views of the cloud.
type tracer struct {
	ledger *Ledger
	all    Runs
	stacks map[string]Runs
	// before is what the earlier views add up to, and states are those since the last of them.
	before *Live
	states []Evidence
	// lastStampedLate is the time of the last call that was given to a view before it.
	lastStampedLate time.Time
	unseenWrites    []unseenWrite
}

// trace gives a view its origin, and reports whether that, or what it tells of a state, has changed.
// What was concluded from runs or calls that are no longer kept stands.
func (t *tracer) trace(e Evidence, later []Evidence) (changed bool) {
	o, g := e.Observed, gapBefore(e, t.before)
	g.Start = times.Latest(g.Start, t.lastStampedLate)
	runsAreForgotten, callsAreForgotten := e.At.Before(t.all.KnownSince), g.Start.Before(t.ledger.CallsKnownSince)
	keepsItsAuthor := callsAreForgotten && o.Author != UnknownAuthor
	if o.Undated || keepsItsAuthor || runsAreForgotten && !e.IsNew {
		return false
	}
	var calls []Call
	if !callsAreForgotten {
		calls = t.callsOf(e, g, later)
	}
	wasRedated := o.dateByLastCall(e.At, calls)
	origin := t.originOf(e, calls)
	origin.InRun, origin.WaitedOut = origin.InRun || runsAreForgotten, o.WaitedOut
	changed, o.Origin = wasRedated || !o.sameAs(origin), origin
	t.noteUnseenWrites(e, g, calls)
	return t.noteEditsBeforeStates(calls, o.Deleted, e.At) || changed
}

// traceSinceLastView takes in the calls that no view has followed, and reports whether that has changed
// what they tell of a state.
func (t *tracer) traceSinceLastView() (changed bool) {
	var lastView time.Time
	if t.before != nil {
		lastView = t.before.Time
	}
	calls := slices.DeleteFunc(slices.Clone(t.ledger.Calls), func(c Call) bool { return c.Failed || !c.Time.After(lastView) })
	t.noteStatelessCalls(calls)
	someAreForgotten := lastView.Before(t.ledger.CallsKnownSince)
	if someAreForgotten || len(t.states) == 0 {
		return false
	}
	endsDeleted := len(calls) > 0 && calls[len(calls)-1].IsDelete
	changed = t.noteEditsBeforeStates(calls, endsDeleted, t.states[len(t.states)-1].fileDate())
	for _, state := range t.states {
		if state.File.Kind == State && !state.File.EditedAt.IsZero() { // its own run's entry may yet come
			t.unseenWrites = append(t.unseenWrites, unseenWrite{at: state.fileDate()})
		}
	}
	return changed
}

// callsOf returns the calls that led to a view. If a message of a change has none, its call may be stamped a moment after it.
func (t *tracer) callsOf(e Evidence, g gap, later []Evidence) []Call {
	calls := callsIn(g, t.ledger.Calls)
	showsChange := t.before != nil && t.before.differsFrom(e.Observed)
	if len(calls) > 0 || e.Observed.Source != FromFeed || !showsChange {
		return calls
	}
	after := Period{e.At, e.At.Add(stampLag)}
	if next := slices.IndexFunc(later, Evidence.isBelieved); next >= 0 {
		halfway := e.At.Add(later[next].date().Sub(e.At) / 2)
		after.End = times.Earliest(after.End, halfway.Add(-time.Nanosecond))
	}
	calls = slices.DeleteFunc(slices.Clone(t.ledger.Calls), func(c Call) bool { return c.Failed || !after.Covers(c.Time) })
	if len(calls) > 0 {
		t.lastStampedLate = calls[len(calls)-1].Time
	}
	return calls
}

func (t *tracer) originOf(e Evidence, all []Call) (o Origin) {
	isDeleted := e.Observed.Deleted
	calls := sinceLastDelete(all, isDeleted)
	recent := t.callsAfterState(calls)
	o.Author, o.Stack = authorOf(recent, isDeleted, t.stacks)
	if author, stack := authorOf(calls, isDeleted, t.stacks); author == StacksTool && len(recent) == 0 {
		o.Author, o.Stack, o.AfterState = author, stack, true
	}

	// A provider's call dates a part of the change, whenever the view is dated.
	spans := []Period{spanOf(e, t.before)}
	var lastCall time.Time
	for _, c := range recent {
		if callerOf(c, t.stacks) == SomeProvider {
			spans, lastCall = append(spans, Period{c.Time, c.Time}), c.Time
		}
	}
	runs := t.all.during(spans...)
	o.InRun = len(runs) > 0
	if !slices.ContainsFunc(runs, func(run Run) bool { return run.wentOnAfterState(lastCall) }) {
		o.FinishedRun = finished(runs)
	}

	// Another Terraform can write while the stack is locked. If the stack's own run has finished, its state tells.
	isStranger := o.Author == StacksTool && !t.stacks[o.Stack].mayBeAppliedBy(calls[0].Actor.Principal)
	switch {
	case isStranger && o.FinishedRun.End.IsZero():
		t.ledger.awaitedRuns = union(t.ledger.awaitedRuns, []string{o.Stack})
	case isStranger:
		o.Author, o.Stack = SomeProvider, ""
	}
	return o
}

// callsAfterState leaves out the calls before a state that has told what came of a provider's call. If the view
// differs from that state, some later call is the cause.
func (t *tracer) callsAfterState(calls []Call) []Call {
	for _, state := range slices.Backward(t.states) {
		isInState := func(c Call) bool {
			runHasFinished := state.File.Kind == AppliedState || t.all.hasFinishedAfter(c.Time)
			return callerOf(c, t.stacks) == SomeProvider && state.followsCall(c) && runHasFinished
		}
		if slices.ContainsFunc(calls, isInState) {
			return slices.DeleteFunc(slices.Clone(calls), func(c Call) bool { return !c.Time.After(state.fileDate()) })
		}
	}
	return calls
}

// followsCall reports whether a call is dated in the run that led to a state.
func (e Evidence) followsCall(c Call) bool {
	return Period{e.likelyRunStart(), e.fileDate()}.Covers(c.Time)
}

// likelyRunStart returns when the run that led to a state began. One that was not seen is assumed to be short.
func (e Evidence) likelyRunStart() time.Time {
	const unseenRun = time.Hour
	return cmp.Or(e.File.RunStart, e.fileDate().Add(-unseenRun))
}

// noteEditsBeforeStates gives each state since the last view, up to a time, the date of the last call before
// it, if only someone else has made calls since that view. It reports whether a date has changed.
func (t *tracer) noteEditsBeforeStates(calls []Call, endsDeleted bool, until time.Time) (changed bool) {
	calls = t.callsAfterState(calls)
	author, _ := authorOf(calls, endsDeleted, t.stacks)
	for _, state := range t.states {
		var editedAt time.Time
		for _, c := range calls {
			isBetween := Period{c.Time, until}.Covers(state.fileDate())
			if author == SomeoneElse && isBetween {
				editedAt = c.Time
			}
		}
		changed = changed || !state.File.EditedAt.Equal(editedAt)
		state.File.EditedAt = editedAt
	}
	return changed
}

// gapBefore returns the time between a view and the one before it, if there is one.
func gapBefore(e Evidence, before *Live) gap {
	end := spanOf(e, before).End
	g := gap{Period: Period{times.Latest(e.Observed.Since, end.Add(-longestLead)), end}}
	if before != nil {
		g.Start, g.lastChange = times.Latest(g.Start, before.Time), before.Changed
	}
	return g
}

// spanOf returns the time in which the change that an observation shows is dated.
func spanOf(e Evidence, before *Live) Period {
	switch {
	case e.Observed.Recheck && before != nil:
		return Period{cmp.Or(before.Time, e.At), e.Arrived}
	case e.Observed.Source == FromRead:
		return Period{e.date(), e.Arrived}
	}
	return Period{e.At, e.At}
}

// systemKeysWritten returns the system keys in a view of the tool's write.
func (o *Observed) systemKeysWritten(isSystemKey func(key string) bool) (keys []string) {
	if o.Author != StacksTool {
		return nil
	}
	for _, labels := range o.Maps {
		keys = union(keys, slices.DeleteFunc(slices.Collect(maps.Keys(labels)), func(key string) bool { return !isSystemKey(key) }))
	}
	return keys
}
