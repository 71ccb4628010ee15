package records

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
)

// UnmatchedKey is the identity of a record until an asset has shown its uid.
func UnmatchedKey(uid string) string { return "uid:" + uid }

// FindByUIDs returns, by uid, the identity of each resource that has shown one of the uids. renew, if
// set, is called between requests.
func (s *Service) FindByUIDs(ctx context.Context, uids []string, renew func() error) (map[string]string, error) {
	var mu sync.Mutex
	keys := map[string]string{}
	err := parallel.Each(s.workers, slices.Collect(slices.Chunk(uids, store.MaxTags)), func(some []string) error {
		q := store.Query{Kind: docs.Records}
		for _, uid := range some {
			q.AnyTag = append(q.AnyTag, docs.Tag("uid", uid))
		}
		err := docs.Visit(ctx, s.db, q, func(_ store.Doc, r *Stored) error {
			mu.Lock()
			defer mu.Unlock()
			for _, uid := range some {
				if r.hasUID(uid) && r.Key != UnmatchedKey(uid) {
					keys[uid] = r.Key
				}
			}
			return nil
		})
		if err == nil && renew != nil {
			err = renew()
		}
		return err
	})
	return keys, err
}

func (r *Stored) hasUID(uid string) bool {
	return r.UID == uid || slices.ContainsFunc(r.Claims, func(c *ownership.Claim) bool { return c.UID == uid })
}

// MatchUIDs moves the claims that wait for each uid to the resource that has it. A sync and an event
// each call it after their own commit, so at least one of them sees the other's. renew may be nil.
func (s *Service) MatchUIDs(ctx context.Context, uids []string, renew func() error) error {
	return updatePages(ctx, s, Change{Renew: renew}, pagesOf(uids), func(_ Change, page []string) error {
		refs := make([]store.Ref, len(page))
		for i, uid := range page {
			refs[i] = Ref(UnmatchedKey(uid))
		}
		found, err := s.db.Get(ctx, refs...)
		if err != nil {
			return err
		}
		var waiting []string
		for i, doc := range found {
			if doc.Version != 0 {
				waiting = append(waiting, page[i])
			}
		}
		keys, err := s.FindByUIDs(ctx, waiting, nil)
		for _, uid := range slices.Sorted(maps.Keys(keys)) {
			err = errors.Join(err, s.move(ctx, Ref(UnmatchedKey(uid)), keys[uid]))
		}
		return err
	})
}
