package records

import (
	"cmp"
	"context"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// Observe takes in what the feed showed of one asset, and returns its record. If that is what the
// record has already, it costs one read.
func (s *Service) Observe(ctx context.Context, o ownership.Observation) (store.Ref, error) {
	// The first guess costs no read. A record under it is the right one, or about to be moved whole.
	key := catalog.Identity(o.Name, s.projects.Cached(catalog.Project(o.Name)))
	ref := Ref(key)
	found, err := s.db.Get(ctx, ref)
	if err != nil || s.alreadyHas(found[0], o) {
		return ref, err
	}
	if key, err = s.Identity(ctx, o.Name); err != nil {
		return ref, err
	}
	if linked := Ref(key); linked != ref {
		ref = linked
		if found, err = s.db.Get(ctx, ref); err != nil {
			return ref, err
		}
	}

	changed := false
	err = s.update(ctx, Change{Edit: func(r *Record) (bool, error) {
		r.Key, r.Handle = key, cmp.Or(o.Handle, r.Handle)
		changed = r.Observe(o, s.clock.Now())
		return changed, nil
	}}, found)
	if err != nil || !changed {
		return ref, err
	}
	if o.UID != "" {
		err = s.MatchUIDs(ctx, o.UID)
	}
	return ref, err
}

// alreadyHas reports whether an observation would leave a record as it is, as most do. The live maps
// are enough to tell, unless some value is sensitive.
func (s *Service) alreadyHas(doc store.Doc, o ownership.Observation) bool {
	var r ownership.Record
	if !docs.Peek(doc, "live", &r.Live) {
		return false
	}
	if r.Live.HasRedacted() && docs.Decode(doc, &r) != nil {
		return false
	}
	return !r.Observe(o, s.clock.Now())
}
