package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// Compliance is how a label stands against the policy's requirements, whatever its finding.
type Compliance uint8

// From the best to the worst.
const (
	NotRequired Compliance = iota
	Compliant
	Undecided // the map or the value is unknown, which breaches nothing
	Breached
)

// Place is where a breach should be fixed.
type Place string

// The places.
const (
	InResource         Place = "resource"          // the resource's own labels in code
	InProviderDefaults Place = "provider-defaults" // which fixes the whole stack
	InCloud            Place = "cloud"             // no code would set the label
)

// Required is what the policy asks of a label that breaches it.
type Required struct {
	// Values has the first few allowed values, and More counts the others.
	Values  []string `json:"values,omitempty"`
	More    int      `json:"more_values,omitzero"`
	Pattern string   `json:"pattern,omitzero"`
	FixIn   Place    `json:"fix_in"`
}

// String says in words which values are allowed.
func (r *Required) String() string {
	switch {
	case r.Pattern != "":
		return "a value that matches " + r.Pattern
	case r.More > 0:
		return fmt.Sprintf("one of %s or %d more", strings.Join(r.Values, ", "), r.More)
	case len(r.Values) > 1:
		return "one of " + strings.Join(r.Values, ", ")
	case len(r.Values) == 1:
		return fmt.Sprintf("%q", r.Values[0])
	}
	return "any value"
}

// requiredLabel is how one label stands against every requirement that names it.
type requiredLabel struct {
	key        string
	compliance Compliance
	// allowed is what would meet the requirements that it breaches, and claims are those for which it does.
	allowed policy.Allowed
	claims  []*ownership.Claim
}

// noClaim stands in for the claim of a resource that has none.
var noClaim = &ownership.Claim{}

// Breaches returns a verdict on each required label alone, without looking for drift.
func Breaches(r *Record, c Conditions) []Verdict {
	return judge{record: r, conditions: c}.addStandards(nil)
}

// addStandards holds the labels against the policy's requirements. A key keeps one verdict.
func (j judge) addStandards(verdicts []Verdict) []Verdict {
	if !j.mayHaveRequirements() {
		return verdicts
	}
	live, whyUnknown := j.live(label.FieldLabels)
	before := len(verdicts)
	for _, wanted := range j.requiredLabels(live, whyUnknown == "") {
		ref := label.Ref{Field: label.FieldLabels, Key: wanted.key}
		v := find(verdicts, ref)
		if v == nil {
			verdicts = append(verdicts, Verdict{Ref: ref, Actual: live.Slot(wanted.key), Owner: j.ownerOf(ref), Reason: cmp.Or(whyUnknown, Complies)})
			v = &verdicts[len(verdicts)-1]
		}
		if wanted.compliance == Breached {
			if breach := j.breach(*v, wanted); breach.outranks(*v) {
				*v = breach
			}
		}
		v.Compliance = wanted.compliance
	}
	if len(verdicts) > before {
		slices.SortStableFunc(verdicts, func(a, b Verdict) int { return compareRefs(a.Ref, b.Ref) })
	}
	return verdicts
}

func (j judge) mayHaveRequirements() bool {
	r := j.record
	if len(j.conditions.Policy.Require) == 0 {
		return false
	}
	t, inCatalog := catalog.Asset(r.AssetType)
	mayExist := r.Live == nil && len(r.Claims) > 0 || r.Live != nil && !r.Live.Deleted
	return mayExist && inCatalog && t.HasLabels()
}

func (j judge) ownerOf(ref label.Ref) label.Owner {
	for _, c := range j.record.DecidingClaims() {
		if m := c.Map(ref.Field); m != nil && m.Key(ref.Key).Owner != "" {
			return m.Key(ref.Key).Owner
		}
	}
	return catalog.OwnerOf(ref.Key)
}

