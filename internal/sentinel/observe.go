package sentinel

import (
	"cmp"
	"context"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// observeAll takes in one feed event, with the assets that its own repeats, and returns their records.
func (s *Sentinel) observeAll(ctx context.Context, o ownership.Observation) (refs []store.Ref, err error) {
	s.lastEvent.Store(s.now().Unix())
	for _, asset := range append(o.Embedded, o) {
		ref, err := s.observe(ctx, asset)
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref)
	}
	return refs, nil
}

func (s *Sentinel) observe(ctx context.Context, o ownership.Observation) (store.Ref, error) {
	if o.Project != nil {
		if err := s.linkProject(ctx, *o.Project); err != nil {
			return store.Ref{}, err
		}
	}
	// The first guess costs no read. A record under it is the right one, or about to be moved whole.
	key := catalog.Identity(o.Name, s.cachedID(catalog.Project(o.Name)))
	ref := refOf(kindRecords, key)
	docs, err := s.Store.Get(ctx, ref)
	if err != nil || s.alreadyKnown(docs[0], o) {
		return ref, err
	}
	if key, err = s.identity(ctx, o.Name); err != nil {
		return ref, err
	}
	if linked := refOf(kindRecords, key); linked != ref {
		ref = linked
		if docs, err = s.Store.Get(ctx, ref); err != nil {
			return ref, err
		}
	}
	news := false
	err = s.updateDocs(ctx, change{edit: func(r *record) (bool, error) {
		r.Key, r.Handle = key, cmp.Or(o.Handle, r.Handle)
		news = r.Observe(o, s.now())
		return news, nil
	}}, docs)
	if err == nil && news && o.UID != "" {
		err = s.matchObject(ctx, o.UID)
	}
	return ref, err
}

// alreadyKnown reports whether an observation would leave a record as it is, as most do. The live
// maps are enough to tell, unless some value is sensitive.
func (s *Sentinel) alreadyKnown(doc store.Doc, o ownership.Observation) bool {
	var r ownership.Record
	if !store.Peek(doc, "live", &r.Live) || r.Live.HasSealed() && store.Decode(doc, &r) != nil {
		return false
	}
	return !r.Observe(o, s.now())
}

// attribute takes in one audit entry. It may come before its change or after.
func (s *Sentinel) attribute(ctx context.Context, call feed.Call) error {
	key, err := s.identity(ctx, cmp.Or(call.Handle, call.Resource))
	if err == nil && call.Handle != "" {
		key, err = s.findHandle(ctx, key)
	}
	if err != nil || key == "" {
		return err
	}
	return s.update(ctx, change{edit: func(r *record) (bool, error) {
		r.Key, r.late = key, r.Attribute(call.Call, s.now())
		return r.changed(), nil
	}}, refOf(kindRecords, key))
}

// findHandle returns the identity of the resource that audit entries know by a handle, or "".
// A handle can be used again after a deletion, so a resource that exists comes first.
func (s *Sentinel) findHandle(ctx context.Context, handle string) (key string, err error) {
	err = visit(ctx, s, store.Query{Kind: kindRecords, Tag: tag("handle", handle)}, func(_ store.Doc, r *record) error {
		if key == "" || r.Live != nil && !r.Live.Deleted {
			key = r.Key
		}
		return nil
	})
	return key, err
}
