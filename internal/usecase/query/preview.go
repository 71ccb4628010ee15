package query

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
)

// Preview is what a policy would change if it became the active one.
type Preview struct {
	// Open and Resolve count findings. Change counts those that would stay, with another kind or severity.
	Open    int
	Resolve int
	Change  int
	// Reroute counts the findings that would stay, and whose next notice would go elsewhere.
	Reroute int
	// Resources counts all that were judged.
	Resources int
	// Unused names the rules, requirements and routes that match no key of any resource, such as "routes[1]".
	Unused []string
}

// Effect is what a policy would do to one finding.
type Effect string

// The effects, one for each of a Preview's counts. A finding can be both changed and rerouted.
const (
	WouldOpen    Effect = "open"
	WouldResolve Effect = "resolve"
	WouldReroute Effect = "reroute"
	WouldChange  Effect = "change"
)

// Affected is a finding that a Preview counts, as it would be, or as it is if it would resolve.
type Affected struct {
	Effect Effect
	Found
}

// Preview judges every record by a policy, which it makes follow the stacks that have moved. It stores nothing.
func (s *Service) Preview(ctx context.Context, p *policy.Policy) (*Preview, error) {
	return s.PreviewEach(ctx, p, func(Affected) error { return nil })
}

// PreviewEach is Preview, and also calls do with each finding that it counts. The resources come in no order.
func (s *Service) PreviewEach(ctx context.Context, p *policy.Policy, do func(Affected) error) (*Preview, error) {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return nil, err
	}
	p.Follow(cfg.Moves)
	all, err := s.Stacks.All(ctx)
	if err := errors.Join(err, s.Projects.CacheAll(ctx)); err != nil {
		return nil, err
	}
	c := engine.Conditions{Now: s.Clock.Now(), Grace: s.Settings.Grace(), Policy: p, Mutes: cfg.Mutes, Room: engine.StoredRoom, Stacks: map[string]engine.Activity{}}
	for _, st := range all {
		c.Stacks[st.Name] = st.Activity(p, "", c.Now)
	}
	preview, unused := &Preview{}, maps.Collect(p.Matchers())
	err = s.Records.Visit(ctx, "", func(r *records.Stored) error {
		c.ProjectID = s.Records.CachedProjectID(r)
		preview.Resources++
		for _, a := range affectedOn(r, c, cfg.Policy) {
			preview.count(a.Effect)
			if err := do(a); err != nil {
				return err
			}
		}
		if len(unused) > 0 {
			subjects := subjectsOf(&r.Record, c)
			maps.DeleteFunc(unused, func(_ string, m policy.Matcher) bool {
				m.Kind, m.Severity = nil, nil // a route is not unused just because no finding is of its sort today
				return slices.ContainsFunc(subjects, m.Matches)
			})
		}
		return nil
	})
	for name := range p.Matchers() {
		if _, isUnused := unused[name]; isUnused {
			preview.Unused = append(preview.Unused, name)
		}
	}
	return preview, err
}

func (p *Preview) count(e Effect) {
	switch e {
	case WouldOpen:
		p.Open++
	case WouldResolve:
		p.Resolve++
	case WouldReroute:
		p.Reroute++
	case WouldChange:
		p.Change++
	}
}

// affectedOn judges a record under new conditions, and returns how its findings differ from those under the active policy.
func affectedOn(stored *records.Stored, c engine.Conditions, active *policy.Policy) (affected []Affected) {
	add := func(e Effect, f engine.Finding) { affected = append(affected, Affected{e, foundOn(stored, f, c)}) }
	r, asActive := &stored.Record, c
	asActive.Policy = active
	before := slices.Clone(r.Findings)
	engine.Judge(r, c)
	for _, f := range r.Findings {
		at := slices.IndexFunc(before, func(old engine.Finding) bool { return old.Ref == f.Ref })
		if at < 0 {
			add(WouldOpen, f)
			continue
		}
		old := before[at]
		before = slices.Delete(before, at, at+1)
		if old.Kind != f.Kind || old.Severity != f.Severity {
			add(WouldChange, f)
		}
		if !slices.Equal(asActive.Destinations(r, old.Verdict), c.Destinations(r, f.Verdict)) {
			add(WouldReroute, f)
		}
	}
	for _, old := range before {
		add(WouldResolve, old)
	}
	return affected
}

// subjectsOf returns all that a matcher could select on a record: each key, for each stack.
func subjectsOf(r *engine.Record, c engine.Conditions) (subjects []policy.Subject) {
	verdicts := append(engine.Compare(r, c), engine.Verdict{Ref: label.Ref{Field: label.FieldLabels}})
	stacks := r.Stacks()
	if len(stacks) == 0 {
		stacks = []string{""}
	}
	for _, stack := range stacks {
		for _, v := range verdicts {
			v.Stack = c.Policy.Alias(stack)
			subjects = append(subjects, c.Subject(r, v))
		}
	}
	return subjects
}
