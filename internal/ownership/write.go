package ownership

import (
	"cmp"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// write is what a stack's tool has set one key to.
type write struct {
	label.Ref
	value label.Slot
	// creates means that the write made the resource again.
	creates bool
	// isFirstView means that the map was not known before, because it is new or was never observed.
	isFirstView bool
	view        Evidence
}

// expectWrite takes what a stack's tool has written for what its code wants. No state need follow.
func (s *Snapshot) expectWrite(w write) {
	for _, c := range s.Claims {
		m := c.Map(w.Field)
		if c.Stack != w.view.Observed.Stack || c.Planned || m == nil || !s.showsIntent(m, w) {
			continue
		}
		k := m.edit(w.Key)
		if k.Expected != w.value {
			s.Timelines.addExpected(w.Ref, ExpectedValue{Slot: w.value, Was: k.Expected, At: w.view.date()})
		}
		if !w.isFirstView { // a new resource gets the code's values, whatever the code ignores
			m.disproveIgnore(w.Key, c.Tool)
		}
		k.expect(w.value, k.likelyOwner(), OnApply)
		k.ruleOutAdoption()
		m.tidy()
	}
}

// callsExplain reports whether a value can be put down to the tool's calls before its view.
func (s *Snapshot) callsExplain(w write) bool {
	o := w.view.Observed
	switch {
	case o.AfterState && w.Ref != Existence: // what the state does not hold is from a call that was not heard of
		return s.isOnlyStateValue(w.Ref, w.value)
	case w.isFirstView && !w.creates: // which does not tell what the calls changed
		return s.anyWriteRepairs(w.Ref, o.Stack)
	}
	return true
}

// anyWriteRepairs reports whether any write by a stack's tool leaves a key as its code wants it. That is so
// of a key that an apply would repair.
func (s *Snapshot) anyWriteRepairs(ref label.Ref, stack string) bool {
	return slices.ContainsFunc(s.Claims, func(c *Claim) bool {
		m := c.Map(ref.Field)
		if c.Stack != stack || m == nil {
			return c.Stack == stack && ref == Existence
		}
		k := m.Key(ref.Key)
		isUnrepaired := m.Traits.Unrepaired || m.Traits.UnrepairedKeys.Match(ref.Key) || k.Owner == label.Client || k.Expected.IsEmpty()
		return (k.Expected.Present || m.Enforces()) && !isUnrepaired && !m.Ignore.Covers(ref.Key, k.Owner)
	})
}

// showsIntent reports whether a write is the code's word. A provider sends a whole map, so it can also put
// back a value that it read earlier and does not own, and the service can add keys of its own meanwhile.
func (s *Snapshot) showsIntent(m *Map, w write) bool {
	k, timeline := m.Key(w.Key), s.Timelines.Of(w.Ref)
	isUndone := func(v LiveValue) bool {
		return v.Was == w.value && v.Author != StacksTool && w.view.date().Sub(v.At) < replacedFor
	}
	putsBack := slices.ContainsFunc(timeline.Live, isUndone)
	undoesEditInRun := slices.ContainsFunc(timeline.Live, func(v LiveValue) bool { return isUndone(v) && v.InRun })
	switch {
	case m.Unknown, k.Opaque:
		return false
	case w.isFirstView && !m.ownsAnyOf(w.view.Observed.Maps[w.Field]): // some types are created bare, and labelled by a second call
		return false
	case m.Ignore.Covers(w.Key, k.Owner) && undoesEditInRun: // the run read the key before that edit
		return false
	case k.Expected.Present, k.State.Present, k.Unsent, k.Proposal != nil, k.Code.Want.Present:
		return true
	}
	isSystemKey := slices.Contains(w.view.Observed.SystemKeys, w.Key) || m.Traits.Hides(w.Key)
	isNewKey := w.value.Present && !s.Expected(w.Ref).Present
	mayBeForeign := !m.Traits.Authoritative && !w.creates && (putsBack || m.Seen.Slot(w.Key) == w.value)
	return isNewKey && !isSystemKey && !mayBeForeign
}

// ownsAnyOf reports whether a live map has a key that the claim expects.
func (m *Map) ownsAnyOf(labels label.Labels) bool {
	for key := range labels {
		if m.Key(key).Expected.Present {
			return true
		}
	}
	return false
}

// likelyOwner returns whose a key is that the tool has written, until a state says so.
func (k *Key) likelyOwner() label.Owner {
	switch {
	case k.Owner != "":
		return k.Owner
	case k.Proposal != nil && k.Proposal.Owner != "":
		return k.Proposal.Owner
	}
	return cmp.Or(k.Code.Owner, label.User)
}