func (j judge) requiredLabels(live label.Labels, known bool) (labels []requiredLabel) {
	r, p := j.record, j.conditions.Policy
	claims, serviceMade := r.DecidingClaims(), false
	if len(claims) == 0 {
		claims, serviceMade = []*ownership.Claim{noClaim}, catalog.IsServiceMade(r.AssetType, r.Name, live)
	}
	for _, claim := range claims {
		subject := j.conditions.Subject(r, Verdict{Ref: label.Ref{Field: label.FieldLabels}, Stack: p.Alias(claim.Stack)})
		for i := range p.Require {
			requirement := &p.Require[i]
			exempt := serviceMade && !requirement.ServiceMade
			if exempt || !requirement.Match.Matches(subject) {
				continue
			}
			for key, allowed := range requirement.Labels {
				at := slices.IndexFunc(labels, func(l requiredLabel) bool { return l.key == key })
				if at < 0 {
					at, labels = len(labels), append(labels, requiredLabel{key: key})
				}
				labels[at].add(complianceOf(live.Slot(key), known, allowed), allowed, claim)
			}
		}
	}
	return labels
}

func complianceOf(value label.Slot, known bool, allowed policy.Allowed) Compliance {
	switch {
	case !known, value.Present && !value.Value.Whole() && !allowed.TakesAny():
		return Undecided
	case value.Present && allowed.Has(string(value.Value)):
		return Compliant
	}
	return Breached
}

func (l *requiredLabel) add(c Compliance, allowed policy.Allowed, claim *ownership.Claim) {
	l.compliance = max(l.compliance, c)
	if c != Breached {
		return
	}
	l.allowed = narrower(l.allowed, allowed)
	if !slices.Contains(l.claims, claim) {
		l.claims = append(l.claims, claim)
	}
}

// narrower returns the listed values that both allow. If there are none, it returns the first that
// restricts the value.
func narrower(a, b policy.Allowed) policy.Allowed {
	if a.TakesAny() {
		return b
	}
	listed := a.Values
	if len(listed) == 0 {
		listed = b.Values
	}
	shared := slices.DeleteFunc(slices.Clone(listed), func(value string) bool { return !a.Has(value) || !b.Has(value) })
	if len(shared) == 0 {
		return a
	}
	return policy.Allowed{Values: shared}
}

// breach returns the verdict on a label that breaches a requirement. about is its verdict so far.
func (j judge) breach(about Verdict, wanted requiredLabel) Verdict {
	const mostValues = 10
	claim, values := wanted.claims[0], wanted.allowed.Values
	v := j.from(Verdict{
		Ref: about.Ref, Expected: j.record.Expected(about.Ref), Actual: about.Actual, Owner: about.Owner,
		Kind: InvalidLabel, Severity: Violation, Reason: NotAllowed, NextApply: WillLeave,
		Required: &Required{
			Values: values[:min(len(values), mostValues)], More: max(0, len(values)-mostValues),
			Pattern: wanted.allowed.Pattern.String(), FixIn: placeToFix(claim, wanted.key),
		},
	}, claim)
	if m := claim.Map(about.Field); m != nil {
		v.Immutable = m.Traits.Replaces || m.Traits.MayReplace || m.Traits.BlockReplaces
	}
	if !v.Actual.Present {
		v.Kind, v.Reason = MissingLabel, RequiredByPolicy
	}
	plannedToComply := about.Reason == Unapplied && complianceOf(about.Expected, true, wanted.allowed) != Breached
	if plannedToComply {
		v.NextApply = WillSet
	}
	if j.awaitsFeed(v.Ref) {
		v.Reason = AwaitingFeed
	}
	return j.forEachStack(wanted.claims, func(judge) Verdict { return v })
}

// outranks reports whether a breach replaces its key's other verdict: drift comes before a breach, and
// a breach before info. An unapplied change is not drift.
func (v Verdict) outranks(other Verdict) bool {
	switch {
	case other.Kind == "":
		return true
	case other.Reason == Unapplied:
		return v.Kind != ""
	}
	return v.Severity == Violation && other.Severity == Info
}

func placeToFix(claim *ownership.Claim, key string) Place {
	m := claim.Map(label.FieldLabels)
	if m == nil || m.Ignore.Covers(key, m.Key(key).Owner) {
		return InCloud
	}
	takesDefaults := !m.Traits.Authoritative && !m.Traits.Partial
	if k := m.Key(key); takesDefaults && k.Owner != label.User {
		return InProviderDefaults
	}
	return InResource
}
