package scan

import (
	"context"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// covers reports whether the listing has every resource of that type.
func (p *Progress) covers(assetType string) bool {
	return slices.Contains(p.Query.AssetTypes, assetType)
}

// saw reports whether the listing had a record, by its ID, or anything in a project.
func (p *Progress) saw(name string) bool { return p.seen[fingerprint(name)] }

// findMissing goes through the scope's next records, and marks as gone those that the listing lacked.
func (s *Service) findMissing(ctx context.Context, p *Progress, ch records.Change) error {
	if whole, err := s.loadPages(ctx, p); err != nil {
		return err
	} else if !whole {
		p.Scopes = nil // anything may have been on the page that cannot be read
		return nil
	}
	pagesMayHaveExpired := !s.Clock.Now().Before(p.Started.Add(pageLife))
	ch.Skip, ch.Edit = p.saw, func(r *records.Stored) (bool, error) {
		// If a folder's listing has nothing of a project, the project has more likely moved than been emptied.
		projectMoved := strings.HasPrefix(p.Query.Scope, "folders/") && !p.saw("projects/"+r.ProjectNumber())
		wouldBeListed := p.covers(r.AssetType) && !projectMoved
		mayHaveBeenListed := pagesMayHaveExpired || slices.ContainsFunc(r.FormerIDs, p.saw)
		if !wouldBeListed || mayHaveBeenListed {
			return false, nil
		}
		r.Missed(p.Query.ReadTime, s.Clock.Now())
		return r.Exists() && r.Changed(), nil
	}
	done, err := s.Records.UpdateNext(ctx, ch, records.TagInScope(p.Scopes[0]), &p.After)
	if done {
		p.Scopes, p.After = p.Scopes[1:], ""
	}
	return err
}

// loadPages reports whether every page could be read.
func (s *Service) loadPages(ctx context.Context, p *Progress) (whole bool, _ error) {
	if p.seen != nil {
		return true, nil
	}
	p.seen, whole = map[uint64]bool{}, true
	db := &docs.DB{Store: s.Store.Store, OnSkip: func(ctx context.Context, doc store.Doc, name string, cause error) {
		whole = false
		s.Store.OnSkip(ctx, doc, name, cause)
	}}
	q := store.Query{Kind: docs.Pages, Tag: docs.Tag("run", p.Listing), Limit: 50}
	err := docs.Visit(ctx, db, q, func(_ store.Doc, page *Page) error {
		for _, f := range page.Seen {
			p.seen[f] = true
		}
		return nil
	})
	return whole, err
}
