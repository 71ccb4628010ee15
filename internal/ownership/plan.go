package ownership

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// planLifetime is how long a plan may go unapplied before it is taken to be abandoned.
const planLifetime = 7 * 24 * time.Hour

// Proposal is a change that only a plan has made. It is accepted beside what was applied, so that
// neither applying the plan nor abandoning it raises anything.
type Proposal struct {
	Want  label.Slot  `json:"want,omitzero"`
	Owner label.Owner `json:"owner,omitzero"`
	// Beside is what the cloud showed for a key that the plan newly declares.
	Beside []label.Slot `json:"beside,omitempty"`
}

// plan folds in a plan, which replaces the stack's earlier proposals.
//
// A plan is intent: where it differs from the state, it settles what the code says.
func (rd reading) plan() {
	s, f := rd.snapshot, rd.file
	onlyRefreshes := func(d Declaration) bool { return d.Action == Keep && len(d.Maps) == 0 }
	if len(f.Declarations) == 0 || slices.ContainsFunc(f.Declarations, func(d Declaration) bool { return !onlyRefreshes(d) }) {
		s.withdrawPlans(func(c *Claim) bool { return c.Stack == f.Stack })
	}
	paired, unlisted := rd.pair()
	if len(paired) == 0 {
		s.Released = without(s.Released, f.Stack)
	}
	for _, c := range unlisted {
		if c.Dropped && f.Complete {
			rd.release(c)
		}
	}
	for i, d := range f.Declarations {
		if paired[i] != nil || !d.IsEmptyInline() {
			rd.planHas(paired[i], d)
		}
	}
}

func (rd reading) planHas(c *Claim, d Declaration) {
	if c == nil {
		c = rd.claimFromPlan(d)
	}
	c.Leaving = c.Leaving || d.Action == Delete
	if len(d.Maps) > 0 {
		c.Basis = c.Basis.confirmedBy(OnPlan)
	}
	if rd.file.Kind == Baseline && d.Action == Create && !d.Inline {
		rd.baselineCreates(c, d)
	}
	if d.Action == Create {
		c.Unadopted = c.Dropped
	}
	for _, declared := range d.Maps {
		if mr := rd.open(c, d, declared); !declared.Unknown && !mr.isStale() {
			mr.planMap()
		}
	}
	if c.Planned || c.Leaving || slices.ContainsFunc(c.Maps, (*Map).hasProposal) {
		c.PlanExpires = rd.arrived.Add(planLifetime)
	}
}

// claimFromPlan starts a claim from the state that the plan was made against.
func (rd reading) claimFromPlan(d Declaration) *Claim {
	c := rd.newClaim(d)
	c.Planned, c.Basis = d.Action == Import || len(d.Stored) == 0, OnFirstState
	asState := rd
	asState.file = &File{Kind: State, Stack: rd.file.Stack, Tool: rd.file.Tool, Ignores: rd.file.Ignores, First: true}
	for _, stored := range d.Stored {
		mr := asState.open(c, d, stored)
		if c.Tool != Pulumi && rd.file.Ignores == nil {
			mr.m.Ignore = stored.Ignore
		}
		mr.stateMap()
	}
	return c
}

// baselineCreates handles a resource that applied code would create again, so someone has deleted it.
func (rd reading) baselineCreates(c *Claim, d Declaration) {
	foundGone := len(d.Stored) > 0
	c.Planned, c.Dropped = false, !foundGone
	// One that the cloud has, and only the state lacks, is not gone.
	if live := rd.snapshot.Live; foundGone || live == nil || live.Deleted {
		rd.observe(Existence, label.Slot{}, nil)
	}
}

// isStale reports whether the plan was made against a state that the stack has lately replaced.
func (rd mapReading) isStale() bool {
	for _, stored := range rd.decl.Stored {
		if stored.Field != rd.m.Field {
			continue
		}
		for name := range stored.Keys {
			k, planWasMadeOn := rd.m.Key(name), stored.sent(name)
			replacedAt := rd.snapshot.Timelines.Of(rd.ref(name)).ReplacedAt(planWasMadeOn)
			if rd.arrived.Sub(replacedAt) <= replacedFor && planWasMadeOn != k.State {
				return true
			}
		}
	}
	return false
}

func (rd mapReading) planMap() {
	mirrored := rd.declared.Traits.OnlyIfSet && !rd.m.ownsAny()
	for _, name := range names(rd.m.Keys, rd.declared.Keys) {
		rd.planKey(name, mirrored)
	}
	rd.m.tidy()
}

