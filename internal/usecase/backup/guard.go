package backup

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// ErrUnfinishedImport means that a store holds only part of an export.
var ErrUnfinishedImport = errors.New(`an import into this store has not finished, so it is incomplete; wait for it, or run "import" again with the same file`)

// Guard returns a store that fails with ErrUnfinishedImport until an import has ended.
//
// Only an empty store can be imported into. So once the store has shown a document, and after that no
// marker, it is whole for good, and the guard costs nothing more.
func Guard(db store.Store) store.Store { return &guard{Store: db} }

// CheckWhole returns ErrUnfinishedImport if an import into the store has not ended.
func CheckWhole(ctx context.Context, db store.Store) error {
	return (&guard{Store: db}).check(ctx, false)
}

type guard struct {
	store.Store
	isWhole atomic.Bool
}

// check fails if the import marker exists. hasDocuments says that the caller has just seen a document
// in the store, so that a missing marker need never be looked for again.
func (g *guard) check(ctx context.Context, hasDocuments bool) error {
	if g.isWhole.Load() {
		return nil
	}
	found, err := g.Store.Get(ctx, markerRef)
	if err != nil {
		return err
	}
	return g.conclude(found[0], hasDocuments)
}

func (g *guard) conclude(marker store.Doc, hasDocuments bool) error {
	if marker.Version != 0 {
		return ErrUnfinishedImport
	}
	if hasDocuments {
		g.isWhole.Store(true)
	}
	return nil
}

// Get asks for the marker in the same call, so that a cold start waits no longer.
func (g *guard) Get(ctx context.Context, refs ...store.Ref) ([]store.Doc, error) {
	if g.isWhole.Load() {
		return g.Store.Get(ctx, refs...)
	}
	found, err := g.Store.Get(ctx, append(slices.Clip(refs), markerRef)...)
	if err != nil {
		return nil, err
	}
	found, marker := found[:len(refs)], found[len(refs)]
	exists := func(doc store.Doc) bool { return doc.Version != 0 }
	if err := g.conclude(marker, slices.ContainsFunc(found, exists)); err != nil {
		return nil, err
	}
	return found, nil
}

func (g *guard) Find(ctx context.Context, q store.Query) ([]store.Doc, error) {
	found, err := g.Store.Find(ctx, q)
	if err != nil {
		return nil, err
	}
	if err := g.check(ctx, len(found) > 0); err != nil {
		return nil, err
	}
	return found, nil
}

// Commit checks for the marker after writing too. An import that began meanwhile may overwrite what was
// written, so the caller must not acknowledge it.
func (g *guard) Commit(ctx context.Context, writes ...store.Write) error {
	if err := g.check(ctx, false); err != nil {
		return err
	}
	if err := g.Store.Commit(ctx, writes...); err != nil {
		return err
	}
	stores := func(w store.Write) bool { return w.Op == store.Put || w.Op == store.Set }
	return g.check(ctx, slices.ContainsFunc(writes, stores))
}

func (g *guard) Sweep(ctx context.Context, now time.Time) error {
	if err := g.check(ctx, false); err != nil {
		return err
	}
	return g.Store.Sweep(ctx, now)
}
