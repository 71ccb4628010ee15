package meter

import (
	"context"
	"sync/atomic"

	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// Kind counts the reads of one collection, as Firestore bills them.
type Kind struct {
	store.Store
	Kind  store.Kind
	Reads atomic.Int64
}

// Get implements store.Store.
func (m *Kind) Get(ctx context.Context, refs ...store.Ref) ([]store.Doc, error) {
	for _, ref := range refs {
		if ref.Kind == m.Kind {
			m.Reads.Add(1)
		}
	}
	return m.Store.Get(ctx, refs...)
}

// Find implements store.Store. A query that finds nothing costs one read.
func (m *Kind) Find(ctx context.Context, q store.Query) ([]store.Doc, error) {
	docs, err := m.Store.Find(ctx, q)
	if q.Kind == m.Kind {
		m.Reads.Add(int64(max(1, len(docs))))
	}
	return docs, err
}
