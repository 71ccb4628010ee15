package records

import (
	"context"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/projectids"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

// surroundings is all that judging needs besides the records: the settings and the stacks, read together.
type surroundings struct {
	read       time.Time
	settings   *settings.Settings
	stacks     []*stacks.Stack
	conditions engine.Conditions
}

// readSurroundings reads the settings, the records' stacks and their projects, in one call.
func (s *Service) readSurroundings(ctx context.Context, ch Change, edited []*Stored) (*surroundings, error) {
	var names, numbers []string
	for _, r := range edited {
		names = append(names, r.StacksInvolved()...)
		needsID := len(r.Claims) > 0 && s.CachedProjectID(r) == ""
		if needsID && r.ProjectNumber() != "" {
			numbers = append(numbers, r.ProjectNumber())
		}
	}
	names, numbers = distinct(names), distinct(numbers)
	refs := []store.Ref{settings.Ref}
	for _, name := range names {
		refs = append(refs, stacks.Ref(name))
	}
	for _, number := range numbers {
		refs = append(refs, projectids.Ref(number))
	}
	read := s.clock.Now()
	found, err := s.db.Get(ctx, refs...)
	if err != nil {
		return nil, err
	}
	stackDocs, projectDocs := found[1:1+len(names)], found[1+len(names):]

	cfg, err := s.settings.Decode(found[0])
	if err != nil {
		return nil, err
	}
	for i, number := range numbers {
		id, err := s.projects.Decode(ctx, projectDocs[i])
		unlinked := err == nil && id == ""
		if unlinked && cfg.Policy.MatchesProjects() {
			_, err = s.resolveProject(ctx, number)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := s.linkUnclaimed(ctx, edited, cfg.Policy); err != nil {
		return nil, err
	}
	c := engine.Conditions{
		Now: s.clock.Now(), Grace: s.settings.Grace(), Policy: cfg.Policy, Mutes: cfg.Mutes, Settle: ch.Settle, Batch: ch.Batch,
		Room: engine.StoredRoom, Stacks: make(map[string]engine.Activity, len(names)),
	}
	around := &surroundings{read: read, settings: cfg, conditions: c}
	for i, name := range names {
		st, err := s.stacks.Decode(ctx, stackDocs[i], name)
		if err != nil {
			return nil, err
		}
		around.stacks = append(around.stacks, st)
		c.Stacks[name] = st.Activity(c.Policy, ch.Writer.Token(), c.Now)
	}
	return around, nil
}

func (s *Service) conditionsFor(r *Stored, c engine.Conditions) engine.Conditions {
	c.ProjectID = s.CachedProjectID(r)
	return c
}

// linkUnclaimed looks up the projects of unclaimed resources, which can have findings only under requirements.
func (s *Service) linkUnclaimed(ctx context.Context, edited []*Stored, p *policy.Policy) error {
	if len(p.Require) == 0 {
		return nil
	}
	var numbers []string
	for _, r := range edited {
		if len(r.Claims) == 0 && s.CachedProjectID(r) == "" {
			numbers = append(numbers, r.ProjectNumber())
		}
	}
	for _, number := range distinct(numbers) {
		if _, err := s.ProjectID(ctx, number); err != nil {
			return err
		}
	}
	return nil
}
