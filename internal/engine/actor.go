package engine

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

const (
	// A call may be stamped callLead before the change that it made, or more for the slow types.
	callLead = 5 * time.Minute
	// readLead is the same for a change that only a live read has shown.
	readLead = 24 * time.Hour
)

// Attribute takes in an audit entry, and returns the announced findings whose actor it changed. What
// else follows from it is left to the next Judge.
func (r *Record) Attribute(call ownership.Call, now time.Time) []Finding {
	before := &Record{Ledger: r.Ledger}
	before.Calls = slices.Clone(r.Calls)
	if !r.AddCall(call, now) {
		return nil
	}
	var changed []Finding
	for _, findings := range [][]Finding{r.Findings, r.Pending} {
		for i := range findings {
			f := &findings[i]
			actors := r.suspects(*f)
			// An operation's last entry can clear it: it failed, or was over before the change.
			concerned := r.couldCause(call, *f) || !slices.Equal(actors, before.suspects(*f))
			if concerned && !slices.Equal(actors, f.Actors) {
				f.Actors = actors
				if f.EverNotified {
					changed = append(changed, *f)
				}
			}
		}
	}
	return changed
}

func (r *Record) couldCause(c ownership.Call, f Finding) bool {
	lead := callLead
	if t, ok := catalog.Asset(r.AssetType); ok {
		lead = max(lead, t.SyncDelay)
	}
	// A read does not say when the change was made, so any call since the observation before may have made it.
	if source, previous, _ := r.SourceOf(f.ValueSetAt); source == ownership.FromRead {
		lead = max(lead, min(readLead, f.ValueSetAt.Sub(previous)))
	}
	span := r.SpanOf(c)
	nearTheChange := !span.End.Before(f.ValueSetAt.Add(-lead)) && !span.Start.After(f.ValueSetAt.Add(ownership.CallLag))
	beganWithAChange := f.ValueSetAt.After(f.NotBefore)
	return beganWithAChange && nearTheChange && span.Start.After(f.PreviousChange)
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

// NewAppliers returns, by stack, the principals that a record's calls show to have applied it, and that
// its activity does not list yet.
func NewAppliers(r *Record, c Conditions) map[string][]string {
	if len(r.Calls) == 0 {
		return nil
	}
	judge{record: r, conditions: c}.trace()
	byStack := map[string][]string{}
	for _, stack := range r.Stacks() {
		if principals := r.NewAppliers(stack, c.runsOf(stack)); len(principals) > 0 {
			byStack[stack] = principals
		}
	}
	return byStack
}