// planKey decides what a plan settles of one key. mirrored means that the map has so far only copied the cloud.
func (rd mapReading) planKey(name string, mirrored bool) {
	m, d, k := rd.m, rd.declared, rd.m.Key(name)
	entry, declared := d.Keys[name]
	want, saw, sawMap := d.sent(name), d.Seen.Slot(name), d.Seen != nil
	live, liveKnown := rd.snapshot.Live.Slot(rd.ref(name))

	leavesAlone := sawMap && want == saw
	sawWhatIsLive := !liveKnown || live == saw
	// A preview shows the resource's inputs, and provider defaults are not among them.
	notInPreview := !declared && !sawMap && rd.file.Tool == Pulumi && k.Owner != label.User
	undoesAdoption := k.BeforePlan != nil && want == k.BeforePlan.Want && (declared || sawMap)
	onlyMirrors := leavesAlone && !k.Expected.Present && (mirrored || rd.isMirrored(name))
	neverOwned := !declared && !d.Traits.Authoritative && !k.State.Present

	if entry.Unknown || entry.Unsent && saw.Present {
		return // the plan does not say, or it leaves in place whatever the cloud has
	}
	if k.Code.isCurrent() && want != k.Code.Want {
		m.edit(name).Code.StaleSince = rd.date
	}
	switch {
	case undoesAdoption:
		m.edit(name).undoAdoption()
	case want == k.Expected:
		key := m.edit(name)
		key.Inherited, key.Basis = false, key.Basis.confirmedBy(OnPlan)
		if sawMap && !leavesAlone {
			key.Restored, key.BeforePlan = key.Restored || !saw.Present, nil
		}
	case notInPreview, onlyMirrors:
		return
	case rd.file.Kind == Baseline:
		rd.expect(name, want, entry.Owner)
		m.edit(name).Restored = want.Present && sawMap && !saw.Present
	case leavesAlone && sawWhatIsLive:
		rd.adopt(name, want, entry.Owner) // the code ignores the drifted value, or has adopted it
	case neverOwned:
		rd.expect(name, label.Slot{}, "") // so the tool will not remove it either
	case k.MayBeAdopted() && want == k.State:
		rd.expect(name, want, entry.Owner) // the code has adopted it, and the cloud has moved on since
	default:
		p := &Proposal{Want: want, Owner: entry.Owner}
		if !k.Expected.Present {
			p.Beside = []label.Slot{saw}
			if !sawWhatIsLive {
				p.Beside = append(p.Beside, live)
			}
		}
		m.edit(name).Proposal = p
		return // what the code wanted until this change is still not known
	}
	m.edit(name).ruleOutAdoption()

	wouldChange := sawMap && !leavesAlone && !neverOwned
	if wouldChange && rd.file.Kind == Baseline {
		rd.observe(rd.ref(name), saw, d.Seen)
	}
}

// adopt expects a live value that a plan has left alone.
func (rd mapReading) adopt(name string, want label.Slot, owner label.Owner) {
	was := rd.m.Key(name)
	before := was.BeforePlan
	// A key that is new to an additive map, as after an import, had no expectation before.
	hadOne := was.Expected.Present || rd.m.Enforces()
	if before == nil && hadOne {
		before = &Expectation{was.Expected, was.Owner}
	}
	rd.expect(name, want, owner)
	rd.m.edit(name).BeforePlan = before
}

func (k *Key) undoAdoption() {
	k.Expected, k.Owner, k.BeforePlan = k.BeforePlan.Want, k.BeforePlan.Owner, nil
}

// dropMootAdoptions expects the old value again where both the cloud and the state have it.
func (s *Snapshot) dropMootAdoptions(at time.Time) {
	s.eachKey(func(m *Map, name string, k *Key) {
		if k.BeforePlan == nil {
			return
		}
		ref := label.Ref{Field: m.Field, Key: name}
		if live, known := s.Live.Slot(ref); known && live == k.BeforePlan.Want && live == k.State {
			k.undoAdoption()
			s.Timelines.Of(ref).endLive(at)
			s.Timelines.Of(ref).endWait()
		}
	})
}

func (m *Map) hasProposal() bool {
	for _, k := range m.Keys {
		if k.Proposal != nil {
			return true
		}
	}
	return false
}

// withdrawPlans drops what plans have proposed for the chosen claims.
func (s *Snapshot) withdrawPlans(chosen func(*Claim) bool) {
	s.Claims = slices.DeleteFunc(s.Claims, func(c *Claim) bool {
		if !chosen(c) {
			return false
		}
		// A planned deletion that the cloud has seen was applied, even if no state has said so.
		wasDeleted := c.Leaving && s.Live.isDeleted()
		c.Leaving, c.PlanExpires = false, time.Time{}
		for _, m := range c.Maps {
			for _, k := range m.Keys {
				k.Proposal = nil
			}
			m.tidy()
		}
		return c.Planned || wasDeleted
	})
}
