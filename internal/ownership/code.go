package ownership

import (
	"maps"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// CodeIntent is what the code, as it was last read, wants of one key. Like a plan's proposal it is accepted beside
// the expectation, until the cloud or a state has it. Unlike one it does not expire.
type CodeIntent struct {
	Proposal
	IsKnown bool `json:"known,omitzero"`
	Line    Line `json:"line,omitzero"`
	// Replaces is the expectation that it was read against.
	Replaces label.Slot `json:"replaces,omitzero"`
	// BeforeAdoption is what was expected until the code adopted a live value. It is kept until a state has that value.
	BeforeAdoption *Expectation `json:"before_adoption,omitzero"`
	// StaleSince is when a state, a plan or a write said something else. The intent counts no longer then.
	StaleSince time.Time `json:"stale_since,omitzero"`
}

func (c CodeIntent) isCurrent() bool { return c.IsKnown && c.StaleSince.IsZero() }

// Proposed returns the change that a plan, or else the code, has for the key, and which of the two that is.
func (k Key) Proposed() (*Proposal, Basis) {
	if k.Proposal == nil && k.Code.isCurrent() && k.Code.Want != k.Expected {
		return new(k.Code.Proposal), OnCode
	}
	return k.Proposal, OnPlan
}

// HasStaleCode reports whether a stack has done something to the resource that its code, as it was last read, does not say.
func (c *Claim) HasStaleCode() bool {
	for _, m := range c.Maps {
		for _, k := range m.Keys {
			if !k.Code.StaleSince.IsZero() {
				return true
			}
		}
	}
	return slices.ContainsFunc(c.Maps, func(m *Map) bool { return len(m.Unignored) > 0 })
}

// code folds in a reading of the stack's code.
func (rd reading) code() {
	f := rd.file
	for _, c := range rd.snapshot.Claims {
		if c.Stack != f.Stack || c.Tool == Pulumi {
			continue
		}
		if f.Ignores != nil {
			rd.replaceIgnores(c)
		}
		if f.Evaluation != nil && !c.Inline {
			rd.readEvaluation(c)
		}
	}
}

// replaceIgnores takes in what the code ignores, less what the tool has disproved since its commit.
func (rd reading) replaceIgnores(c *Claim) {
	for _, m := range c.Maps {
		var disproved []string
		for _, name := range m.Unignored {
			if !rd.lastMovedSinceCommit(label.Ref{Field: m.Field, Key: name}).IsZero() {
				disproved = append(disproved, name)
			}
		}
		m.Unignored = disproved
		m.setIgnore(rd.file.Ignores.of(c.Block, m.Field))
	}
	c.FormerBlock = ""
}

// lastMovedSinceCommit returns when a key's expectation last changed after the date of the code, or zero.
func (rd reading) lastMovedSinceCommit(ref label.Ref) (at time.Time) {
	for _, v := range rd.snapshot.Timelines.Of(ref).Expected {
		if code := rd.file.Evaluation; code != nil && v.Was != v.Slot && v.At.After(code.At) {
			at = v.At
		}
	}
	return at
}

func (rd reading) readEvaluation(c *Claim) {
	var in Instance
	instances := rd.file.Evaluation.Instances
	if i := slices.IndexFunc(instances, func(in Instance) bool { return in.Address == c.Address }); i >= 0 {
		in = instances[i]
		c.Unadopted = c.Unadopted || c.Dropped && rd.file.WithCode
	}
	c.Line = in.Line
	for _, m := range c.Maps {
		evaluated, _ := in.Map(m.Field)
		mapReading{reading: rd, m: m}.readEvaluatedMap(evaluated)
	}
}

func (rd mapReading) readEvaluatedMap(evaluated EvaluatedMap) {
	m := rd.m
	evaluated.Keys = maps.Clone(evaluated.Keys)
	if m.Traits.Authoritative { // only an additive map takes provider defaults
		maps.DeleteFunc(evaluated.Keys, func(_ string, k EvaluatedKey) bool { return k.Owner == label.Platform })
	}
	leavesMapAlone := m.Traits.OnlyIfSet && len(evaluated.Keys) == 0
	if leavesMapAlone || m.Unknown {
		evaluated = EvaluatedMap{}
	}
	m.CodeHasAllKeys = evaluated.HasAllKeys
	for _, name := range names(m.Keys, evaluated.Keys) {
		intent := rd.intentOf(name, evaluated)
		if _, isDeclared := evaluated.Keys[name]; isDeclared && !intent.IsKnown {
			m.CodeHasAllKeys = false
		}
		rd.setIntent(name, intent)
	}
	m.tidy()
}

// intentOf returns what an evaluated map says of a key, which may be nothing.
func (rd mapReading) intentOf(name string, evaluated EvaluatedMap) CodeIntent {
	k := rd.m.Key(name)
	entry, isDeclared := evaluated.Keys[name]
	if !isDeclared {
		return CodeIntent{IsKnown: evaluated.HasAllKeys && rd.m.comesFromCode(name)}
	}
	want := label.Holding(entry.Value)
	mayNeverBeSent := want.IsEmpty() && !rd.m.Traits.Authoritative
	needsConfirming := entry.Certainty == Tentative || mayNeverBeSent || rd.m.Traits.Hides(name)
	if entry.Certainty == NotEvaluated || k.Opaque || needsConfirming && want != k.Expected {
		return CodeIntent{}
	}
	return CodeIntent{Proposal: Proposal{Want: want, Owner: entry.Owner}, IsKnown: true, Line: entry.Line}
}

// comesFromCode reports whether a key is expected, and not one that the provider adds or leaves alone.
func (m *Map) comesFromCode(name string) bool {
	k := m.Key(name)
	isCodes := k.Owner == label.User || k.Owner == label.Platform
	return k.Expected.Present && isCodes && !m.Traits.Hides(name) || k.Code.BeforeAdoption != nil
}

// setIntent replaces what the code said of a key.
func (rd mapReading) setIntent(name string, intent CodeIntent) {
	k, ref := rd.m.edit(name), rd.ref(name)
	before := k.Code
	if !intent.IsKnown {
		k.Code = intent
		return
	}
	if before.IsKnown && before.Want == intent.Want {
		intent.Beside, intent.BeforeAdoption = before.Beside, before.BeforeAdoption
	} else if !k.Expected.Present {
		intent.Beside = rd.shownFor(name)
	}
	intent.Replaces = k.Expected
	k.Code = intent
	undoesAdoption := before.BeforeAdoption != nil && before.BeforeAdoption.Want == intent.Want
	overtaken := rd.lastMovedSinceCommit(ref)
	if before.StaleSince.After(rd.file.Evaluation.At) {
		overtaken = before.StaleSince
	}
	switch {
	case intent.Want == k.Expected:
		k.Basis, k.Inherited = k.Basis.confirmedBy(OnCode), false
	case !overtaken.IsZero():
		k.Code.StaleSince = overtaken
		return
	case rd.file.Evaluation.IsApplied, undoesAdoption:
		rd.expectAtOnce(name)
	case k.MayBeAdopted() && intent.Want == k.State, rd.snapshot.Timelines.Of(ref).leftSince(intent.Want, rd.file.Evaluation.At):
		rd.snapshot.adoptIntent(rd.m, name, rd.file.Evaluation.At) // and the cloud has moved on since
	default:
		return
	}
	if rd.file.WithCode {
		k.ruleOutAdoption()
	}
}

// shownFor returns the values that a state and the cloud show for a key.
func (rd mapReading) shownFor(name string) []label.Slot {
	shown := []label.Slot{rd.m.Seen.Slot(name)}
	if live, known := rd.snapshot.Live.Slot(rd.ref(name)); known && live != shown[0] {
		shown = append(shown, live)
	}
	return shown
}

// expectAtOnce expects what the code wants of a key, so that any other value that the state has seen is drift.
func (rd mapReading) expectAtOnce(name string) {
	m := rd.m
	intent, saw := m.Key(name).Code, m.Seen.Slot(name)
	rd.snapshot.moveExpectation(m, name, rd.date)
	leavesAlone := !intent.Want.Present && !m.Traits.Authoritative
	if m.Seen != nil && !leavesAlone {
		rd.observe(rd.ref(name), saw, m.Seen)
	}
	if live, known := rd.snapshot.Live.Slot(rd.ref(name)); known && live != intent.Want && !leavesAlone {
		rd.observe(rd.ref(name), live, m.Seen)
	}
}

// moveExpectation makes the code's intent on a key its expectation.
func (s *Snapshot) moveExpectation(m *Map, name string, at time.Time) {
	k, ref := m.edit(name), label.Ref{Field: m.Field, Key: name}
	s.Timelines.Of(ref).endWait()
	s.Timelines.addExpected(ref, ExpectedValue{Slot: k.Code.Want, Was: k.Expected, At: at})
	k.expect(k.Code.Want, k.Code.Owner, OnCode)
	k.ruleOutAdoption()
}

// adoptIntent expects what the code wants of a key, since the cloud has had that value.
func (s *Snapshot) adoptIntent(m *Map, name string, at time.Time) {
	k, ref := m.edit(name), label.Ref{Field: m.Field, Key: name}
	k.Code.BeforeAdoption = &Expectation{k.Expected, k.Owner}
	s.moveExpectation(m, name, at)
	if live, _ := s.Live.Slot(ref); live == k.Expected {
		s.Timelines.Of(ref).endLive(at)
	}
	if !k.Expected.Present { // or its removal would be reported again, as that of a foreign key
		m.Seen = maps.Clone(m.Seen)
		delete(m.Seen, name)
	}
}

// reconcileCode brings the code's intents up to date with the evidence that has just been added.
func (s *Snapshot) reconcileCode(at time.Time) {
	for _, c := range s.Claims {
		if c.Line == (Line{}) || c.Tool == Pulumi {
			continue
		}
		for _, m := range c.Maps {
			for name := range m.Keys {
				s.reconcileIntent(m, name, at)
			}
			m.tidy()
		}
	}
}

func (s *Snapshot) reconcileIntent(m *Map, name string, at time.Time) {
	k, ref := m.Keys[name], label.Ref{Field: m.Field, Key: name}
	if isNewKey := !k.Code.IsKnown && m.comesFromCode(name); isNewKey && m.CodeHasAllKeys {
		k.Code.IsKnown = true
	}
	if !k.Code.IsKnown {
		return
	}
	live, known := s.Live.Slot(ref)
	cloudHasIt := known && live == k.Code.Want && s.Timelines.Of(ref).awaited() == nil
	if k.Code.isCurrent() && k.Expected == k.Code.Replaces && k.Expected != k.Code.Want && cloudHasIt {
		s.adoptIntent(m, name, at)
	}
	isContradicted := k.Expected != k.Code.Replaces || k.Proposal != nil && k.Proposal.Want != k.Code.Want
	switch {
	case k.Expected == k.Code.Want && k.Proposal == nil:
		k.Code.Replaces, k.Code.Beside, k.Code.StaleSince = k.Expected, nil, time.Time{}
	case k.Code.isCurrent() && isContradicted:
		k.Code.StaleSince = at
	}
	if k.State == k.Code.Want {
		k.Code.BeforeAdoption = nil
	}
}
