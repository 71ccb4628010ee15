package ownership

import (
	"cmp"
	"maps"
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
	case kind == AppliedState, c.Leaving, c.Inline, s.WasDeletedBy(c.Stack):
		rd.release(c)
	case c.Dropped:
		c.Unadopted = c.Unadopted && kind == RefreshedState
	case kind == RefreshedState:
		c.Dropped, c.Unadopted = true, true
		rd.observe(Existence, label.Slot{}, nil)
	case rd.repeatsEdit(Existence, label.Slot{}):
		c.Dropped = true
	default:
		rd.noteIfDependsOnRuns(Existence, label.Slot{})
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
		if exists := (label.Slot{Present: true}); s.Timelines.Of(Existence).isOnlyInState() {
			rd.observe(Existence, exists, nil)
		} else {
			rd.expectInCloud(Existence, exists, exists)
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
		for _, name := range rd.keysOfState() {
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

// keysOfState returns the keys that a state can speak of. An authoritative map speaks of a key by lacking it too.
func (rd mapReading) keysOfState() []string {
	keys := names(rd.m.Keys, rd.declared.Keys)
	if rd.m.Unknown && rd.declared.Traits.Authoritative {
		return union(keys, slices.Collect(maps.Keys(rd.snapshot.Timelines[rd.m.Field])))
	}
	return keys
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
	followsEarlierFile := (isDated || rd.file.Kind == AppliedState) && s.Timelines.Of(ref).isOnlyInState()
	isObservation := isRefresh || followsEarlierFile
	switch {
	case isObservation:
		rd.observe(ref, value, rd.declared.Seen)
	case !known, live == value:
	case !owned && !rd.m.Enforces(), isDated && s.isExpected(ref, value):
		rd.expectInCloud(ref, value, value)
	}
}
