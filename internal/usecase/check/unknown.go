package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// unknowns lists the required labels that pass only because the plan does not tell enough.
func (p planned) unknowns(r *engine.Record, verdicts []engine.Verdict) (unknowns []Unknown) {
	add := func(v engine.Verdict, reason string) {
		unknowns = append(unknowns, Unknown{p.Address, v.Field, v.Key, reason})
	}
	isSettled := map[label.Ref]bool{}
	for _, v := range verdicts {
		m := p.After[v.Field]
		_, isThere := m.Labels[v.Key]
		switch {
		case v.Compliance == engine.Breached:
		case v.Compliance != engine.NotRequired && !isThere && m.MayHaveMore:
			add(v, "the plan does not tell whether it will be there")
		case v.Compliance == engine.Undecided:
			add(v, "the plan does not tell its value")
		default:
			continue
		}
		isSettled[v.Ref] = true
	}
	conditions := p.conditions()
	var untold []string
	conditions.Policy, untold = p.mayApply(r)
	if len(untold) == 0 {
		return unknowns
	}
	for _, v := range engine.Breaches(r, conditions) {
		_, isThere := p.After[v.Field].Labels[v.Key]
		if mayBreach := v.Compliance != engine.Compliant || !isThere; mayBreach && !isSettled[v.Ref] {
			add(v, "it may be required, and the plan does not tell the resource's "+strings.Join(untold, " or "))
		}
	}
	return unknowns
}

// mayApply returns the policy without the parts of its requirements' matchers that the plan cannot answer, and their names.
func (p planned) mayApply(r *engine.Record) (_ *policy.Policy, untold []string) {
	projects := []string{p.Project, catalog.Project(r.Name), r.ProjectNumber()}
	knowsNumber, knowsAny := slices.ContainsFunc(projects, catalog.IsProjectNumber), slices.Max(projects) != ""
	isNumber := func(pattern label.Pattern) bool { return catalog.IsProjectNumber(string(pattern)) }
	own := p.After[label.FieldLabels]
	isUnknown := func(key string, _ label.Patterns) bool {
		value, isThere := own.Labels[key]
		return isThere && !value.Whole() || !isThere && own.MayHaveMore
	}
	var require []policy.Requirement
	for _, requirement := range p.policy.Require {
		m, before := &requirement.Match, len(untold)
		if len(m.Project) > 0 && (!knowsAny || !knowsNumber && slices.ContainsFunc(m.Project, isNumber)) {
			m.Project, untold = nil, append(untold, "project")
		}
		if len(m.Resource) > 0 && p.Name == "" {
			m.Resource, untold = nil, append(untold, "name")
		}
		asked := len(m.Labels)
		m.Labels = maps.Clone(m.Labels)
		maps.DeleteFunc(m.Labels, isUnknown)
		if len(m.Labels) < asked {
			untold = append(untold, "labels")
		}
		if len(untold) > before {
			require = append(require, requirement)
		}
	}
	if len(untold) == 0 {
		return nil, nil
	}
	wider := *p.policy
	wider.Require = require
	slices.Sort(untold)
	return &wider, slices.Compact(untold)
}
