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
func (s *Service) Observe(ctx context.Context, o ownership.Observation, reads *Reads) (store.Ref, error) {
	// Try the cached project ID first, to save a read. A record found under a project number will be moved later.
	key := catalog.Identity(o.Name, s.projects.Cached(catalog.Project(o.Name)))
	ref := Ref(key)
	found, err := s.db.Get(ctx, ref)
	if err != nil || s.alreadyHas(found[0], o) {
		return ref, err
	}
	key, err = s.Identity(ctx, o.Name)
	if err != nil {
		return ref, err
	}
	if linked := Ref(key); linked != ref {
		ref = linked
		found, err = s.db.Get(ctx, ref)
		if err != nil {
			return ref, err
		}
	}

	changed := false
	err = s.update(ctx, Change{Reads: reads, Edit: func(r *Stored) (bool, error) {
		r.Key, r.Handle = key, cmp.Or(o.Handle, r.Handle)
		changed = r.Observe(o, s.clock.Now())
		readsAreOff := reads == nil
		if readsAreOff {
			r.BelieveUnchecked()
		}
		return changed, nil
	}}, found)
	if err != nil || !changed {
		return ref, err
	}
	if o.UID != "" {
		err = s.MatchUIDs(ctx, []string{o.UID}, nil)
	}
	return ref, err
}

// alreadyHas reports whether an observation would leave a record as it is, as most do.
func (s *Service) alreadyHas(doc store.Doc, o ownership.Observation) bool {
	var brief struct {
		Fingerprint ownership.Fingerprint `json:"fingerprint"`
	}
	if doc.Version == 0 || docs.DecodeAsIs(doc, &brief) != nil {
		return false
	}
	if brief.Fingerprint.Matches(o) {
		return true
	}
	var r Stored
	return docs.Decode(doc, &r) == nil && !r.Observe(o, s.clock.Now())
}
