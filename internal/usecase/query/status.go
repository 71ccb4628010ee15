package query

import (
	"context"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

// Status is what needs attention.
type Status struct {
	Findings []ShownFinding `json:"findings"`
	// Undelivered lists the destinations that are failing, and Stale the stacks that cannot be trusted.
	Undelivered []outbox.Backlog `json:"undelivered,omitempty"`
	Stale       []estate.Stack   `json:"stale_stacks,omitempty"`
	// LeftOut counts, by resource, the findings that its record has no room for.
	LeftOut map[string]int `json:"left_out,omitempty"`
	// Skipped counts the documents that could not be read, any of which may hold findings.
	Skipped int `json:"skipped,omitempty"`
	// Stacks counts all stacks, and Hidden the pending and muted findings that are left out.
	Stacks int `json:"-"`
	Hidden int `json:"-"`
}

// Tally counts findings: the open ones by severity, and the pending and muted ones together.
type Tally struct {
	Open   map[engine.Severity]int
	Others int
	// Hidden is how many of the others are not shown.
	Hidden int
}

// Count counts a finding, and reports whether it is shown: if it is open, or all are.
func (t *Tally) Count(status engine.Status, severity engine.Severity, all bool) bool {
	if status == engine.Open {
		if t.Open == nil {
			t.Open = map[engine.Severity]int{}
		}
		t.Open[severity]++
		return true
	}
	t.Others++
	if !all {
		t.Hidden++
	}
	return all
}

// Shown returns how many findings are shown.
func (t Tally) Shown() int {
	n := t.Others - t.Hidden
	for _, open := range t.Open {
		n += open
	}
	return n
}

// NeedsAction reports whether any finding is open, and is drift or a violation.
func (t Tally) NeedsAction() bool { return t.Open[engine.Drift]+t.Open[engine.Violation] > 0 }

// Status returns the open findings; with all, the pending and muted ones too. It holds them in memory.
func (s *Service) Status(ctx context.Context, all bool) (*Status, error) {
	findings, err := s.Findings(ctx, policy.Matcher{})
	if err != nil {
		return nil, err
	}
	status, err := s.StatusWithoutFindings(ctx)
	if err != nil {
		return nil, err
	}
	for _, f := range findings {
		status.add(f, all)
	}
	return status, nil
}

// StatusWithoutFindings returns what Status says of stacks and destinations.
func (s *Service) StatusWithoutFindings(ctx context.Context) (*Status, error) {
	status := &Status{Findings: []ShownFinding{}}
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return nil, err
	}
	err = s.Records.Visit(ctx, records.TagCrowded, func(r *records.Stored) error {
		if status.LeftOut == nil {
			status.LeftOut = map[string]int{}
		}
		status.LeftOut[r.Name] = r.LeftOut
		return nil
	})
	if err != nil {
		return nil, err
	}
	list, err := s.listStacks(ctx, cfg.Policy)
	if err != nil {
		return nil, err
	}
	status.Stacks = len(list)
	status.Stale = slices.DeleteFunc(list, func(st estate.Stack) bool { return !st.Stale })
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
		st.add(ShownFinding{View: wire.ViewOf(f, r.Name, r.AssetType)}, all)
	}
}

func (st *Status) add(f ShownFinding, all bool) {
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

// Tally counts the findings.
func (st *Status) Tally() Tally {
	t := Tally{Others: st.Hidden, Hidden: st.Hidden}
	for _, f := range st.Findings {
		t.Count(f.Status, f.Severity, true)
	}
	return t
}

// NeedsAction reports whether any finding is open, and is drift or a violation.
func (st *Status) NeedsAction() bool { return st.Tally().NeedsAction() }
