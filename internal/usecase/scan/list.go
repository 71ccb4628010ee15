package scan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// Page is the document that holds the fingerprints of one page's records and projects.
type Page struct {
	Seen []uint64 `json:"seen"`
}

func fingerprint(name string) uint64 {
	sum := sha256.Sum256([]byte(name))
	return binary.BigEndian.Uint64(sum[:])
}

// ListAll hands each page of a listing to take. It goes on without the types that Cloud Asset
// refuses, and returns them.
func ListAll(ctx context.Context, from Inventory, q feed.Query, take func([]ownership.Observation)) (refused []string, _ error) {
	var search TypeSearch
	for {
		page, err := search.next(ctx, from, &q)
		if err != nil {
			return nil, err
		} else if page == nil {
			continue
		}
		take(page.Assets)
		if page.Next == "" {
			return search.Refused, nil
		}
		q.PageToken = page.Next
	}
}

// restart begins the listing again.
func (p *Progress) restart(now time.Time) {
	p.Query.PageToken, p.Query.ReadTime = "", time.Time{}
	p.Listing = docs.NewToken()
	p.Started = now
	p.Assets = 0
}

// listNext makes the listing's next request, and takes in its assets.
func (s *Service) listNext(ctx context.Context, p *Progress, ch records.Change) error {
	const maxRestarts = 3
	page, err := p.Search.next(ctx, s.Inventory, &p.Query.Query)
	tokenExpired := errors.Is(err, feed.ErrPageExpired) && p.Query.PageToken != ""
	if tokenExpired && p.Restarts < maxRestarts {
		p.restart(s.Clock.Now())
		p.Restarts++
		return nil
	} else if err != nil || page == nil {
		return err
	}

	readTime := cmp.Or(p.Query.ReadTime, page.ReadTime, s.Clock.Now()).UTC()
	if err := s.Outbox.KeepBatchOpen(ctx, p.Batch); err != nil {
		return err
	}
	seen, err := s.observe(ctx, ch, page.Assets, readTime)
	if err != nil {
		return err
	}
	index := store.Index{Tags: []string{docs.Tag("run", p.Listing)}, Expires: s.Clock.Now().Add(pageLife)}
	if err := s.Store.Commit(ctx, docs.Set(docs.Ref(docs.Pages, p.Listing+p.Query.PageToken), seen, index)); err != nil {
		return err
	}
	// A bucket's name holds no project, so it can be found only by the project's number.
	hasAncestors := len(page.Assets) > 0 && len(page.Assets[0].Ancestors) > 0
	if hasAncestors && strings.HasPrefix(p.Query.Scope, "projects/") {
		p.Scopes = append(p.Scopes, page.Assets[0].Ancestors[0])
		slices.Sort(p.Scopes)
		p.Scopes = slices.Compact(p.Scopes)
	}
	p.Query.ReadTime = readTime
	p.Query.PageToken = page.Next
	p.Listed = page.Next == ""
	p.Assets += len(page.Assets)
	s.OnProgress("scanning "+p.Query.Scope, p.Assets, 0)
	return nil
}

// observe takes in one page of assets.
func (s *Service) observe(ctx context.Context, ch records.Change, assets []ownership.Observation, readTime time.Time) (page Page, _ error) {
	type resource struct {
		key    string
		assets []ownership.Observation
	}
	for _, o := range assets {
		if o.Project != nil {
			if err := s.Records.LinkProject(ctx, *o.Project); err != nil {
				return page, err
			}
		}
	}
	var refs []store.Ref
	var uids []string
	byID, identities := map[string]*resource{}, s.Records.Identities()
	for _, o := range assets {
		key, err := identities.Of(ctx, o.Name)
		if err != nil {
			return page, err
		}
		ref := records.Ref(key)
		if byID[ref.ID] == nil {
			byID[ref.ID], refs = &resource{key: key}, append(refs, ref)
		}
		byID[ref.ID].assets = append(byID[ref.ID].assets, o)
		page.Seen = append(page.Seen, fingerprint(ref.ID))
		if len(o.Ancestors) > 0 {
			page.Seen = append(page.Seen, fingerprint(o.Ancestors[0]))
		}
		if o.UID != "" {
			uids = append(uids, o.UID)
		}
	}
	slices.Sort(page.Seen)
	page.Seen = slices.Compact(page.Seen)

	ch.Edit = func(r *records.Stored) (bool, error) {
		listed := byID[r.Ref().ID]
		for _, o := range listed.assets {
			r.Key, r.Handle = listed.key, cmp.Or(o.Handle, r.Handle)
			r.Scanned(o, readTime, s.Clock.Now())
		}
		return r.Changed(), nil
	}
	if err := s.Records.UpdateMany(ctx, ch, refs, nil); err != nil {
		return page, err
	}
	return page, s.Records.MatchUIDs(ctx, uids, ch.Renew)
}
