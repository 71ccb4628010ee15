package stacks

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// maxVersions leaves room for the first and the last state of each run.
const maxVersions = 2 * maxRuns

// StateVersion identifies one of a stack's states.
type StateVersion struct {
	// Time is when it was written, or if it is Undated when it was synced.
	Time    time.Time `json:"time,omitzero"`
	Undated bool      `json:"undated,omitzero"`
	// Serial is zero if the state has none, or has not been read.
	Serial int64 `json:"serial,omitzero"`
	// Generation is set for a state from a source.
	Generation int64 `json:"generation,omitzero"`
	// IsWhole means that it has been read, and has no operation that was under way.
	IsWhole bool `json:"whole,omitzero"`
}

func (v StateVersion) follows(earlier StateVersion) bool {
	return earlier.Serial != 0 && v.Serial == earlier.Serial+1
}

func (v StateVersion) skips(earlier StateVersion) bool {
	return earlier.Serial != 0 && v.Serial > earlier.Serial+1
}

func (v StateVersion) repeats(earlier StateVersion) bool {
	return earlier.Serial != 0 && v.Serial == earlier.Serial
}

func versionOf(state statefile.Object) StateVersion {
	return StateVersion{Time: state.Created.UTC(), Generation: state.Generation}
}

func (st *Stack) indexOfGeneration(generation int64) int {
	return slices.IndexFunc(st.Versions, func(v StateVersion) bool { return generation != 0 && v.Generation == generation })
}

// BeginState notes a state that is about to be read.
func (st *Stack) BeginState(state StateVersion) {
	switch i := st.indexOfGeneration(state.Generation); {
	case i >= 0:
		st.Versions[i].Serial = state.Serial
	case state.Generation != 0 || !state.repeats(st.LastState):
		st.appendVersion(state)
	}
	if state.Generation != 0 { // If it was first synced from a file, it now has its true date.
		st.Versions = slices.DeleteFunc(st.Versions, func(v StateVersion) bool { return v.Generation == 0 && state.repeats(v) })
	}
	st.inferSerials()
}

// AddOverwrittenState keeps a state that a notification has told of, and that was gone before it was seen.
func (st *Stack) AddOverwrittenState(state statefile.Object) {
	later := slices.IndexFunc(st.Versions, func(v StateVersion) bool { return v.Time.After(state.Created) })
	isBetweenTwo := later > 0
	if isBetweenTwo && st.indexOfGeneration(state.Generation) < 0 {
		st.Versions = slices.Insert(st.Versions, later, versionOf(state))
		st.inferSerials()
		st.trimVersions()
	}
}

func (st *Stack) appendVersion(state StateVersion) {
	if st.indexOfGeneration(state.Generation) < 0 {
		st.Versions = append(st.Versions, state)
		st.trimVersions()
	}
}

// inferSerials numbers the unread states between two that were read, if none is missing among them.
func (st *Stack) inferSerials() {
	earlier := -1
	for i, v := range st.Versions {
		if v.Serial == 0 {
			continue
		}
		if earlier >= 0 && v.Serial-st.Versions[earlier].Serial == int64(i-earlier) {
			for unread := earlier + 1; unread < i; unread++ {
				st.Versions[unread].Serial = st.Versions[unread-1].Serial + 1
			}
		}
		earlier = i
	}
}

// trimVersions makes room. One run can write hundreds of states, of which only the first and the last
// matter, so the others go before the oldest does.
func (st *Stack) trimVersions() {
	if len(st.Versions) <= maxVersions {
		return
	}
	runs := slices.Concat(st.Past, st.Locks)
	for i := 1; i < len(st.Versions)-1; i++ {
		before, after := st.Versions[i-1].Time, st.Versions[i+1].Time
		coversBoth := func(run TrackedRun) bool { return !before.Before(run.Start) && !after.After(cmp.Or(run.End, after)) }
		if slices.ContainsFunc(runs, coversBoth) {
			st.Versions = slices.Delete(st.Versions, i, i+1)
			return
		}
	}
	st.Versions = st.Versions[1:]
	st.RunsKnownSince = times.Latest(st.RunsKnownSince, st.Versions[0].Time)
}

// FinishState notes that a state has been read to its end.
func (st *Stack) FinishState(state StateVersion, isWhole bool, now time.Time) {
	if state.Generation == 0 && state.repeats(st.LastState) {
		return
	}
	if state.Undated { // Its records date it as each is written, so it counts from when the last was.
		state.Time = now
	}
	isSame := func(v StateVersion) bool {
		return v.Generation == state.Generation && (v.Generation != 0 || v.repeats(state))
	}
	for i, v := range st.Versions {
		if isSame(v) {
			st.Versions[i].Time, st.Versions[i].IsWhole = state.Time, isWhole
		}
	}
	st.LastState = state
	for _, runs := range [][]TrackedRun{st.Past, st.Locks} {
		for i, run := range runs {
			runs[i].StartWasRead = run.StartWasRead || run.beganFrom(state)
		}
	}
}
