package query

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/records"
	"github.com/driftsentinel/drift-sentinel/internal/remedy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/wire"
)

// Finding is a finding as commands print it.
type Finding struct {
	wire.View
	Project string          `json:"project,omitempty"`
	Fix     remedy.Commands `json:"fix,omitzero"`
	// Source is the finding itself, and Record the document that has it. Only a store sets them.
	Source *engine.Finding `json:"-"`
	Record store.Ref       `json:"-"`
	// Waiting means that it is pending, or that a newer value of its key is.
	Waiting bool `json:"-"`
}

func findingOf(r *records.Record, f engine.Finding, c engine.Conditions) Finding {
	shown := Finding{View: wire.ViewOf(f, r.Name, r.AssetType), Project: r.Project(c.ProjectID), Source: &f, Record: r.Ref()}
	if shown.Waiting = r.HasPending(f.Ref); !shown.Waiting { // it may well be an apply at work, which a fix would undo
		shown.Fix = remedy.For(r.Name, r.AssetType, f)
	}
	return shown
}

// visit calls do for each record that has the tag, with the conditions under which to match its findings.
func (s *Service) visit(ctx context.Context, tag string, do func(*records.Record, engine.Conditions)) error {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return err
	}
	if err := s.Projects.CacheAll(ctx); err != nil {
		return err
	}
	return s.Records.Visit(ctx, tag, func(r *records.Record) error {
		do(r, engine.Conditions{Now: s.Clock.Now(), Policy: cfg.Policy, ProjectID: s.Records.CachedProjectID(r)})
		return nil
	})
}

// Findings returns the open, muted and pending findings that a matcher selects, in order of resource.
func (s *Service) Findings(ctx context.Context, m policy.Matcher) (findings []Finding, _ error) {
	err := s.visit(ctx, records.TagOpen, func(r *records.Record, c engine.Conditions) {
		for _, f := range slices.Concat(r.Findings, r.Pending) {
			if v, selected := c.Select(&r.Record, f.Verdict, m); selected {
				f.Verdict = v
				findings = append(findings, findingOf(r, f, c))
			}
		}
	})
	sortByResource(findings)
	return findings, err
}

func sortByResource(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int { return strings.Compare(a.Resource, b.Resource) })
}

// Acceptance is an accepted finding.
type Acceptance struct {
	Finding Finding   `json:"finding"`
	Reason  string    `json:"reason"`
	By      string    `json:"by,omitempty"`
	At      time.Time `json:"at"`
	Until   time.Time `json:"until,omitzero"`
}

// Acceptances returns those whose findings a matcher selects, in order of resource. It reads every record.
func (s *Service) Acceptances(ctx context.Context, m policy.Matcher) ([]Acceptance, error) {
	list := []Acceptance{}
	err := s.visit(ctx, "", func(r *records.Record, c engine.Conditions) {
		for _, a := range r.Accepted {
			f := a.Finding
			f.Ref, f.Expected, f.Actual, f.Status, f.Reason = a.Ref, a.Expected, a.Actual, engine.Resolved, engine.Accepted
			if _, selected := c.Select(&r.Record, f.Verdict, m); selected {
				shown := findingOf(r, f, c)
				shown.Fix.Accept = ""
				list = append(list, Acceptance{shown, a.Reason, a.By, a.At, a.Until})
			}
		}
	})
	slices.SortStableFunc(list, func(a, b Acceptance) int { return strings.Compare(a.Finding.Resource, b.Finding.Resource) })
	return list, err
}
