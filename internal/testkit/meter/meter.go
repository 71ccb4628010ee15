// Package meter counts what a store is asked to do.
package meter

import (
	"context"
	"sync/atomic"

	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// Store counts the documents that another reads and writes, as Firestore bills them.
type Store struct {
	store.Store
	Reads, Writes atomic.Int64
}

// Get implements store.Store.
func (m *Store) Get(ctx context.Context, refs ...store.Ref) ([]store.Doc, error) {
	m.Reads.Add(int64(len(refs)))
	return m.Store.Get(ctx, refs...)
}

// Find implements store.Store. A query that finds nothing costs one read.
func (m *Store) Find(ctx context.Context, q store.Query) ([]store.Doc, error) {
	docs, err := m.Store.Find(ctx, q)
	m.Reads.Add(int64(max(1, len(docs))))
	return docs, err
}

// Commit implements store.Store.
func (m *Store) Commit(ctx context.Context, writes ...store.Write) error {
	m.Writes.Add(int64(len(writes)))
	return m.Store.Commit(ctx, writes...)
}
