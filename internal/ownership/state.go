package ownership

import (
	"cmp"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// state folds in a state.
//
// A state is not intent, since a refresh copies drift into it. Only what changed since the stack's
// previous state is news, and news that repeats an edit changes no expectation.
func (rd reading) state() {
	s := rd.snapshot
	paired, unlisted := rd.pair()
	if len(paired) > 0 || rd.file.Kind == AppliedState {
		s.Released = without(s.Released, rd.file.Stack)
	}
	for _, c := range unlisted {
		rd.stateLacks(c)
	}
	for i, d := range rd.file.Declarations {
		if paired[i] != nil || !d.IsEmptyInline() {
			rd.stateHas(paired[i], d)
		}
	}
	rd.applyHandovers()
}

func without(stacks []string, stack string) []string {
	stacks = slices.DeleteFunc(slices.Clone(stacks), func(s string) bool { return s == stack })
	if len(stacks) == 0 {
		return nil
	}
	return stacks
}

// stateLacks decides between the two reasons for which a state drops a resource: the code has let it
// go, or a refresh has found it deleted.
func (rd reading) stateLacks(c *Claim) {
	s, kind := rd.snapshot, rd.file.Kind
	switch {
	case c.Planned:
	case kind == AppliedState, c.Leaving, c.Inline:
		rd.release(c)
	case c.Dropped:
		c.Unadopted = c.Unadopted && kind == RefreshedState
	case kind == RefreshedState:
		c.Dropped, c.Unadopted = true, true
		rd.observe(Existence, label.Slot{}, nil)
	case rd.repeatsEdit(Existence, label.Slot{}):
		c.Dropped = true
	default:
		rd.noteIfUnsure(Existence, label.Slot{})
		s.Released = union(s.Released, []string{c.Stack})
		rd.release(c)
	}
}

func (rd reading) release(c *Claim) {
	rd.keepHandovers(c)
	rd.snapshot.Claims = slices.DeleteFunc(rd.snapshot.Claims, func(other *Claim) bool { return other == c })
}

// stateHas reads a declaration into the claim that it continues, or into a new one if c is nil.
func (rd reading) stateHas(c *Claim, d Declaration) {
	s, f, isNew := rd.snapshot, rd.file, c == nil
	if isNew {
		c = rd.newClaim(d)
	}
	created := isNew || c.Planned || c.Dropped
	if created && s.Live.isDeleted() {
		if exists := (label.Slot{Present: true}); s.Mismatches.Of(Existence).OnlyInState {
			rd.observe(Existence, exists, nil)
		} else {
			rd.awaitFeed(Existence, exists)
		}
	}
	c.describe(d)
	c.Workspace, c.Unadopted = cmp.Or(f.Workspace, c.Workspace), false
	c.Planned, c.Dropped, c.Imported, c.Basis = false, false, d.Imported, c.Basis.confirmedBy(rd.basis())
	// OpenTofu's files may look like Terraform's, so such a file does not change the tool back.
	if f.Tool != Terraform || c.Tool == Pulumi {
		c.Tool = f.Tool
	}
	c.Maps = slices.DeleteFunc(c.Maps, func(m *Map) bool { // those of a repeated block that is gone
		return !slices.ContainsFunc(d.Maps, func(declared Declared) bool { return declared.Field == m.Field })
	})
	for _, declared := range d.Maps {
		mr := rd.open(c, d, declared)
		mr.stateMap()
		if isNew && f.Kind != AppliedState {
			mr.inherit()
		}
	}
}

func (rd mapReading) stateMap() {
	m, d := rd.m, rd.declared
	m.Traits = d.Traits
	if !d.Unknown {
		mirrored := !m.Unknown && m.onlyMirrors()
		for _, name := range names(m.Keys, d.Keys) {
			entry, owned := d.Keys[name], m.Key(name).Expected.Present
			switch {
			case entry.Unknown && !owned:
				k := m.edit(name)
				k.Opaque, k.Owner = true, entry.Owner
			case entry.Unknown:
			case owned, !rd.isMirrored(name):
				rd.stateKey(name, mirrored)
			}
		}
		m.Unknown = false
	}
	rd.stateSaw()
	m.tidy()
}

// stateKey decides whether what a state says of one key is the code's word. mirrored means that the
// map has so far only copied the cloud.
func (rd mapReading) stateKey(name string, mirrored bool) {
	k, ref, kind := rd.m.edit(name), rd.ref(name), rd.file.Kind
	was := *k
	entry, declared := rd.declared.Keys[name]
	says := rd.declared.sent(name)
	if rd.hidesRemoval(name, was) {
		entry.Unsent, says = true, label.Slot{}
	}
	k.State, k.Unsent, k.Opaque, k.Unadopted = says, entry.Unsent, false, false

	isNews := says != was.State
	firstSeen := rd.m.Unknown || was.Opaque
	confirmsPlan := was.Proposal != nil && was.Proposal.Want == says
	// A refresh never adds a key to an additive map, so a new one there is the code's.
	newlyOwned := !rd.m.Traits.Authoritative && says.Present && !was.Expected.Present && !was.Unsent
	// A refresh leaves a removed key behind as "". Only an apply takes that away too.
	noLongerOwned := was.Unsent && !declared && len(rd.declared.Seen) > 0

	var isIntent bool
	switch {
	case kind == AppliedState && mirrored: // even an apply only copies such a map
		isIntent = says == was.Expected || noLongerOwned || isNews && !rd.repeatsEdit(ref, says)
	case kind == AppliedState && rd.copiesEditSincePlan(ref, says):
	case kind == AppliedState:
		intended := rd.intended(name, Expectation{says, entry.Owner})
		rd.expect(name, intended.Want, intended.Owner)
	case kind == RefreshedState && !firstSeen:
		if isNews && rd.declared.Seen == nil {
			rd.refreshCopied(ref, says)
		}
	case was.BeforePlan != nil && !isNews: // the same state again says nothing of whether the plan was applied
	case says == was.Expected, noLongerOwned:
		isIntent = true
	case entry.Unsent: // removed outside, or declared empty and never sent: neither is a release
	case isNews:
		isIntent = confirmsPlan || newlyOwned || !rd.repeatsEdit(ref, says)
		if isIntent {
			rd.noteIfUnsure(ref, says)
		}
	}
	if isIntent {
		rd.expect(name, says, entry.Owner)
	}
	onlyRefreshesCopiedIt := kind == RefreshedState && !firstSeen && !was.MayBeAdopted()
	if kind == AppliedState || onlyRefreshesCopiedIt {
		k.ruleOutAdoption()
	}
}

// refreshCopied takes an owned key's new value as an observation, in a state whose live map is encrypted.
func (rd mapReading) refreshCopied(ref label.Ref, says label.Slot) {
	if says.IsEmpty() { // as a refresh leaves a removed key
		says = label.Slot{}
	}
	if _, restIsKnown := rd.snapshot.Live.Slot(ref); restIsKnown {
		rd.observe(ref, says, nil)
	}
}

// hidesRemoval reports whether a "" is what a refresh leaves of a removed key, in a state whose live
// map is encrypted. Only a known removal can show that.
func (rd mapReading) hidesRemoval(name string, was Key) bool {
	d := rd.declared
	cannotTell := d.Seen == nil && !d.Traits.Authoritative && rd.file.Kind != AppliedState
	wasRemoved := was.Unsent || was.Expected.Present && rd.repeatsEdit(rd.ref(name), label.Slot{})
	return cannotTell && d.sent(name).IsEmpty() && wasRemoved
}

// intended returns what an apply meant a key to be. If it applied a saved plan, that is the plan's
// word, since the state also takes in edits that were made after planning.
func (rd mapReading) intended(name string, inState Expectation) Expectation {
	for _, planned := range rd.decl.Intended {
		entry, declared := planned.Keys[name]
		switch {
		case planned.Field != rd.m.Field, planned.Unknown, entry.Unknown, entry.Unsent:
		case declared, planned.Traits.Authoritative:
			return Expectation{planned.sent(name), entry.Owner}
		}
	}
	return inState
}

// copiesEditSincePlan reports whether a state repeats an edit that was made after its saved plan, where
// only the time of that plan is known.
func (rd mapReading) copiesEditSincePlan(ref label.Ref, says label.Slot) bool {
	onlyTimeIsKnown := !rd.file.Planned.IsZero() && len(rd.decl.Intended) == 0
	return onlyTimeIsKnown && slices.ContainsFunc(rd.edits, func(d Drift) bool {
		return d.Ref == ref && d.Actual == says && d.ValueSetAt.After(rd.file.Planned)
	})
}

// noteIfUnsure marks news that repeats a change which was not taken for an edit only because of what
// is known so far of the stack's runs.
func (rd reading) noteIfUnsure(ref label.Ref, says label.Slot) {
	s, f := rd.snapshot, rd.file
	m := s.Mismatches.Of(ref)
	live, _ := s.Live.Slot(ref)
	repeatsChange := live == says && (m.isEdit() || m.Cause == DuringRun)
	notThisRuns := f.RunStart.IsZero() || m.ValueSetAt.Before(f.RunStart)
	if repeatsChange && notThisRuns && !f.Written.IsZero() {
		s.Unsure = union(s.Unsure, []string{f.Stack})
	}
}

// stateSaw takes in the live map as the state's tool read it.
func (rd mapReading) stateSaw() {
	m, d, live := rd.m, rd.declared, rd.snapshot.Live
	earlier, earlierMark := m.Seen, m.SeenMark
	m.SeenMark = d.SeenMark
	if d.Seen == nil {
		// The map is encrypted. If its ciphertext changed, the tool has read it again and saw what is live.
		readAgain := earlierMark != "" && d.SeenMark != earlierMark
		if readAgain && live != nil {
			m.Seen = live.Maps[m.Field]
		}
		return
	}
	m.Seen = d.Seen
	if earlier == nil && m.Enforces() && live != nil {
		earlier = live.Maps[m.Field] // so that a key which the first state lacks counts too
	}
	for _, name := range names(earlier, d.Seen) {
		cannotSeeIt := rd.isNew && m.Traits.Hides(name)
		if !cannotSeeIt && earlier.Slot(name) != d.Seen.Slot(name) {
			rd.newlyShows(name)
		}
	}
}

// newlyShows deals with a key that the state's tool has read with another value than before.
func (rd mapReading) newlyShows(name string) {
	s, ref, value := rd.snapshot, rd.ref(name), rd.declared.Seen.Slot(name)
	live, known := s.Live.Slot(ref)
	isDated, owned := !rd.file.Written.IsZero(), rd.m.Key(name).Expected.Present
	// Other states may hold what a saved plan read long before, so they do not overrule the feed.
	isRefresh := rd.file.Kind == RefreshedState && !rd.isNew
	followsEarlierFile := (isDated || rd.file.Kind == AppliedState) && s.Mismatches.Of(ref).OnlyInState
	isObservation := isRefresh || followsEarlierFile
	switch {
	case isObservation:
		rd.observe(ref, value, rd.declared.Seen)
	case !known, live == value:
	case !owned && !rd.m.Enforces(), isDated && s.isExpected(ref, value):
		rd.awaitFeed(ref, value)
	}
}
