package query

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/remedy"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// ShownFinding is a finding as commands print it.
type ShownFinding struct {
	wire.View
	Project string          `json:"project,omitempty"`
	Fix     remedy.Commands `json:"fix,omitzero"`
	// Old means that a plan leaves a breach as it was.
	Old bool `json:"old,omitzero"`
	// Source is the finding itself, and Record the document that has it. Only a store sets them.
	Source *engine.Finding `json:"-"`
	Record store.Ref       `json:"-"`
	// Waiting means that it is pending, or that a newer value of its key is.
	Waiting bool `json:"-"`
}

// Found is a finding with its resource's details. It can be encoded as JSON, for sorting in a temporary file.
type Found struct {
	Resource, AssetType, Project string
	Finding                      engine.Finding
	Record                       store.Ref
	Waiting                      bool // as in ShownFinding
}

func foundOn(r *records.Stored, f engine.Finding, c engine.Conditions) Found {
	return Found{r.Name, r.AssetType, r.Project(c.ProjectID), f, r.Ref(), r.HasPending(f.Ref)}
}

// View returns the finding as a notice has it.
func (f Found) View() wire.View { return wire.ViewOf(f.Finding, f.Resource, f.AssetType) }

// Shown returns the finding as commands print it.
func (f Found) Shown() ShownFinding {
	shown := ShownFinding{View: f.View(), Project: f.Project, Source: &f.Finding, Record: f.Record, Waiting: f.Waiting}
	if !f.Waiting { // it may well be an apply at work, which a fix would undo
		shown.Fix = remedy.For(f.Resource, f.AssetType, f.Finding)
	}
	return shown
}

// visit calls do for each record that has the tag, with the conditions under which to match its findings.
func (s *Service) visit(ctx context.Context, tag string, do func(*records.Stored, engine.Conditions) error) error {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return err
	}
	if err := s.Projects.CacheAll(ctx); err != nil {
		return err
	}
	return s.Records.Visit(ctx, tag, func(r *records.Stored) error {
		return do(r, engine.Conditions{Now: s.Clock.Now(), Policy: cfg.Policy, ProjectID: s.Records.CachedProjectID(r)})
	})
}

// EachRecord returns a function that visits every record, with the conditions under which to judge it.
func (s *Service) EachRecord(ctx context.Context) func(do func(*engine.Record, engine.Conditions) error) error {
	return func(do func(*engine.Record, engine.Conditions) error) error {
		return s.visit(ctx, "", func(r *records.Stored, c engine.Conditions) error { return do(&r.Record, c) })
	}
}

// VisitFindings calls do with each resource's open, muted and pending findings that a matcher selects,
// if it has any. The resources come in no order.
func (s *Service) VisitFindings(ctx context.Context, m policy.Matcher, do func([]Found) error) error {
	return s.visit(ctx, records.TagOpen, func(r *records.Stored, c engine.Conditions) error {
		var found []Found
		for _, f := range slices.Concat(r.Findings, r.Pending) {
			if v, selected := c.Select(&r.Record, f.Verdict, m); selected {
				f.Verdict = v
				found = append(found, foundOn(r, f, c))
			}
		}
		if len(found) == 0 {
			return nil
		}
		return do(found)
	})
}

// Findings returns the open, muted and pending findings that a matcher selects, in order of resource.
func (s *Service) Findings(ctx context.Context, m policy.Matcher) (findings []ShownFinding, _ error) {
	err := s.VisitFindings(ctx, m, func(found []Found) error {
		for _, f := range found {
			findings = append(findings, f.Shown())
		}
		return nil
	})
	sortByResource(findings)
	return findings, err
}

// FindingsOf returns the findings of the resource that a user names, the pending ones last.
func (s *Service) FindingsOf(ctx context.Context, name string) (found []Found, _ error) {
	r, err := s.Records.FindByName(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, f := range slices.Concat(r.Findings, r.Pending) {
		found = append(found, foundOn(r, f, engine.Conditions{ProjectID: s.Records.CachedProjectID(r)}))
	}
	return found, nil
}

func sortByResource(findings []ShownFinding) {
	slices.SortStableFunc(findings, func(a, b ShownFinding) int { return strings.Compare(a.Resource, b.Resource) })
}

// ShownAcceptance is an accepted finding.
type ShownAcceptance struct {
	Finding ShownFinding `json:"finding"`
	Reason  string       `json:"reason"`
	By      string       `json:"by,omitempty"`
	At      time.Time    `json:"at"`
	Until   time.Time    `json:"until,omitzero"`
}

// Acceptances returns those whose findings a matcher selects, in order of resource. It reads every record.
func (s *Service) Acceptances(ctx context.Context, m policy.Matcher) ([]ShownAcceptance, error) {
	list := []ShownAcceptance{}
	err := s.visit(ctx, "", func(r *records.Stored, c engine.Conditions) error {
		for _, a := range r.Accepted {
			f := a.Finding
			f.Ref, f.Expected, f.Actual = a.Ref, a.Expected, a.Actual
			f.Status, f.Reason = engine.Resolved, engine.Accepted
			if _, selected := c.Select(&r.Record, f.Verdict, m); selected {
				shown := foundOn(r, f, c).Shown()
				shown.Fix.Accept = ""
				list = append(list, ShownAcceptance{shown, a.Reason, a.By, a.At, a.Until})
			}
		}
		return nil
	})
	slices.SortStableFunc(list, func(a, b ShownAcceptance) int { return strings.Compare(a.Finding.Resource, b.Finding.Resource) })
	return list, err
}

// AcceptancesOf returns those of the resource that has a full name.
func (s *Service) AcceptancesOf(ctx context.Context, name string) ([]engine.Acceptance, error) {
	r, err := s.Records.FindByFullName(ctx, name)
	if err != nil {
		return nil, err
	}
	return r.Accepted, nil
}
