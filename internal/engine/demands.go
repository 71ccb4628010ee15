package engine

import (
	"cmp"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// demand is what one requirement asks of one label, for one claim.
type demand struct {
	allowed    policy.Allowed
	severity   Severity
	compliance Compliance
	claim      *ownership.Claim
	stack      string // under its alias, if it has one
}

// requiredLabel is one label with every demand on it, the enforced ones first.
type requiredLabel struct {
	label.Ref
	demands []demand
}

// requiredLabels returns the labels that the policy requires in one map.
func (j judge) requiredLabels(field label.Field, live label.Labels, known bool) (labels []requiredLabel) {
	r, p := j.record, j.conditions.Policy
	claims, serviceMade := r.DecidingClaims(), false
	if len(claims) == 0 {
		claims, serviceMade = []*ownership.Claim{noClaim}, catalog.IsServiceMade(r.AssetType, r.Name, r.Live.OriginalKeys())
	}
	for _, claim := range claims {
		stack := p.Alias(claim.Stack)
		subject := j.conditions.Subject(r, Verdict{Ref: label.Ref{Field: field}, Stack: stack})
		for i := range p.Require {
			requirement := &p.Require[i]
			exempt := serviceMade && !requirement.ServiceMade
			if exempt || !requirement.IsOn(field) || !requirement.Match.Matches(subject) {
				continue
			}
			for key, allowed := range requirement.Labels {
				at := slices.IndexFunc(labels, func(l requiredLabel) bool { return l.Key == key })
				if at < 0 {
					at, labels = len(labels), append(labels, requiredLabel{Ref: label.Ref{Field: field, Key: key}})
				}
				labels[at].add(demand{allowed, severityOf(requirement), complianceOf(live.Slot(key), known, allowed), claim, stack})
			}
		}
	}
	return labels
}

func severityOf(r *policy.Requirement) Severity {
	if r.OnlyWarns() {
		return Info
	}
	return Violation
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

func (l *requiredLabel) add(d demand) {
	at := slices.IndexFunc(l.demands, func(other demand) bool { return other.severity == Info })
	if at < 0 || d.severity == Info {
		at = len(l.demands)
	}
	l.demands = slices.Insert(l.demands, at, d)
}

// compliance is the worst of the demands'.
func (l requiredLabel) compliance() Compliance {
	return slices.MaxFunc(l.demands, func(a, b demand) int { return cmp.Compare(a.compliance, b.compliance) }).compliance
}

func (l requiredLabel) breached() []demand {
	return slices.DeleteFunc(slices.Clone(l.demands), func(d demand) bool { return d.compliance != Breached })
}

// breachingClaims returns the claims for which the label breaches a demand, the most severe first.
func (l requiredLabel) breachingClaims() (claims []*ownership.Claim) {
	for _, d := range l.breached() {
		if !slices.Contains(claims, d.claim) {
			claims = append(claims, d.claim)
		}
	}
	return claims
}

// severityFor returns that of the worst breach for one of the breaching stacks.
func (l requiredLabel) severityFor(stack string) Severity {
	if slices.ContainsFunc(l.breached(), func(d demand) bool { return d.stack == stack && d.severity == Violation }) {
		return Violation
	}
	return Info
}

// binding returns the demands that a fix must meet, the breached ones first. Those that only warn do not
// bind the fix of a violation.
func (l requiredLabel) binding() []demand {
	met := slices.DeleteFunc(slices.Clone(l.demands), func(d demand) bool { return d.compliance == Breached })
	all := append(l.breached(), met...)
	isViolation := all[0].severity == Violation
	return slices.DeleteFunc(all, func(d demand) bool { return isViolation && d.severity == Info })
}

// isMetBy reports whether a value would end the breach.
func (l requiredLabel) isMetBy(value string) bool {
	return !slices.ContainsFunc(l.binding(), func(d demand) bool { return !d.allowed.Has(value) })
}

// allowed returns what would end the breach.
func (l requiredLabel) allowed() (allowed policy.Allowed) {
	for _, d := range l.binding() {
		allowed = narrower(allowed, d.allowed)
	}
	return allowed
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
