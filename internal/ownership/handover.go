package ownership

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// handoverLife is how long a move between stacks may take.
const handoverLife = 7 * 24 * time.Hour

// Handover keeps what a released claim expected of a drifted key, so that a resource moved between
// stacks keeps its findings. The new stack gets the drift with its state, and would otherwise take it
// for the code's.
type Handover struct {
	label.Ref
	Expectation
	Actual label.Slot `json:"actual,omitzero"`
	Until  time.Time  `json:"until"`
}

// keepHandovers keeps the drifted expectations of a claim that is about to end.
func (rd reading) keepHandovers(c *Claim) {
	s := rd.snapshot
	for _, edit := range rd.edits {
		m := c.Map(edit.Field)
		if live, known := s.Live.Slot(edit.Ref); m == nil || !known || live != edit.Slot {
			continue
		}
		k := m.Key(edit.Key)
		enforced := k.Expected.Present || m.Enforces()
		if enforced && k.Expected != edit.Slot {
			s.Handovers = slices.DeleteFunc(s.Handovers, func(h Handover) bool { return h.Ref == edit.Ref })
			s.Handovers = append(s.Handovers, Handover{edit.Ref, Expectation{k.Expected, k.Owner}, edit.Slot, rd.date.Add(handoverLife)})
		}
	}
}

// applyHandovers gives each handover to the claims that cannot know better: an import that owns
// nothing yet, and a claim whose state has just brought the drifted value along.
func (rd reading) applyHandovers() {
	s := rd.snapshot
	if !slices.ContainsFunc(s.Claims, func(c *Claim) bool { return !c.Planned }) {
		return
	}
	for _, h := range s.Handovers {
		if live, known := s.Live.Slot(h.Ref); known && live == h.Actual && rd.date.Before(h.Until) {
			for _, c := range s.Claims {
				rd.handOver(h, c)
			}
		}
	}
	s.Handovers = nil
}

func (rd reading) handOver(h Handover, c *Claim) {
	m, justRead := c.Map(h.Field), c.Stack == rd.file.Stack
	if m == nil || justRead && rd.file.Kind == AppliedState {
		return
	}
	k := m.Key(h.Key)
	stateCovers := k.State.Present || k.Unsent || m.Enforces()
	broughtAlong := justRead && k.State == h.Actual && stateCovers
	imported := c.IsBareImport()
	if broughtAlong || imported && h.Want.Present {
		key := m.edit(h.Key)
		key.Expected, key.Owner, key.Inherited = h.Want, h.Owner, imported
		rd.keepEdit(h.Ref)
	}
}

// inherit handles a resource moved here with its state, drift and all, while the other stack still
// claims it: where the two states agree, the other claim knows better what the code says.
func (rd mapReading) inherit() {
	sameState := func(other *Map) bool {
		return !slices.ContainsFunc(names(rd.m.Keys, other.Keys), func(name string) bool { return rd.m.Key(name).State != other.Key(name).State })
	}
	for _, c := range rd.snapshot.Claims {
		other := c.Map(rd.m.Field)
		if c.Stack == rd.file.Stack || other == nil || !rd.m.ownsAny() || !sameState(other) {
			continue
		}
		for name, theirs := range other.Keys {
			if rd.repeatsEdit(rd.ref(name), theirs.State) {
				k := rd.m.edit(name)
				k.Expected, k.Owner, k.Basis = theirs.Expected, theirs.Owner, theirs.Basis
				rd.keepEdit(rd.ref(name))
			}
		}
		rd.m.tidy()
		return
	}
}

// keepEdit makes a key's live value an edit again, after a new claim's state had made it expected.
func (rd reading) keepEdit(ref label.Ref) {
	s := rd.snapshot
	live, known := s.Live.Slot(ref)
	if !known {
		return
	}
	v := LiveValue{Slot: live, Was: live, At: s.Live.Changed, Noticed: s.Live.Noticed, Origin: Origin{WaitedOut: rd.arrived}}
	if i := slices.IndexFunc(rd.edits, func(e edit) bool { return e.Ref == ref && e.Slot == live }); i >= 0 {
		v.At = rd.edits[i].At
	}
	s.Timelines.Of(ref).endWait()
	s.Timelines.addLive(ref, v)
}
