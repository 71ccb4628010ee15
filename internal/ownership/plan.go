package ownership

import (
	"slices"
	"time"
)

// planLifetime is how long a plan may go unapplied before it is taken to be abandoned.
const planLifetime = 7 * 24 * time.Hour

// Proposal is a change that only a plan has made. It is accepted beside what was applied, so that
// neither applying the plan nor abandoning it raises anything.
type Proposal struct {
	Want  Slot  `json:"want,omitzero"`
	Owner Owner `json:"owner,omitzero"`
	// Beside is what the cloud showed for a key that the plan newly declares.
	Beside []Slot `json:"beside,omitempty"`
}

// Propose takes in what a stack's plan says of the resource. It replaces the stack's earlier
// proposals, so no declarations withdraw them.
//
// A plan is intent: where it differs from the state, it settles what the code says.
func (r *Record) Propose(decls []Declaration, ev Evidence) {
	ev.Plan = true
	if len(decls) == 0 || slices.ContainsFunc(decls, proposes) {
		r.withdraw(func(c *Claim) bool { return c.Stack == ev.Stack })
	}
	paired, _ := r.pair(decls, ev.Stack)
	for i, d := range decls {
		c := paired[i]
		if c == nil && d.IsEmptyInline() {
			continue
		} else if c == nil {
			c = r.claimFromPlan(d, ev)
		}
		if d.Action == Delete {
			c.Leaving = true
		}
		for _, declared := range d.Maps {
			if rd := r.open(c, declared, ev); !rd.predates(d.Stored) {
				rd.plan(d, declared)
			}
		}
		if c.Planned || c.Leaving || slices.ContainsFunc(c.Maps, (*Map).hasProposal) {
			c.PlanExpires = ev.Now.Add(planLifetime)
		}
	}
	slices.SortStableFunc(r.Claims, compareClaims)
}

// proposes is false for a refresh-only plan, which says nothing about the code.
func proposes(d Declaration) bool { return d.Action != Keep || len(d.Maps) > 0 }

// claimFromPlan starts a claim from the state that the plan was made against.
func (r *Record) claimFromPlan(d Declaration, ev Evidence) *Claim {
	c := r.admit(d, ev)
	c.Planned = d.Action == Import || len(d.Stored) == 0
	ev.First, ev.Applied = true, false
	for _, stored := range d.Stored {
		rd := r.open(c, stored, ev)
		rd.fresh = true
		rd.state(d, stored)
	}
	return c
}

// predates reports whether a plan was made against a state that the stack has since replaced.
func (rd reading) predates(stored []Declared) bool {
	for _, d := range stored {
		for name, entry := range d.Keys {
			k, was := rd.m.Key(name), rd.sent(name, entry, true)
			replaced := slices.ContainsFunc(k.Replaced, func(old Replaced) bool { return old.Slot == was })
			if d.Field == rd.m.Field && replaced && was != k.State {
				return true
			}
		}
	}
	return false
}

func (rd reading) plan(decl Declaration, d Declared) {
	if d.Unknown {
		return
	}
	m := rd.m
	before := rd.record.redactLabels(m.Field, d.Seen)
	enforcesNothing := d.Traits.OnlyIfSet && !m.ownsAny()
	for _, name := range names(m.Keys, d.Keys) {
		entry, declared := d.Keys[name]
		k := m.Key(name)
		want, saw := rd.sent(name, entry, declared), before.Slot(name)
		leftAlone := before != nil && want == saw
		live, liveKnown := rd.record.Live.Slot(rd.ref(name))

		switch {
		case entry.Unknown, entry.Unsent && saw.Present:
			// The plan does not say, or it leaves in place whatever the cloud has.
		case k.BeforePlan != nil && want == k.BeforePlan.Want && (declared || before != nil):
			m.edit(name).reinstate()
		case want == k.Expected:
			key := m.edit(name)
			if key.Inherited = false; before != nil && !leftAlone {
				key.Restored, key.BeforePlan = key.Restored || want.Present && !saw.Present, nil
			}
		case !declared && before == nil && rd.Tool == Pulumi && k.Owner != User:
			// A preview shows the resource's inputs, and provider defaults are not among them.
		case leftAlone && !k.Expected.Present && (enforcesNothing || suppressed(decl, d, name)):
			// The provider only mirrors this key.
		case leftAlone && (!liveKnown || live == saw):
			// It saw the drifted value and lets it be: the code ignores or has adopted it.
			rd.adopt(name, want, entry.Owner)
		case !declared && !d.Traits.Authoritative && !k.State.Present:
			// The tool never owned it, so it will not remove it either.
			rd.expect(name, Slot{}, "")
		default:
			p := &Proposal{Want: want, Owner: entry.Owner}
			if !k.Expected.Present {
				p.Beside = []Slot{saw}
				if liveKnown && live != saw {
					p.Beside = append(p.Beside, live)
				}
			}
			m.edit(name).Proposal = p
		}
	}
	m.tidy()
}

// adopt expects a live value that a plan has left alone.
func (rd reading) adopt(name string, want Slot, owner Owner) {
	was := rd.m.Key(name)
	beforePlan := was.BeforePlan
	// A key that is new to an additive map, as after an import, displaces nothing.
	if beforePlan == nil && (was.Expected.Present || rd.m.Enforces()) {
		beforePlan = &Expectation{was.Expected, was.Owner}
	}
	rd.expect(name, want, owner)
	rd.m.edit(name).BeforePlan = beforePlan
}

// reinstate undoes an adoption.
func (k *Key) reinstate() {
	k.Expected, k.Owner, k.BeforePlan, k.Await = k.BeforePlan.Want, k.BeforePlan.Owner, nil, nil
}

func (m *Map) hasProposal() bool {
	for _, k := range m.Keys {
		if k.Proposal != nil {
			return true
		}
	}
	return false
}

// withdraw drops what plans have proposed for the chosen claims.
func (r *Record) withdraw(chosen func(*Claim) bool) {
	r.Claims = slices.DeleteFunc(r.Claims, func(c *Claim) bool {
		if !chosen(c) {
			return false
		}
		// A planned deletion that the cloud has seen was applied, even if no state has said so.
		over := c.Planned || c.Leaving && r.Live != nil && r.Live.Deleted
		c.Leaving, c.PlanExpires = false, time.Time{}
		for _, m := range c.Maps {
			for _, k := range m.Keys {
				k.Proposal = nil
			}
			m.tidy()
		}
		return over
	})
}
