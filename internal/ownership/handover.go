package ownership

import (
	"slices"
	"time"
)

// handoverLife is how long a move between stacks may take.
const handoverLife = 7 * 24 * time.Hour

// Handover is what a stack expected of a drifted key when it let the resource go. The stack that
// takes the resource over gets the drift with its state, and would otherwise take it for the code's.
type Handover struct {
	Ref
	Expectation
	Actual Slot      `json:"actual,omitzero"`
	Until  time.Time `json:"until"`
}

// keepHandovers keeps the drifted expectations of a claim that is about to end.
func (r *Record) keepHandovers(c *Claim, ev Evidence) {
	for _, d := range ev.Drift {
		m := c.Map(d.Field)
		live, known := r.Live.Slot(d.Ref)
		if c.Planned || m == nil || !known || live != r.Redact(d.Ref, d.Actual) {
			continue
		}
		if k := m.Key(d.Key); k.Expected != live && (k.Expected.Present || m.Enforces()) {
			r.Handovers = slices.DeleteFunc(r.Handovers, func(b Handover) bool { return b.Ref == d.Ref })
			r.Handovers = append(r.Handovers, Handover{d.Ref, Expectation{k.Expected, k.Owner}, live, ev.Now.Add(handoverLife)})
		}
	}
}

// applyHandovers hands each handover to the claims that cannot know better: an import that owns
// nothing yet, and a claim whose state has just brought the drifted value along.
func (r *Record) applyHandovers(ev Evidence) {
	if !slices.ContainsFunc(r.Claims, func(c *Claim) bool { return !c.Planned }) {
		return
	}
	for _, b := range r.Handovers {
		live, known := r.Live.Slot(b.Ref)
		for _, c := range r.Claims {
			m := c.Map(b.Field)
			if m == nil || !known || live != b.Actual || c.Stack == ev.Stack && ev.Applied {
				continue
			}
			k := m.Key(b.Key)
			imported := c.Imported && !c.OwnsAny()
			carried := c.Stack == ev.Stack && k.State == b.Actual && (k.State.Present || k.Unsent || m.Enforces())
			if imported && b.Want.Present || carried {
				key := m.edit(b.Key)
				key.Expected, key.Owner, key.Await, key.Inherited = b.Want, b.Owner, nil, imported
			}
		}
	}
	r.Handovers = nil
}

// inherit handles a resource moved here with its state, drift and all, while the other stack still
// claims it: where the two states agree, the other claim knows better what the code says.
func (rd reading) inherit() {
	sameState := func(a, b *Map) bool {
		return !slices.ContainsFunc(names(a.Keys, b.Keys), func(name string) bool { return a.Key(name).State != b.Key(name).State })
	}
	for _, c := range rd.record.Claims {
		other := c.Map(rd.m.Field)
		if c.Stack == rd.Stack || other == nil || !rd.m.ownsAny() || !sameState(rd.m, other) {
			continue
		}
		for name, theirs := range other.Keys {
			if rd.repeatsDrift(name, theirs.State) {
				k := rd.m.edit(name)
				k.Expected, k.Owner, k.Await = theirs.Expected, theirs.Owner, nil
			}
		}
		rd.m.tidy()
		return
	}
}
