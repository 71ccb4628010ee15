package records

import (
	"context"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/projectids"
)

// Identity returns the key of the record of the resource that has this name.
func (s *Service) Identity(ctx context.Context, name string) (string, error) {
	return s.Identities().Of(ctx, name)
}

// Identities finds the keys of many records, and looks each project up once.
type Identities struct {
	service    *Service
	projectIDs map[string]string // empty for a project that has no link
}

// Identities returns a new Identities. It is not safe for concurrent use.
func (s *Service) Identities() Identities { return Identities{s, map[string]string{}} }

// Of is Service.Identity.
func (i Identities) Of(ctx context.Context, name string) (_ string, err error) {
	project := catalog.Project(name)
	id, asked := i.projectIDs[project]
	if !asked {
		id, err = i.service.ProjectID(ctx, project)
		if err != nil {
			return "", err
		}
		i.projectIDs[project] = id
	}
	return catalog.Identity(name, id), nil
}

// CachedProjectID returns the ID of a record's project, if this process knows it.
func (s *Service) CachedProjectID(r *Stored) string {
	if project := catalog.Project(r.Key); project != "" && !catalog.IsProjectNumber(project) {
		return project
	}
	return s.projects.Cached(r.ProjectNumber())
}

// ProjectID returns the ID of a project's number, or "" if it is no number or nothing can link them.
func (s *Service) ProjectID(ctx context.Context, number string) (string, error) {
	if id := s.projects.Cached(number); id != "" || !catalog.IsProjectNumber(number) {
		return id, nil
	}
	found, err := s.db.Get(ctx, projectids.Ref(number))
	if err != nil {
		return "", err
	}
	if id, err := s.projects.Decode(ctx, found[0]); err != nil || id != "" {
		return id, err
	}
	alias, err := s.resolveProject(ctx, number)
	return alias.ID, err
}

// ProjectNumber returns the number of a project's ID, or "" if nothing can link them.
func (s *Service) ProjectNumber(ctx context.Context, id string) (string, error) {
	if number, err := s.projects.Number(ctx, id); err != nil || number != "" {
		return number, err
	}
	alias, err := s.resolveProject(ctx, id)
	return alias.Number, err
}

func (s *Service) resolveProject(ctx context.Context, idOrNumber string) (ownership.ProjectAlias, error) {
	alias, err := s.projects.Resolve(ctx, idOrNumber)
	if err != nil {
		return alias, err
	}
	return alias, s.LinkProject(ctx, alias)
}

// LinkProject records that an ID and a number are one project, and moves the records that knew only
// the number.
func (s *Service) LinkProject(ctx context.Context, alias ownership.ProjectAlias) error {
	unmoved, err := s.projects.Link(ctx, alias)
	if unmoved == nil {
		return err
	}
	return s.moveToProjectID(ctx, *unmoved)
}

// FinishProjectLinks moves the records that were written under a number while it was being linked. It begins
// no project after the deadline.
func (s *Service) FinishProjectLinks(ctx context.Context, deadline time.Time) error {
	return s.projects.FinishLinks(ctx, func(ctx context.Context, alias ownership.ProjectAlias) error {
		if s.isPast(deadline) {
			return docs.ErrStop
		}
		return s.moveToProjectID(ctx, alias)
	})
}

func (s *Service) moveToProjectID(ctx context.Context, alias ownership.ProjectAlias) error {
	return s.Visit(ctx, docs.Tag("number", alias.Number), func(r *Stored) error {
		return s.move(ctx, r.Ref(), catalog.Identity(r.Key, alias.ID))
	})
}

// move merges a record into the one that has the given identity. If either is bad, both stay as they are.
func (s *Service) move(ctx context.Context, from store.Ref, key string) error {
	merge := Change{OnBad: func(b *BadRecord) { s.NoteBad(ctx, b) }}
	merge.Edit = func(r *Stored) (bool, error) {
		other, err := s.load(ctx, from)
		undecodable := err != nil && other.Exists()
		if undecodable {
			merge.OnBad(&BadRecord{Doc: other.doc, Cause: err})
			return false, nil
		} else if err != nil || !other.Exists() {
			return false, err
		}
		r.Key = key
		r.merge(other)
		return true, nil
	}
	return s.Update(ctx, merge, Ref(key))
}
