package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// assetChanged takes in one feed event, with its embedded assets, and returns their records.
func (s *Service) assetChanged(ctx context.Context, o ownership.Observation) (refs []store.Ref, _ error) {
	s.arrivals.noteEvent(o, s.Clock.Now())
	if o.Project != nil {
		if err := s.Records.LinkProject(ctx, *o.Project); err != nil {
			return nil, err
		}
	}
	reads := s.Reads.NewBatch()
	var retryErr error
	for _, embedded := range o.Embedded {
		ref, err := s.Records.Observe(ctx, embedded, reads)
		if err == nil {
			refs = append(refs, ref)
		} else if !records.IsUnusable(err) { // doctor reports an unusable record, which is not this event's fault
			retryErr = errors.Join(retryErr, err)
		}
	}
	ref, err := s.Records.Observe(ctx, o, reads)
	if err == nil {
		refs = append(refs, ref)
	}
	// Prefer a retryable error, or the event would be rejected with work undone.
	return refs, cmp.Or(retryErr, s.Reads.Run(ctx, reads), err)
}

// callMade takes in one audit entry, which may come before its change or after. With live reads it also
// looks at the resource, and returns its record.
func (s *Service) callMade(ctx context.Context, call feed.Call) (refs []store.Ref, _ error) {
	s.arrivals.noteAuditEntry(s.Clock.Now())
	key, err := s.Records.Identity(ctx, cmp.Or(call.Handle, call.Resource))
	if err == nil && call.Handle != "" {
		key, err = s.Records.FindByHandle(ctx, key)
	}
	if err != nil || key == "" {
		return nil, err
	}
	reads := s.Reads.NewBatch()
	wantsRead := s.Reads.Enabled && !call.IsUnderWay && !call.Failed
	if wantsRead {
		refs = []store.Ref{records.Ref(key)}
	}
	err = s.Records.Update(ctx, records.Change{Reads: reads, Edit: func(r *records.Stored) (bool, error) {
		r.Key = key
		r.AddCall(call.Call, s.Clock.Now())
		// An entry that adds nothing to the record still calls for a read, if none has followed it.
		isUnread := r.Changed() || !r.Reads.HasFollowed(call.Time)
		if wantsRead && isUnread {
			r.RequestRead(call.Time, call.IsDelete, s.Clock.Now())
		}
		return r.Changed(), nil
	}}, records.Ref(key))
	if err != nil {
		return nil, err
	}
	return refs, s.Reads.Run(ctx, reads)
}

// settle judges records as if their timed waits were over. A lock still holds.
func (s *Service) settle(ctx context.Context, refs []store.Ref) error {
	settle, ids := records.Change{Settle: true}, map[string]bool{}
	for page := range slices.Chunk(refs, docs.PageSize) {
		if err := s.Records.Update(ctx, settle, page...); err != nil {
			return err
		}
	}
	// A record that was moved to its project's ID meanwhile is found by its former ID.
	for _, ref := range refs {
		ids[ref.ID] = true
	}
	settle.Edit = func(r *records.Stored) (bool, error) {
		return slices.ContainsFunc(r.FormerIDs, func(id string) bool { return ids[id] }), nil
	}
	return s.Records.UpdateTagged(ctx, settle, records.TagOpen)
}
