package scan

import (
	"context"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// covers reports whether the listing has every resource of that type.
func (p *Progress) covers(assetType string) bool {
	return slices.Contains(p.Query.AssetTypes, assetType) && !catalog.IsRetired(assetType)
}

// saw reports whether the listing had a record, by its ID, or anything in a project.
func (p *Progress) saw(name string) bool { return p.seen[fingerprint(name)] }

// findMissing concludes, for the next records of the scope, that those which the listing lacked are gone.
func (s *Service) findMissing(ctx context.Context, p *Progress, counts *records.Counts) error {
	if err := s.loadPages(ctx, p); err != nil {
		return err
	}
	pagesMayHaveExpired := !s.Clock.Now().Before(p.Started.Add(pageLife))
	ch := records.Change{Batch: p.Batch, Counts: counts, Skip: p.saw, Edit: func(r *records.Record) (bool, error) {
		// A project that a folder wholly lacks has more likely moved than been emptied.
		projectMoved := strings.HasPrefix(p.Query.Scope, "folders/") && !p.saw("projects/"+r.ProjectNumber())
		wouldBeListed := p.covers(r.AssetType) && !projectMoved
		mayHaveBeenListed := pagesMayHaveExpired || slices.ContainsFunc(r.FormerIDs, p.saw)
		if !wouldBeListed || mayHaveBeenListed {
			return false, nil
		}
		r.Missed(p.Query.ReadTime, s.Clock.Now())
		return r.Exists() && r.Changed(), nil
	}}
	done, err := s.Records.UpdateNext(ctx, ch, records.TagInScope(p.Scopes[0]), &p.After)
	if done {
		p.Scopes, p.After = p.Scopes[1:], ""
	}
	return err
}

func (s *Service) loadPages(ctx context.Context, p *Progress) error {
	if p.seen != nil {
		return nil
	}
	p.seen = map[uint64]bool{}
	q := store.Query{Kind: docs.Pages, Tag: docs.Tag("run", p.Listing), Limit: 50}
	return docs.Visit(ctx, s.Store, q, func(_ store.Doc, page *Page) error {
		for _, f := range page.Seen {
			p.seen[f] = true
		}
		return nil
	})
}
