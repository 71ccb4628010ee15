// Package events takes in what Google says has happened: feed events and audit entries.
package events

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/clock"
	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// Service takes in events. It is safe for concurrent use.
type Service struct {
	records   *records.Service
	clock     clock.Clock
	lastAsset atomic.Int64 // in Unix seconds
}

// New returns a Service.
func New(r *records.Service, c clock.Clock) *Service { return &Service{records: r, clock: c} }

// AssetChanged takes in one feed event, with its embedded assets, and returns their records.
func (s *Service) AssetChanged(ctx context.Context, o ownership.Observation) (refs []store.Ref, _ error) {
	s.lastAsset.Store(s.clock.Now().Unix())
	if o.Project != nil {
		if err := s.records.LinkProject(ctx, *o.Project); err != nil {
			return nil, err
		}
	}
	for _, asset := range append(o.Embedded, o) {
		ref, err := s.records.Observe(ctx, asset)
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref)
	}
	return refs, nil
}

// LastAssetChange returns when this process last had a feed event, or zero.
func (s *Service) LastAssetChange() time.Time {
	if seconds := s.lastAsset.Load(); seconds != 0 {
		return time.Unix(seconds, 0).UTC()
	}
	return time.Time{}
}

// CallMade takes in one audit entry. It may come before its change or after.
func (s *Service) CallMade(ctx context.Context, call feed.Call) error {
	key, err := s.records.Identity(ctx, cmp.Or(call.Handle, call.Resource))
	if err == nil && call.Handle != "" {
		key, err = s.records.FindByHandle(ctx, key)
	}
	if err != nil || key == "" {
		return err
	}
	return s.records.Update(ctx, records.Change{Edit: func(r *records.Record) (bool, error) {
		r.Key = key
		r.AddCall(call.Call, s.clock.Now())
		return r.Changed(), nil
	}}, records.Ref(key))
}

// Settle judges records as if their timed waits were over. A lock still holds.
func (s *Service) Settle(ctx context.Context, refs []store.Ref) error {
	settle, ids := records.Change{Settle: true}, map[string]bool{}
	for page := range slices.Chunk(refs, docs.PageSize) {
		if err := s.records.Update(ctx, settle, page...); err != nil {
			return err
		}
	}
	// A record that was moved to its project's ID meanwhile is found by its former ID.
	for _, ref := range refs {
		ids[ref.ID] = true
	}
	settle.Edit = func(r *records.Record) (bool, error) {
		return slices.ContainsFunc(r.FormerIDs, func(id string) bool { return ids[id] }), nil
	}
	return s.records.UpdateTagged(ctx, settle, records.TagOpen)
}
