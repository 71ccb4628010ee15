package ownership

import (
	"maps"
	"slices"
)

// Declare takes in what a stack's state says of the resource. No declarations mean that the state
// no longer has it, which releases the stack's claims and no other's.
//
// A state is not intent, since a refresh copies drift into it. Only what changed since the stack's
// previous state is news, and news that repeats a known drift changes no expectation.
func (r *Record) Declare(decls []Declaration, ev Evidence) {
	paired, rest := r.pair(decls, ev.Stack)
	for _, c := range rest {
		r.keepHandovers(c, ev)
	}
	r.Claims = slices.DeleteFunc(r.Claims, func(c *Claim) bool { return !c.Planned && slices.Contains(rest, c) })
	for i, d := range decls {
		c, fresh := paired[i], paired[i] == nil
		if fresh && d.IsEmptyInline() {
			continue
		} else if fresh {
			c = r.admit(d, ev)
		}
		if (fresh || c.Planned) && r.Live != nil && r.Live.Deleted {
			c.Await = r.awaiting(ev)
		}
		c.describe(d)
		c.Planned, c.Imported = false, d.Imported
		if ev.Tool == OpenTofu || ev.Tool == Pulumi || c.Tool == Pulumi {
			c.Tool = ev.Tool // a file that looks like Terraform's does not unsay OpenTofu
		}
		c.Maps = slices.DeleteFunc(c.Maps, func(m *Map) bool { // those of a repeated block that is gone
			return !slices.ContainsFunc(d.Maps, func(declared Declared) bool { return declared.Field == m.Field })
		})
		for _, declared := range d.Maps {
			newMap := c.Map(declared.Field) == nil
			rd := r.open(c, declared, ev)
			rd.fresh = newMap
			rd.state(d, declared)
			if fresh && !ev.Applied {
				rd.inherit()
			}
		}
	}
	slices.SortStableFunc(r.Claims, compareClaims)
	if len(r.Handovers) > 0 {
		r.applyHandovers(ev)
	}
}

func (rd reading) state(decl Declaration, d Declared) {
	m := rd.m
	m.Traits = d.Traits
	if !d.Unknown {
		enforcesNothing := d.Traits.OnlyIfSet && !m.Unknown && !m.ownsAny()
		for _, name := range names(m.Keys, d.Keys) {
			entry, declared := d.Keys[name]
			switch expected := m.Key(name).Expected.Present; {
			case entry.Unknown && !expected:
				k := m.edit(name)
				k.Opaque, k.Owner = true, entry.Owner
			case !entry.Unknown && (expected || !suppressed(decl, d, name)):
				rd.stateKey(name, entry, declared, d, enforcesNothing)
			}
		}
		m.Unknown = false
	}
	rd.see(d)
	m.tidy()
}

// stateKey applies one key of a state. enforcesNothing means that the map has been enforcing nothing.
func (rd reading) stateKey(name string, entry Entry, declared bool, d Declared, enforcesNothing bool) {
	k := rd.m.edit(name)
	was := *k
	// With the live map encrypted, only the open removal shows that this "" is a refresh's.
	if declared && entry.Value == "" && d.Seen == nil && !d.Traits.Authoritative && !rd.Applied {
		entry.Unsent = entry.Unsent || was.Unsent || was.Expected.Present && rd.repeatsDrift(name, Slot{})
	}
	says := rd.sent(name, entry, declared)
	k.State, k.Unsent, k.Opaque = says, entry.Unsent, false

	news := says != was.State
	proposed := was.Proposal != nil && was.Proposal.Want == says
	// A refresh never adds a key to an additive map, so a new one there is the code's.
	newlyOwned := !d.Traits.Authoritative && says.Present && !was.Expected.Present && !was.Unsent
	// A refresh leaves a removed key behind as "". Only an apply takes that away too.
	dropped := was.Unsent && !declared && len(d.Seen) > 0

	var intent bool
	switch {
	case was.BeforePlan != nil && !news && !rd.Applied:
		// The same state again says nothing of whether the plan was applied.
	case says == was.Expected, dropped:
		intent = true
	case rd.Applied:
		// A map that enforces nothing mirrors the cloud even after an apply.
		intent = !enforcesNothing || news && !rd.repeatsDrift(name, says)
	case entry.Unsent:
		intent = false // removed outside, or declared empty and never sent: neither is a release
	case news:
		intent = proposed || newlyOwned || !rd.repeatsDrift(name, says)
	}
	if intent {
		rd.expect(name, says, entry.Owner)
	}
}

// see records the live map as the state has it.
func (rd reading) see(d Declared) {
	m := rd.m
	seen := rd.record.redactLabels(m.Field, d.Seen)
	if seen == nil {
		// The live map is encrypted. If it changed, the tool has looked again and saw what we see.
		if live := rd.record.Live; live != nil && m.SeenMark != "" && d.SeenMark != m.SeenMark {
			m.Seen = maps.Clone(live.Maps[m.Field])
		}
		m.SeenMark = d.SeenMark
		return
	}
	if !m.Enforces() {
		for _, name := range names(m.Seen, seen) {
			if !m.Key(name).Expected.Present && m.Seen.Slot(name) != seen.Slot(name) {
				rd.await(name, seen.Slot(name))
			}
		}
	}
	m.Seen, m.SeenMark = seen, d.SeenMark
}
