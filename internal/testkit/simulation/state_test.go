package simulation

import (
	"slices"
	"time"
)

// state is one state that a run wrote.
type state struct {
	file string
	// owned and seen are each resource's labels and effective_labels.
	owned, seen map[string]labels
	// heard is when its notification was acknowledged, or it was synced.
	at, heard, overwritten time.Time
}

func (st *state) valueOf(s subject) string { return st.owned[s.resource].valueOf(s.key) }

func (st *state) wasRead() bool { return st.heard.Before(st.overwritten) }

// stateTakesIn reports whether one of the run's states has a value.
func (r *run) stateTakesIn(s subject, value string) bool {
	return slices.ContainsFunc(r.states, func(st *state) bool { return st.valueOf(s) == value })
}

// touches reports whether the run deleted a key's resource, or one of its states changed the key.
func (r *run) touches(s subject) bool {
	return slices.Contains(r.replaced, s.resource) ||
		slices.ContainsFunc(r.states, func(st *state) bool { return st.valueOf(s) != r.start.valueOf(s) })
}

func (w *world) writeState() {
	w.log("write the state")
	st := &state{file: w.stateFile(), owned: map[string]labels{}, seen: map[string]labels{}, at: w.now, heard: never, overwritten: never}
	for _, r := range w.resources {
		st.owned[r.name], st.seen[r.name] = r.owned, r.seen
	}
	w.lastState.overwritten = w.now
	w.lastState, w.run.states = st, append(w.run.states, st)
	if w.backend == inBucket {
		w.bucket.write(st)
	}
}

// loseState ends a run whose last changes are in the cloud, and in no state.
func (w *world) loseState() {
	w.log("lose the state")
	w.run.underWay = false
	for _, r := range w.resources {
		r.owned, r.seen = w.lastState.owned[r.name], w.lastState.seen[r.name]
	}
}
