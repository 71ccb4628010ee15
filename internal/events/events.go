// Package events takes in what Google says has happened: feed events and audit entries.
package events

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/clock"
	"github.com/driftsentinel/drift-sentinel/internal/evidence"
	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/health"
	"github.com/driftsentinel/drift-sentinel/internal/liveread"
	"github.com/driftsentinel/drift-sentinel/internal/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// Service takes in events. It is safe for concurrent use.
type Service struct {
	records *records.Service
	reads   *liveread.Service
	clock   clock.Clock

	mu        sync.Mutex
	lastAsset time.Time
	delays    health.FeedDelays
}

// New returns a Service.
func New(r *records.Service, reads *liveread.Service, c clock.Clock) *Service {
	return &Service{records: r, reads: reads, clock: c}
}

// AssetChanged takes in one feed event, with its embedded assets, and returns their records.
func (s *Service) AssetChanged(ctx context.Context, o evidence.Observation) (refs []store.Ref, _ error) {
	s.noteArrival(o)
	if o.Project != nil {
		if err := s.records.LinkProject(ctx, *o.Project); err != nil {
			return nil, err
		}
	}
	reads := s.reads.NewBatch()
	var retryErr error
	for _, embedded := range o.Embedded {
		ref, err := s.records.Observe(ctx, embedded, reads)
		if err == nil {
			refs = append(refs, ref)
		} else if !records.IsUnusable(err) { // which doctor names, and which is no fault of this event
			retryErr = errors.Join(retryErr, err)
		}
	}
	ref, err := s.records.Observe(ctx, o, reads)
	if err == nil {
		refs = append(refs, ref)
	}
	// A failure that another delivery may mend comes first, or the event would be rejected with work undone.
	return refs, cmp.Or(retryErr, s.reads.Run(ctx, reads), err)
}

func (s *Service) noteArrival(o evidence.Observation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastAsset = s.clock.Now()
	if !o.Time.IsZero() {
		s.delays.Add(o.AssetType, o.Time, s.lastAsset)
	}
}

// LastAssetChange implements heartbeat.Feed.
func (s *Service) LastAssetChange() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastAsset
}

// TakeDelays implements heartbeat.Feed.
func (s *Service) TakeDelays() (delays health.FeedDelays) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delays, s.delays = s.delays, health.FeedDelays{}
	return delays
}

// CallMade takes in one audit entry, which may come before its change or after. With live reads it also
// looks at the resource, and returns its record.
func (s *Service) CallMade(ctx context.Context, call feed.Call) (refs []store.Ref, _ error) {
	key, err := s.records.Identity(ctx, cmp.Or(call.Handle, call.Resource))
	if err == nil && call.Handle != "" {
		key, err = s.records.FindByHandle(ctx, key)
	}
	if err != nil || key == "" {
		return nil, err
	}
	reads := s.reads.NewBatch()
	wantsRead := s.reads.Enabled && !call.IsUnderWay && !call.Failed
	if wantsRead {
		refs = []store.Ref{records.Ref(key)}
	}
	err = s.records.Update(ctx, records.Change{Reads: reads, Edit: func(r *records.Record) (bool, error) {
		r.Key = key
		r.AddCall(call.Call, s.clock.Now())
		// The last entry of a long operation can look like a repeat of its first.
		if isUnread := r.Changed() || !r.Reads.HasFollowed(call.Time); wantsRead && isUnread {
			r.RequestRead(call.Time, call.IsDelete, s.clock.Now())
		}
		return r.Changed(), nil
	}}, records.Ref(key))
	if err != nil {
		return nil, err
	}
	return refs, s.reads.Run(ctx, reads)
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
