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

// Preview judges every record by a policy, which it makes follow the stacks that have moved. It stores nothing.
func (s *Service) Preview(ctx context.Context, p *policy.Policy) (*Preview, error) {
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
		preview.add(&r.Record, c, cfg.Policy)
		if len(unused) > 0 {
			subjects := subjectsOf(&r.Record, c)
			maps.DeleteFunc(unused, func(_ string, m policy.Matcher) bool {
				m.Severity = nil // a route is not unused just because no finding has its severity today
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

func (p *Preview) add(r *engine.Record, c engine.Conditions, active *policy.Policy) {
	asActive := c
	asActive.Policy = active
	before := map[label.Ref]engine.Finding{}
	for _, f := range r.Findings {
		before[f.Ref] = f
	}
	engine.Judge(r, c)
	for _, f := range r.Findings {
		old, stays := before[f.Ref]
		delete(before, f.Ref)
		if !stays {
			p.Open++
			continue
		}
		if old.Kind != f.Kind || old.Severity != f.Severity {
			p.Change++
		}
		if !slices.Equal(asActive.Destinations(r, old.Verdict), c.Destinations(r, f.Verdict)) {
			p.Reroute++
		}
	}
	p.Resources++
	p.Resolve += len(before)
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
