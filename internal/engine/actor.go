package engine

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

const (
	// callLifetime is how long an audit entry waits for its change.
	callLifetime = 24 * time.Hour
	maxCalls     = 32
	// A call may be stamped this long before the change that it made, or more for the slow types.
	callLead = 5 * time.Minute
)

func expiredAt(now time.Time) func(ownership.Call) bool {
	return func(c ownership.Call) bool { return !now.Before(c.Heard.Add(callLifetime)) }
}

// Attribute takes in an audit entry, and returns the announced findings whose actor it changed.
// It opens and closes nothing.
func (r *Record) Attribute(call ownership.Call, now time.Time) []Finding {
	call.Resource, call.Heard = "", now
	sameOperation := func(c ownership.Call) bool { return call.Operation != "" && c.Operation == call.Operation }
	repeated := func(c ownership.Call) bool {
		return c.Time.Equal(call.Time) && c.Actor == call.Actor && c.Failed == call.Failed
	}
	if slices.ContainsFunc(r.Calls, repeated) {
		return nil
	}
	r.Calls = append(r.Calls, call)
	if slices.ContainsFunc(r.Calls, func(c ownership.Call) bool { return c.Failed && sameOperation(c) }) {
		for i, c := range r.Calls {
			r.Calls[i].Failed = c.Failed || sameOperation(c)
		}
	}
	slices.SortStableFunc(r.Calls, func(a, b ownership.Call) int { return a.Time.Compare(b.Time) })
	r.Calls = r.Calls[max(0, len(r.Calls)-maxCalls):]

	var changed []Finding
	for _, findings := range [][]Finding{r.Findings, r.Pending} {
		for i := range findings {
			f := &findings[i]
			// A failure may withdraw a call of any time; a success concerns only the change it could have made.
			concerned := r.couldCause(call, *f) || call.Failed && r.withdraws(call, *f)
			if actors := r.suspects(*f); concerned && !slices.Equal(actors, f.Actors) {
				f.Actors = actors
				if f.EverNotified {
					changed = append(changed, *f)
				}
			}
		}
	}
	return changed
}

// withdraws reports whether a failure ends an operation that could have made the finding's change.
func (r *Record) withdraws(failure ownership.Call, f Finding) bool {
	return slices.ContainsFunc(r.Calls, func(c ownership.Call) bool { return c.Operation == failure.Operation && r.couldCause(c, f) })
}

func (r *Record) couldCause(c ownership.Call, f Finding) bool {
	lead := callLead
	if t, ok := catalog.Asset(r.AssetType); ok {
		lead = max(lead, t.SyncDelay)
	}
	// A read does not say when the change was made, so any call since the observation before may have made it.
	if source, previous, _ := r.SourceOf(f.ValueSetAt); source == ownership.FromRead {
		lead = max(lead, min(callLifetime, f.ValueSetAt.Sub(previous)))
	}
	nearTheChange := !c.Time.Before(f.ValueSetAt.Add(-lead)) && !c.Time.After(f.ValueSetAt.Add(ownership.CallLag))
	beganWithAChange := f.ValueSetAt.After(f.NotBefore)
	return beganWithAChange && nearTheChange && c.Time.After(f.PreviousChange)
}

// suspects returns, once each, the actors whose calls could have made a finding's change.
func (r *Record) suspects(f Finding) []ownership.Actor {
	var actors []ownership.Actor
	for _, c := range r.Calls {
		if !c.Failed && c.Actor.Principal != "" && r.couldCause(c, f) && !slices.Contains(actors, c.Actor) {
			actors = append(actors, c.Actor)
		}
	}
	return actors
}
