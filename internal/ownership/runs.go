package ownership

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// holdSkew is how much earlier a hold counts from, since it is dated by its runner's clock.
const holdSkew = 30 * time.Second

// Period is a span of time, with both its ends.
type Period struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Covers reports whether t is within the period.
func (p Period) Covers(t time.Time) bool { return !t.Before(p.Start) && !t.After(p.End) }

func (p Period) overlaps(other Period) bool {
	return !p.End.Before(other.Start) && !p.Start.After(other.End)
}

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
	// StaleRun is a lock that was left behind. It explains a provider's calls, and no other change.
	StaleRun RunKind = "stale"
)

// Run is a span in which a stack's tool may have acted: a lock, a hold, or a run in a source's history.
type Run struct {
	ID    string    `json:"id"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Kind  RunKind   `json:"kind,omitzero"`
	Hold  bool      `json:"hold,omitzero"`
	// Finished means that it has ended, and all that it did is in states that were read.
	Finished bool `json:"finished,omitzero"`
	// StateWritten is when a lock's last state was written. A provider's call after it shows that the run was cut short.
	StateWritten time.Time `json:"-"`
}

// Covers reports whether t is within the run.
func (run Run) Covers(t time.Time) bool { return Period{run.Start, run.End}.Covers(t) }

// inCloudTime returns when the run may have acted, by the cloud's clock.
func (run Run) inCloudTime() Period {
	if run.Hold {
		return Period{run.Start.Add(-holdSkew), run.End}
	}
	return Period{run.Start, run.End}
}

func (run Run) wentOnAfterState(call time.Time) bool {
	return !run.StateWritten.IsZero() && Period{run.StateWritten, run.End}.Covers(call)
}

// Runs is what is known of one stack's runs.
type Runs struct {
	List []Run // an open one ends when it would expire
	// KnownSince is the end of the newest run that is no longer listed.
	KnownSince time.Time
	// AreUnseen means that the stack shows neither locks nor holds.
	AreUnseen bool
	// Appliers lists the principals of its earlier applies.
	Appliers []string
}

// during returns the runs that may have changed the cloud within any of some spans.
func (rs Runs) during(spans ...Period) (runs []Run) {
	for _, run := range rs.List {
		mayApply := run.Kind == UnknownRun || run.Kind == ImpliedRun
		if mayApply && slices.ContainsFunc(spans, run.inCloudTime().overlaps) {
			runs = append(runs, run)
		}
	}
	return runs
}

// mayHaveCalled reports whether a provider's call is dated inside a run that was seen, and may apply.
func (rs Runs) mayHaveCalled(at time.Time) bool {
	return slices.ContainsFunc(rs.List, func(run Run) bool {
		mayApply := run.Kind == UnknownRun || run.Kind == StaleRun
		return mayApply && run.inCloudTime().Covers(at)
	})
}

// hasFinishedAfter reports whether a call is dated in runs that went on to write their state, and have finished.
func (rs Runs) hasFinishedAfter(call time.Time) bool {
	runs := rs.during(Period{call, call})
	wasCutShort := slices.ContainsFunc(runs, func(run Run) bool { return run.wentOnAfterState(call) })
	return !finished(runs).End.IsZero() && !wasCutShort
}

// mayBeAppliedBy reports whether a principal is one of the stack's appliers, or none is known.
func (rs Runs) mayBeAppliedBy(principal string) bool {
	return len(rs.Appliers) == 0 || slices.Contains(rs.Appliers, principal)
}

// HadStaleLock reports whether a time is under a lock that was then left behind.
func (rs Runs) HadStaleLock(at time.Time) bool {
	return slices.ContainsFunc(rs.List, func(run Run) bool { return run.Kind == StaleRun && run.Covers(at) })
}

// finished returns the time that some runs took, if all have finished.
func finished(runs []Run) (all Period) {
	for _, run := range runs {
		if !run.Finished {
			return Period{}
		}
		all = Period{times.Earliest(all.Start, run.inCloudTime().Start), times.Latest(all.End, run.End)}
	}
	return all
}

// startOf returns when the run that wrote a state began, or zero if it was not seen.
func (rs Runs) startOf(written time.Time) (start time.Time) {
	for _, run := range rs.List {
		wasSeen := run.Kind == UnknownRun || run.Kind == RefreshRun
		if wasSeen && run.Covers(written) {
			start = times.Earliest(start, run.Start)
		}
	}
	return start
}
