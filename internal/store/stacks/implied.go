package stacks

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// impliedRuns returns the runs that were not seen, and that the stack's states show must have happened.
// They are worked out anew each time, since states, locks and their true ends can be learned late.
func (st *Stack) impliedRuns(p *policy.Policy) (implied []ownership.Run) {
	seen := st.runs(p)
	for i := 1; i < len(st.Versions); i++ {
		before, state := st.Versions[i-1], st.Versions[i]
		if state.repeats(before) || !state.Time.After(st.RunsKnownSince) {
			continue
		}
		span := ownership.Run{Start: before.Time, End: state.Time, Kind: ownership.ImpliedRun}
		writers := writersOf(state, before, seen)
		beganFromBefore := func(run TrackedRun) bool { return run.Hold || run.Covers(before.Time) || run.beganFrom(before) }
		// Without serials, as with Pulumi, only a source's notifications can show that a state is missing.
		someAreMissing := st.Serial != 0 && !state.follows(before)
		switch {
		case len(writers) == 0:
			span.Finished = state.IsWhole && state.follows(before)
			implied = append(implied, span)
		case someAreMissing && !slices.ContainsFunc(writers, beganFromBefore):
			span.End = writers[0].Start.Add(-time.Nanosecond)
			implied = append(implied, span)
		}
	}
	return implied
}

func (run TrackedRun) beganFrom(state StateVersion) bool {
	return run.BeganFrom != 0 && run.BeganFrom == state.Generation
}

func (run TrackedRun) wrote(state StateVersion) bool {
	return run.Wrote != 0 && run.Wrote == state.Generation
}

// writersOf returns the runs that can have written a state, given the one before it.
func writersOf(state, before StateVersion, runs []TrackedRun) (writers []TrackedRun) {
	for _, run := range runs {
		// A refresh writes one state. A lock that seems to cover more had ended before that was noticed.
		coversAnother := run.Covers(before.Time) || run.beganFrom(before) && state.skips(before)
		hadEnded := run.Kind == ownership.RefreshRun && !run.Hold && run.Wrote == 0 && coversAnother
		// Times that are whole seconds can put one run's state within the next run.
		isOfEarlierRun := run.beganFrom(state)
		if !state.Undated && run.Covers(state.Time) && !hadEnded && !isOfEarlierRun {
			writers = append(writers, run)
		}
	}
	return writers
}
