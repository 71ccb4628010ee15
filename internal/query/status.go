package query

import (
	"context"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/estate"
	"github.com/driftsentinel/drift-sentinel/internal/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/wire"
)

// Status is what needs attention.
type Status struct {
	Findings []Finding `json:"findings"`
	// Undelivered lists the destinations that are failing, and Stale the stacks that cannot be trusted.
	Undelivered []outbox.Backlog `json:"undelivered,omitempty"`
	Stale       []estate.Stack   `json:"stale_stacks,omitempty"`
	// Skipped counts the documents that could not be read, any of which may hold findings.
	Skipped int `json:"skipped,omitempty"`
	// Stacks counts all stacks, and Hidden the pending and muted findings that are left out.
	Stacks int `json:"-"`
	Hidden int `json:"-"`
}

// Status returns the open findings; with all, the pending and muted ones too.
func (s *Service) Status(ctx context.Context, all bool) (*Status, error) {
	return s.StatusOf(ctx, policy.Matcher{}, all)
}

// StatusOf is Status with only the findings that a matcher selects.
func (s *Service) StatusOf(ctx context.Context, m policy.Matcher, all bool) (*Status, error) {
	findings, err := s.Findings(ctx, m)
	if err != nil {
		return nil, err
	}
	status := &Status{Findings: []Finding{}}
	for _, f := range findings {
		status.add(f, all)
	}

	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return nil, err
	}
	list, err := s.listStacks(ctx, cfg.Policy)
	if err != nil {
		return nil, err
	}
	status.Stacks, status.Stale = len(list), slices.DeleteFunc(list, func(st estate.Stack) bool { return !st.Stale })
	for _, name := range outbox.Destinations(cfg.Policy) {
		b, err := s.Outbox.FailingBacklog(ctx, name)
		if err != nil {
			return nil, err
		}
		if b.Unsent > 0 {
			status.Undelivered = append(status.Undelivered, b)
		}
	}
	return status, nil
}

// Add adds a record's open findings; with all, its pending and muted ones too. Call Sort after the last.
func (st *Status) Add(r *engine.Record, all bool) {
	for _, f := range slices.Concat(r.Findings, r.Pending) {
		st.add(Finding{View: wire.ViewOf(f, r.Name, r.AssetType)}, all)
	}
}

func (st *Status) add(f Finding, all bool) {
	if all || f.Status == engine.Open {
		st.Findings = append(st.Findings, f)
	} else {
		st.Hidden++
	}
}

// Sort puts the findings in order of resource.
func (st *Status) Sort() { sortByResource(st.Findings) }

// Views returns the findings as a notice has them.
func (st *Status) Views() []wire.View {
	views := make([]wire.View, len(st.Findings))
	for i, f := range st.Findings {
		views[i] = f.View
	}
	return views
}

// NeedsAction reports whether any finding is open, and is drift or a violation.
func (st *Status) NeedsAction() bool {
	return slices.ContainsFunc(st.Findings, func(f Finding) bool { return f.Status == engine.Open && f.Severity.NeedsAction() })
}
