package ownership

import (
	"cmp"
	"slices"
	"time"
)

// Evidence is the circumstances in which a stack's state or plan is read.
type Evidence struct {
	Stack string
	Tool  Tool
	Now   time.Time
	// Plan is false for a state. Complete is true for a plan that covers the whole stack.
	Plan, Complete bool
	// Written is when the state was written, if its backend says.
	Written time.Time
	// First is true for the stack's first state, which is judged against whatever has been observed.
	First bool
	// Applied is true for the state of a full, successful apply, which is intent.
	Applied bool
	// Ignores is what the stack's code was last read to ignore.
	Ignores Ignores
	// Drift lists the values already known to be wrong, or accepted in spite of the code.
	Drift []Drift
}

// Drift is a live value that the code did not ask for.
type Drift struct {
	Ref
	Actual Slot
}

// reading applies one declared map to the claim on it.
type reading struct {
	Evidence
	record *Record
	m      *Map
	// fresh is true when the claim has no earlier state, and so nothing that an apply replaced.
	fresh bool
}

// pair gives each declaration the claim that it continues, or a new one, and returns the stack's
// claims that are left over. Addresses only break ties, so a rename keeps its claim.
func (r *Record) pair(decls []Declaration, stack string) (paired, rest []*Claim) {
	for _, c := range r.Claims {
		if c.Stack == stack {
			rest = append(rest, c)
		}
	}
	paired = make([]*Claim, len(decls))
	for i, d := range decls {
		if at := slices.IndexFunc(rest, func(c *Claim) bool { return c.Address == d.Address }); at >= 0 {
			paired[i] = rest[at]
			rest = slices.Delete(rest, at, at+1)
		}
	}
	for i := range paired {
		if paired[i] == nil && len(rest) > 0 {
			paired[i], rest = rest[0], rest[1:]
		}
	}
	return paired, rest
}

// admit adds a claim for a declaration that continues none.
func (r *Record) admit(d Declaration, ev Evidence) *Claim {
	if r.Name == "" {
		r.Name = d.Name
	}
	if r.AssetType == "" {
		r.AssetType = d.AssetType
	}
	c := &Claim{Stack: ev.Stack, Tool: ev.Tool}
	c.describe(d)
	r.Claims = append(r.Claims, c)
	return c
}

func (c *Claim) describe(d Declaration) {
	if c.Block != d.Block {
		c.FormerBlock = cmp.Or(c.FormerBlock, c.Block)
	}
	c.Address, c.Block = d.Address, d.Block
	c.UID, c.Inline = cmp.Or(d.UID, c.UID), d.Inline
}

// open starts the reading of a declared map, making the claim on it if there is none.
func (r *Record) open(c *Claim, d Declared, ev Evidence) reading {
	r.markSensitive(d.Field, d.Sensitive)
	r.markBodies(d.Field, d.Seen)
	m := c.Map(d.Field)
	if m == nil {
		m = &Map{Field: d.Field, Traits: d.Traits, Unknown: true}
		c.Maps = append(c.Maps, m)
	}
	switch {
	case c.Tool != Pulumi && ev.Ignores != nil:
		m.Ignore = ev.Ignores.Of(c.blockIn(ev.Ignores), d.Field)
	case c.Tool == Pulumi, ev.Plan: // a Terraform state tells nothing of what is ignored
		m.Ignore = d.Ignore
	}
	return reading{Evidence: ev, record: r, m: m}
}

// Ignore replaces what a stack's code is known to ignore.
func (r *Record) Ignore(stack string, ignores Ignores) {
	for _, c := range r.Claims {
		if c.Stack == stack && c.Tool != Pulumi {
			for _, m := range c.Maps {
				m.Ignore = ignores.Of(c.Block, m.Field)
			}
			c.FormerBlock = ""
		}
	}
}

// blockIn returns the claim's block in code that may have been read before a rename.
func (c *Claim) blockIn(ignores Ignores) string {
	if _, ok := ignores[c.Block]; ok || ignores[c.FormerBlock] == nil {
		c.FormerBlock = ""
		return c.Block
	}
	return c.FormerBlock
}

func (rd reading) ref(name string) Ref { return Ref{rd.m.Field, name} }

// sent returns the slot that an entry puts in the cloud.
func (rd reading) sent(name string, e Entry, declared bool) Slot {
	if !declared || e.Unsent {
		return Slot{}
	}
	return rd.record.Redact(rd.ref(name), Holding(e.Value))
}

// repeatsDrift reports whether the slot is a value already known to be wrong.
func (rd reading) repeatsDrift(name string, s Slot) bool {
	return slices.ContainsFunc(rd.Drift, func(d Drift) bool {
		return d.Ref == rd.ref(name) && rd.record.Redact(d.Ref, d.Actual) == s
	})
}

// expect changes a key's expectation.
func (rd reading) expect(name string, want Slot, owner Owner) {
	k := rd.m.edit(name)
	if k.Proposal != nil && k.Proposal.Want == want {
		k.Proposal = nil
	}
	if k.Expected != want {
		if !rd.fresh {
			k.Replaced = append(k.Replaced, Replaced{Slot: k.Expected, At: rd.Now})
			k.Replaced = k.Replaced[max(0, len(k.Replaced)-maxReplaced):]
		}
		k.Expected = want
		rd.await(name, want)
	}
	k.Owner, k.BeforePlan, k.Inherited = owner, nil, false
	if !want.Present {
		k.Owner, k.Restored = "", false
	}
}

// await makes a key wait for the feed when a file is ahead of what the cloud has shown.
func (rd reading) await(name string, want Slot) {
	live, known := rd.record.Live.Slot(rd.ref(name))
	k := rd.m.edit(name)
	k.Await = nil
	if known && live != want {
		k.Await = rd.record.awaiting(rd.Evidence)
	}
}

// awaiting returns nil when what the cloud showed is not behind this evidence.
func (r *Record) awaiting(ev Evidence) *Await {
	if ev.First || !ev.Written.IsZero() && r.Live.Time.After(ev.Written) {
		return nil
	}
	return &Await{Since: ev.Now, Written: ev.Written}
}

// suppressed reports whether a key stands in a Google provider's authoritative map only because
// the provider copies it there. Kubernetes' provider keeps a hidden key only when it is declared.
func suppressed(d Declaration, m Declared, name string) bool {
	return m.Traits.Authoritative && d.Object == nil && m.Traits.Hides(name)
}

// names returns, in order and once each, the keys of both maps.
func names[A, B any](a map[string]A, b map[string]B) []string {
	all := make([]string, 0, len(a)+len(b))
	for name := range a {
		all = append(all, name)
	}
	for name := range b {
		if _, both := a[name]; !both {
			all = append(all, name)
		}
	}
	slices.Sort(all)
	return all
}
