// Package memory keeps documents in memory: alone for simulations, or over another store for dry runs.
package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// Store implements store.Store. The zero Store is empty and ready.
type Store struct {
	// Base, if set, supplies each document that has not been written here. It is only ever read.
	Base store.Store

	mu      sync.Mutex
	docs    map[store.Ref]store.Doc // a deleted one has Version zero
	version store.Version           // counts down, to stay clear of Base's
}

// Get implements store.Store.
func (m *Store) Get(ctx context.Context, refs ...store.Ref) ([]store.Doc, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.get(ctx, refs)
}

func (m *Store) get(ctx context.Context, refs []store.Ref) (docs []store.Doc, err error) {
	if m.Base == nil {
		docs = make([]store.Doc, len(refs))
	} else {
		docs, err = m.Base.Get(ctx, refs...)
	}
	if err != nil {
		return nil, err
	}
	for i, ref := range refs {
		if own, ok := m.docs[ref]; ok {
			docs[i] = own
		}
		docs[i].Ref = ref
	}
	return docs, ctx.Err()
}

// Commit implements store.Store.
func (m *Store) Commit(ctx context.Context, writes ...store.Write) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	refs := make([]store.Ref, len(writes))
	for i, w := range writes {
		refs[i] = w.Ref
	}
	stored, err := m.get(ctx, refs)
	if err := cmp.Or(err, store.CheckSizes(writes)); err != nil {
		return err
	}
	for i, w := range writes {
		if !conditionHolds(w, stored[i].Version) {
			return store.ErrConflict
		}
	}
	if m.docs == nil {
		m.docs = map[store.Ref]store.Doc{}
	}
	for _, w := range writes {
		switch {
		case w.Op == store.Put, w.Op == store.Set:
			m.version--
			w.Version, w.Due, w.Expires = m.version, w.Due.Truncate(time.Microsecond), w.Expires.Truncate(time.Microsecond)
			m.docs[w.Ref] = w.Doc
		case w.Op == store.Delete && m.Base != nil:
			m.docs[w.Ref] = store.Doc{}
		case w.Op == store.Delete:
			delete(m.docs, w.Ref)
		}
	}
	return nil
}

func conditionHolds(w store.Write, stored store.Version) bool {
	switch w.Op {
	case store.Put:
		return stored == w.Version
	case store.Delete:
		return w.Version == 0 || stored == w.Version
	case store.Require:
		return stored != 0
	}
	return true
}

// selects reports whether a document is in a query's results, on any page.
func selects(q store.Query, d store.Doc) bool {
	if d.Kind != q.Kind {
		return false
	}
	isDue := !d.Due.IsZero() && !d.Due.After(q.DueBy)
	dueMatches := q.DueBy.IsZero() || isDue
	tagMatches := q.Tag == "" || slices.Contains(d.Tags, q.Tag)
	anyTagMatches := len(q.AnyTag) == 0 || slices.ContainsFunc(q.AnyTag, func(tag string) bool { return slices.Contains(d.Tags, tag) })
	return dueMatches && tagMatches && anyTagMatches
}

// Find implements store.Store.
func (m *Store) Find(ctx context.Context, q store.Query) ([]store.Doc, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found, err := m.findInBase(ctx, q)
	if err != nil {
		return nil, err
	}
	byDue := !q.DueBy.IsZero()
	order := func(a, b store.Cursor) int {
		if byDue && !a.Due.Equal(b.Due) {
			return a.Due.Compare(b.Due)
		}
		return cmp.Compare(a.ID, b.ID)
	}
	place := func(d store.Doc) store.Cursor { return store.Cursor{Due: d.Due, ID: d.ID} }
	for _, d := range m.docs {
		if selects(q, d) && order(place(d), q.After) > 0 {
			found = append(found, d)
		}
	}
	slices.SortFunc(found, func(a, b store.Doc) int { return order(place(a), place(b)) })
	return store.PageOf(q, found).Docs, ctx.Err()
}

// findInBase returns at least a page of the documents that nothing written here hides.
func (m *Store) findInBase(ctx context.Context, q store.Query) (found []store.Doc, err error) {
	if m.Base == nil {
		return nil, nil
	}
	for page, err := range store.Pages(ctx, m.Base, q) {
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(page, func(d store.Doc) bool { _, hidden := m.docs[d.Ref]; return hidden })...)
		if page := store.PageOf(q, found); page.IsFull() {
			break
		}
	}
	return found, nil
}

// Sweep implements store.Store.
func (m *Store) Sweep(_ context.Context, now time.Time) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.docs, func(_ store.Ref, d store.Doc) bool { return !d.Expires.IsZero() && !d.Expires.After(now) })
	return nil
}

// Close implements store.Store. It leaves Base open.
func (m *Store) Close() error { return nil }
