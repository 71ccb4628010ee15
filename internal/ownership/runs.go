package ownership

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// holdSkew is how much earlier a hold counts from, since it is dated by its runner's clock.
const holdSkew = 30 * time.Second

// RunKind is what is known of a run.
type RunKind string

// The kinds of run.
const (
	// UnknownRun may have done anything.
	UnknownRun RunKind = ""
	// RefreshRun has changed nothing in the cloud.
	RefreshRun RunKind = "refresh"
	// ImpliedRun was not seen. It stands for whatever wrote a state, and lasts from the state before.
	ImpliedRun RunKind = "implied"
)

// Run is a span in which a stack's tool may have acted: a lock, a hold, or a run in a source's history.
type Run struct {
	ID    string    `json:"id"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Kind  RunKind   `json:"kind,omitzero"`
	Hold  bool      `json:"hold,omitzero"`
}

// Covers reports whether t is within the run.
func (run Run) Covers(t time.Time) bool { return !t.Before(run.Start) && !t.After(run.End) }

// Runs is what is known of one stack's runs.
type Runs struct {
	List []Run // an open one ends when it would expire
	// KnownSince is the end of the newest run that is no longer listed.
	KnownSince time.Time
}

// mayHaveChanged reports whether a run may have changed the cloud between two times.
func (rs Runs) mayHaveChanged(from, to time.Time) bool {
	return slices.ContainsFunc(rs.List, func(run Run) bool {
		if run.Hold {
			run.Start = run.Start.Add(-holdSkew)
		}
		return run.Kind != RefreshRun && !to.Before(run.Start) && !from.After(run.End)
	})
}

// startOf returns when the run that wrote a state began, or zero if it was not seen.
func (rs Runs) startOf(written time.Time) (start time.Time) {
	for _, run := range rs.List {
		wroteIt := run.Kind != ImpliedRun && run.Covers(written)
		if wroteIt && (start.IsZero() || run.Start.Before(start)) {
			start = run.Start
		}
	}
	return start
}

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

// allRuns returns the runs of all the stacks that are involved.
func (r *Ledger) allRuns(runsOf func(stack string) Runs) (all Runs) {
	for _, stack := range r.StacksInvolved() {
		runs := runsOf(stack)
		all.List, all.KnownSince = append(all.List, runs.List...), times.Latest(all.KnownSince, runs.KnownSince)
	}
	return all
}

// PlaceInRuns notes, for each piece of evidence, the run that it is dated in. Runs can be learned
// late too, so it is called before every judgement.
func (r *Ledger) PlaceInRuns(runsOf func(stack string) Runs) {
	all, changed := r.allRuns(runsOf), false
	var previous time.Time
	for _, e := range r.Log {
		switch o, f := e.Observed, e.File; {
		case o != nil && !o.Undated:
			inRun := all.mayHaveChanged(spanOf(e, previous))
			if e.At.Before(all.KnownSince) {
				inRun = inRun || o.InRun || e.IsNew // its run may be one that is no longer listed
			}
			o.InRun, changed = inRun, changed || o.InRun != inRun
			if e.isBelieved() {
				previous = e.At
			}
		case f != nil && f.Written.After(runsOf(f.Stack).KnownSince):
			start := runsOf(f.Stack).startOf(f.Written)
			f.RunStart, changed = start, changed || !f.RunStart.Equal(start)
		}
	}
	if changed {
		r.Fold()
	}
}
