package query

import (
	"context"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/estate"
	"github.com/driftsentinel/drift-sentinel/internal/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/records"
)

// Status is what needs attention.
type Status struct {
	Findings []engine.View `json:"findings"`
	// Undelivered lists the destinations that are failing, and Stale the stacks that cannot be trusted.
	Undelivered []outbox.Backlog `json:"undelivered,omitempty"`
	Stale       []estate.Stack   `json:"stale_stacks,omitempty"`
	// Stacks counts all stacks, and Hidden the pending and muted findings that are left out.
	Stacks int `json:"-"`
	Hidden int `json:"-"`
}

// Status returns the open findings; with all, the pending and muted ones too.
func (s *Service) Status(ctx context.Context, all bool) (*Status, error) {
	status := &Status{Findings: []engine.View{}}
	err := s.Records.Visit(ctx, records.TagOpen, func(r *records.Record) error {
		status.Add(&r.Record, all)
		return nil
	})
	if err != nil {
		return nil, err
	}
	status.Sort()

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
		if all || f.Status == engine.Open {
			st.Findings = append(st.Findings, f.View(r.Name, r.AssetType))
		} else {
			st.Hidden++
		}
	}
}

// Sort puts the findings in order of resource.
func (st *Status) Sort() {
	slices.SortStableFunc(st.Findings, func(a, b engine.View) int { return strings.Compare(a.Resource, b.Resource) })
}

// HasDrift reports whether any finding is open and of severity drift.
func (st *Status) HasDrift() bool {
	return slices.ContainsFunc(st.Findings, func(f engine.View) bool { return f.Status == engine.Open && f.Severity == engine.Drift })
}
