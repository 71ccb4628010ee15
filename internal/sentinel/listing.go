package sentinel

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// listing is the fingerprints of one page's records and projects.
type listing struct {
	Seen []uint64 `json:"seen"`
}

func fingerprint(name string) uint64 {
	sum := sha256.Sum256([]byte(name))
	return binary.BigEndian.Uint64(sum[:])
}

// currentTypes corrects former names, and drops retired types and repeats.
func currentTypes(names []string) (current []string) {
	for _, name := range names {
		if name = catalog.CurrentName(name); !catalog.IsRetired(name) && !slices.Contains(current, name) {
			current = append(current, name)
		}
	}
	return current
}

// restart begins the listing again.
func (sc *scanning) restart(now time.Time) {
	sc.Query.PageToken, sc.Query.ReadTime = "", time.Time{}
	sc.Run, sc.Started, sc.Assets = newToken(), now, 0
}

// covers reports whether the listing has every resource of that type.
func (sc *scanning) covers(assetType string) bool {
	return slices.Contains(sc.Query.AssetTypes, assetType) && !catalog.IsRetired(assetType)
}

func (s *Sentinel) listStep(ctx context.Context, sc *scanning, t *tally) error {
	const maxRestarts = 3
	// Old names come from a flag, a message or a stored job. Pages listed under them lack those types.
	if current := currentTypes(sc.Query.AssetTypes); !slices.Equal(current, sc.Query.AssetTypes) {
		sc.Query.AssetTypes = current
		sc.restart(s.now())
	}
	page, err := sc.Search.next(ctx, s.Inventory, &sc.Query)
	if errors.Is(err, feed.ErrPageExpired) && sc.Query.PageToken != "" && sc.Restarts < maxRestarts {
		sc.restart(s.now())
		sc.Restarts++
		return nil
	} else if err != nil || page == nil {
		return err
	}
	readTime := cmp.Or(sc.Query.ReadTime, page.ReadTime, s.now()).UTC()
	if sc.Batch != "" {
		if err := s.Store.Commit(ctx, s.openBatch(sc.Batch)); err != nil {
			return err
		}
	}
	seen, err := s.snapshot(ctx, change{batch: sc.Batch, tally: t}, page.Assets, readTime)
	if err != nil {
		return err
	}
	index := store.Index{Tags: []string{tag("run", sc.Run)}, Expires: s.now().Add(scanMemory)}
	if err := s.Store.Commit(ctx, set(refOf(kindPages, sc.Run+sc.Query.PageToken), seen, index)); err != nil {
		return err
	}
	// A bucket's name holds no project, so it can be found only by the project's number.
	if len(page.Assets) > 0 && len(page.Assets[0].Ancestors) > 0 && strings.HasPrefix(sc.Query.Scope, "projects/") {
		sc.Scopes = distinct(append(sc.Scopes, page.Assets[0].Ancestors[0]))
	}
	sc.Query.ReadTime, sc.Query.PageToken, sc.Listed = readTime, page.Next, page.Next == ""
	sc.Assets += len(page.Assets)
	s.OnProgress("scanning "+sc.Query.Scope, sc.Assets, 0)
	return nil
}

// snapshot takes in one page of assets.
func (s *Sentinel) snapshot(ctx context.Context, ch change, assets []ownership.Observation, readTime time.Time) (l listing, err error) {
	type listed struct {
		key    string
		assets []ownership.Observation
	}
	for _, o := range assets {
		if o.Project != nil {
			if err := s.linkProject(ctx, *o.Project); err != nil {
				return l, err
			}
		}
	}
	var refs []store.Ref
	var uids []string
	byID, ids := map[string]*listed{}, map[string]string{}
	for _, o := range assets {
		key, err := s.identityWith(ctx, o.Name, ids)
		if err != nil {
			return l, err
		}
		ref := refOf(kindRecords, key)
		if byID[ref.ID] == nil {
			byID[ref.ID], refs = &listed{key: key}, append(refs, ref)
		}
		byID[ref.ID].assets = append(byID[ref.ID].assets, o)
		l.Seen = append(l.Seen, fingerprint(ref.ID))
		if len(o.Ancestors) > 0 {
			l.Seen = append(l.Seen, fingerprint(o.Ancestors[0]))
		}
		if o.UID != "" {
			uids = append(uids, o.UID)
		}
	}
	slices.Sort(l.Seen)
	l.Seen = slices.Compact(l.Seen)
	ch.edit = func(r *record) (bool, error) {
		for _, o := range byID[r.doc.ID].assets {
			r.Key, r.Handle = byID[r.doc.ID].key, cmp.Or(o.Handle, r.Handle)
			// The state has had since the change to explain it, however late the change is heard of.
			r.Snapshot(o, readTime, engine.FeedDelay(o.AssetType, s.grace()), engine.Earliest(o.Time, s.now()))
		}
		return r.changed(), nil
	}
	err = each(s, slices.Collect(slices.Chunk(refs, pageSize)), func(refs []store.Ref) error { return s.update(ctx, ch, refs...) })
	if err := s.passOver(ctx, err); err != nil {
		return l, err
	}
	return l, each(s, uids, func(uid string) error { return s.matchObject(ctx, uid) })
}

// missingStep concludes that records of the scope that the whole listing lacked are gone.
func (s *Sentinel) missingStep(ctx context.Context, sc *scanning, t *tally) error {
	if sc.seen == nil {
		sc.seen = map[uint64]bool{}
		err := visit(ctx, s, store.Query{Kind: kindPages, Tag: tag("run", sc.Run), Limit: 50}, func(_ store.Doc, l *listing) error {
			for _, f := range l.Seen {
				sc.seen[f] = true
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	seen := func(name string) bool { return sc.seen[fingerprint(name)] }
	// A listing this old may have lost its pages, and would then seem to lack everything.
	trusted := s.now().Before(sc.Started.Add(scanMemory))
	ch := change{batch: sc.Batch, tally: t, skip: seen, edit: func(r *record) (bool, error) {
		// A project that a folder wholly lacks has more likely moved than been emptied.
		moved := strings.HasPrefix(sc.Query.Scope, "folders/") && !seen("projects/"+r.ProjectNumber())
		if !trusted || moved || slices.ContainsFunc(r.Formerly, seen) || !sc.covers(r.AssetType) {
			return false, nil
		}
		r.Missed(sc.Query.ReadTime, engine.FeedDelay(r.AssetType, s.grace()), s.now())
		return r.doc.Version != 0 && r.changed(), nil
	}}
	done, err := s.sweepStep(ctx, ch, tag("in", sc.Scopes[0]), &sc.After)
	if done {
		sc.Scopes, sc.After = sc.Scopes[1:], ""
	}
	return err
}
