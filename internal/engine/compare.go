package engine

import (
	"maps"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// Compare gives a verdict on every key that the code or the cloud has, before any waiting. A verdict
// is a Finding whose Kind is empty when nothing is wrong, and whose Reason says why either way.
func Compare(r *Record, c Conditions) []Finding {
	j := judge{r, c}
	var verdicts []Finding
	if r.Live != nil && r.Live.Deleted {
		verdicts = append(verdicts, j.deleted())
	} else {
		for _, field := range r.Fields() {
			verdicts = j.field(verdicts, field)
		}
	}
	for i, v := range verdicts {
		if v.Kind != "" && slices.ContainsFunc(r.Accepted, func(a Acceptance) bool { return a.covers(v) }) {
			verdicts[i] = v.fine(Accepted)
		}
	}
	return verdicts
}

// Unjudged returns the maps with declared keys that have only ever read as empty, at a path that
// nothing confirms.
func Unjudged(verdicts []Finding) (fields []ownership.Field) {
	for _, v := range verdicts {
		if v.Reason == MapUnproven && v.Expected.Present {
			fields = append(fields, v.Field)
		}
	}
	return slices.Compact(fields)
}

type judge struct {
	*Record
	Conditions
}

// claimedMap is one claim's part in one map.
type claimedMap struct {
	claim *ownership.Claim
	*ownership.Map
}

func (f Finding) fine(why Reason) Finding {
	f.Kind, f.Severity, f.NextApply, f.Absorbed, f.Reason = "", "", "", false, why
	return f
}

func (f Finding) wrong(why Reason, severity Severity, next NextApply) Finding {
	f.Kind, f.Severity, f.NextApply, f.Reason = kindOf(f.Expected, f.Actual), severity, next, why
	return f
}

// from attributes a verdict to a claim.
func (j judge) from(f Finding, c *ownership.Claim) Finding {
	f.Stack, f.Address, f.Tool = j.Policy.Alias(c.Stack), c.Address, c.Tool
	return f
}

func (j judge) deleted() Finding {
	f := Finding{Owner: ownership.User, Reason: Unclaimed}
	for _, c := range j.Claims {
		if c.Inline { // the block may be a copy of a resource that is managed elsewhere
			continue
		}
		f = j.from(f, c)
		if c.Planned || c.Leaving {
			f.Reason = AsPlanned
			continue
		}
		f.Kind, f.Severity, f.NextApply, f.Reason = Deleted, Drift, WillCreate, ResourceGone
		if slices.ContainsFunc(c.Maps, func(m *ownership.Map) bool { return m.Traits.Partial }) {
			f.NextApply = Unknowable // it labels an object that something else makes
		}
		if c.Await != nil {
			f.Reason = AwaitingFeed
		}
		break
	}
	return j.underPolicy(f)
}

func (j judge) field(verdicts []Finding, field ownership.Field) []Finding {
	var claimed []claimedMap
	var keys []string
	for _, c := range j.DecidingClaims() {
		if m := c.Map(field); m != nil {
			claimed = append(claimed, claimedMap{c, m})
			keys = slices.AppendSeq(slices.AppendSeq(keys, maps.Keys(m.Keys)), maps.Keys(m.Seen))
		}
	}
	live, whyUnknown := j.live(field)
	keys = slices.AppendSeq(keys, maps.Keys(live))
	slices.Sort(keys)
	keys = slices.Compact(keys)

	first := len(verdicts)
	verdicts = slices.Grow(verdicts, len(keys))
	for _, key := range keys {
		f := Finding{Ref: ownership.Ref{Field: field, Key: key}, Actual: live.Slot(key)}
		verdicts = append(verdicts, j.underPolicy(j.key(f, claimed, whyUnknown)))
	}
	missLoneEmpty(verdicts[first:], claimed)
	forecastReplacement(verdicts[first:], claimed)
	return verdicts
}

// live returns a map as the cloud shows it, or the reason why that is not known.
func (j judge) live(field ownership.Field) (labels ownership.Labels, whyUnknown Reason) {
	if _, known := j.Live.Slot(ownership.Ref{Field: field}); !known {
		return nil, NotObserved
	}
	if t, ok := catalog.Asset(j.AssetType); ok && !t.Sampled && !slices.Contains(j.Live.Proven, field) {
		return nil, MapUnproven
	}
	return j.Live.Maps[field], ""
}

func (j judge) key(f Finding, claimed []claimedMap, whyUnknown Reason) Finding {
	var owners, ignorers, proposers []claimedMap
	var opaque ownership.Owner
	awaited := false
	for _, s := range claimed {
		k := s.Key(f.Key)
		switch {
		case s.Ignore.Covers(f.Key, k.Owner):
			ignorers = append(ignorers, s)
			continue
		case k.Expected.Present:
			owners = append(owners, s)
		case k.Opaque:
			opaque = k.Owner
		}
		if k.Proposal != nil {
			proposers = append(proposers, s)
		}
		awaited = awaited || k.Await != nil
	}

	f.Owner = j.undeclaredOwner(f, claimed)
	if claimants := slices.Concat(owners, ignorers, proposers, claimed); len(claimants) > 0 {
		f = j.from(f, claimants[0].claim)
		if k := claimants[0].Key(f.Key); k.Expected.Present {
			f.Expected, f.Owner = k.Expected, k.Owner
		}
	}
	switch {
	case slices.ContainsFunc(owners, func(s claimedMap) bool { return s.Key(f.Key).Expected != f.Expected }):
		f = j.conflict(f, owners)
	case len(owners) == 0 && len(ignorers) > 0:
		return f.fine(IgnoredByCode)
	case whyUnknown != "":
		return f.fine(whyUnknown)
	case len(proposers) > 0:
		f = j.proposed(f, owners, proposers[0])
	case len(owners) > 0:
		f = owned(f, owners[0])
	case opaque != "":
		f.Owner = opaque
		return f.fine(ValueUnknown)
	default:
		f = j.undeclared(f, claimed)
	}
	beforePlan := func(s claimedMap) bool { d := s.Key(f.Key).BeforePlan; return d != nil && d.Want == f.Actual }
	if f.Kind != "" && f.Kind != Conflict && slices.ContainsFunc(claimed, beforePlan) {
		return f.fine(BeforePlan)
	}
	if awaited && f.Kind != "" && f.Reason != Unapplied {
		f.Reason = AwaitingFeed
	}
	return f
}

// undeclaredOwner says whose a key is if no code declares it.
func (j judge) undeclaredOwner(f Finding, claimed []claimedMap) ownership.Owner {
	owner := catalog.OwnerOf(f.Key)
	if owner == ownership.Foreign && slices.ContainsFunc(claimed, func(s claimedMap) bool { return s.Traits.Hides(f.Key) }) {
		return ownership.Service
	}
	return owner
}

func (j judge) conflict(f Finding, owners []claimedMap) Finding {
	f.Kind, f.Severity, f.NextApply, f.Reason = Conflict, Drift, Unknowable, ClaimsDisagree
	for _, s := range owners {
		f.Rivals = append(f.Rivals, Rival{j.Policy.Alias(s.claim.Stack), s.claim.Address, s.Key(f.Key).Expected})
	}
	return f
}

// proposed judges a key that a plan would change. Both its old value and its new one are accepted.
func (j judge) proposed(f Finding, owners []claimedMap, by claimedMap) Finding {
	p := by.Key(f.Key).Proposal
	unchanged := f.Actual == f.Expected
	if len(owners) == 0 {
		unchanged = slices.Contains(p.Beside, f.Actual)
		f.Expected, f.Owner = p.Want, p.Owner
	}
	next := WillSet
	if !p.Want.Present {
		next = WillRemove
	}
	switch {
	case f.Actual == p.Want:
		return f.fine(AsPlanned)
	case unchanged:
		f.Expected = p.Want
		return j.from(f, by.claim).wrong(Unapplied, Drift, next)
	}
	f.Absorbed = by.Key(f.Key).Expected.Present && by.Key(f.Key).State == f.Actual
	return f.wrong(Differs, Drift, next)
}

func owned(f Finding, s claimedMap) Finding {
	k := s.Key(f.Key)
	if f.Actual == f.Expected {
		return f.fine(Agrees)
	}
	f.Absorbed = k.State == f.Actual && (k.State.Present || k.Unsent || !s.claim.Imported)
	switch {
	case k.Restored:
	case f.Owner == ownership.Client && !f.Actual.Present:
		return f.wrong(AttributionGone, Info, WillLeave)
	case s.Traits.Unrepaired, s.Traits.UnrepairedKeys.Match(f.Key), s.Traits.SkipsEmpty && isEmpty(f.Expected):
		return f.wrong(Differs, Drift, WillLeave)
	}
	return f.wrong(Differs, Drift, WillSet)
}

func (j judge) undeclared(f Finding, claimed []claimedMap) Finding {
	if len(claimed) == 0 {
		if len(j.Claims) == 0 {
			return f.fine(Unclaimed)
		}
		return f.fine(NotManaged)
	}
	claimed = slices.DeleteFunc(slices.Clone(claimed), func(s claimedMap) bool { return s.claim.Planned || s.Unknown })
	if len(claimed) == 0 {
		return f.fine(OwnersUnknown)
	}
	effect := j.Policy.Effect(j.Subject(j.Record, f))
	if effect.Service && f.Owner == ownership.Foreign {
		f.Owner = ownership.Service
	}
	seen := slices.ContainsFunc(claimed, func(s claimedMap) bool { return s.Seen.Slot(f.Key) == f.Actual })
	f.Absorbed = seen

	for _, s := range claimed {
		if f.Actual.Present && s.Enforces() && !s.Traits.Hides(f.Key) {
			next := WillRemove
			if s.Traits.Unrepaired {
				next = WillLeave
			}
			if f = j.from(f, s.claim); f.Owner != ownership.Foreign {
				return f.wrong(ServiceFight, Info, next)
			}
			return f.wrong(Undeclared, Drift, next)
		}
	}
	// An import owns nothing until a plan or an apply tells what its code declares.
	told := slices.ContainsFunc(claimed, func(s claimedMap) bool { return !s.claim.Imported || s.claim.OwnsAny() })
	watcher := slices.IndexFunc(claimed, func(s claimedMap) bool { return !s.Traits.Partial && !s.Enforces() })
	switch {
	case f.Owner != ownership.Foreign:
		return f.fine(SystemKey)
	case effect.Strict && told && f.Actual.Present:
		return f.wrong(StrictPolicy, Drift, WillLeave)
	case seen && f.Actual.Present:
		return f.fine(SeenByState)
	case seen, watcher < 0, effect.Strict && told:
		return f.fine(NotManaged)
	}
	f.Expected = claimed[watcher].Seen.Slot(f.Key)
	return j.from(f, claimed[watcher].claim).wrong(ForeignKey, Info, WillLeave)
}

// missLoneEmpty corrects the forecast for providers that overlook a change from a declared ""
// unless something else makes them rewrite the map.
func missLoneEmpty(verdicts []Finding, claimed []claimedMap) {
	if !slices.ContainsFunc(claimed, func(s claimedMap) bool { return s.Traits.MissesLoneEmpty }) {
		return
	}
	overlooked := func(f Finding) bool { return f.Kind == Changed && isEmpty(f.Expected) }
	rewrites := func(f Finding) bool { return (f.NextApply == WillSet || f.NextApply == WillRemove) && !overlooked(f) }
	if slices.ContainsFunc(verdicts, rewrites) {
		return
	}
	for i, f := range verdicts {
		if overlooked(f) {
			verdicts[i].NextApply = WillLeave
		}
	}
}

// forecastReplacement corrects the forecast for a map that an apply cannot change in place.
func forecastReplacement(verdicts []Finding, claimed []claimedMap) {
	if !slices.ContainsFunc(claimed, func(s claimedMap) bool { return s.Traits.Replaces }) {
		return
	}
	for i, f := range verdicts {
		if f.NextApply == WillSet || f.NextApply == WillRemove {
			verdicts[i].NextApply = WillCreate
		}
	}
}

func (j judge) underPolicy(f Finding) Finding {
	if f.Kind == "" || len(j.Policy.Rules) == 0 {
		return f
	}
	effect := j.Policy.Effect(j.Subject(j.Record, f))
	if effect.Ignore {
		return f.fine(IgnoredByPolicy)
	}
	if effect.Severity != "" {
		f.Severity = Severity(effect.Severity)
	}
	return f
}

func isEmpty(s ownership.Slot) bool {
	empty := ownership.Holding("")
	return s == empty || s.Value.IsRedacted() && s == empty.Redacted()
}

// Subject describes a finding to the policy's matchers.
func (c Conditions) Subject(r *Record, f Finding) policy.Subject {
	s := policy.Subject{
		Resource: r.Name, AssetType: r.AssetType, Ref: f.Ref, Owner: f.Owner, Severity: string(f.Severity),
		Stacks:   []string{f.Stack, c.Policy.Unalias(f.Stack)},
		Projects: []string{c.ProjectID, catalog.Project(r.Name), r.ProjectNumber()},
		Label: func(key string) ownership.Slot {
			return r.Expected(ownership.Ref{Field: ownership.FieldLabels, Key: key})
		},
	}
	if r.Live != nil {
		s.Ancestors = r.Live.Ancestors
	}
	return s
}
