package docs

import (
	"context"
	"errors"
	"time"

	"github.com/googleapis/gax-go/v2"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
)

// Put writes v in place of doc, provided that nobody else has since doc was read.
func Put(doc store.Doc, v any, index store.Index) store.Write {
	doc.Format, doc.Body, doc.Index = Format, Encode(v), index
	return store.Write{Op: store.Put, Doc: doc}
}

// Set writes v, whatever is stored.
func Set(ref store.Ref, v any, index store.Index) store.Write {
	w := Put(store.Doc{Ref: ref}, v, index)
	w.Op = store.Set
	return w
}

// Remove deletes a document, whatever is stored.
func Remove(ref store.Ref) store.Write {
	return store.Write{Op: store.Delete, Doc: store.Doc{Ref: ref}}
}

// CommitAll makes writes that need not be atomic.
func CommitAll(ctx context.Context, db store.Store, writes []store.Write) error {
	var pending WriteSet
	for _, w := range writes {
		if !pending.HasRoomFor(w) {
			if err := db.Commit(ctx, pending.Take()...); err != nil {
				return err
			}
		}
		pending.Add(w)
	}
	if len(writes) == 0 {
		return nil
	}
	return db.Commit(ctx, pending.Take()...)
}

// WriteSet collects the writes of one commit, within bounds of count and size.
type WriteSet struct {
	writes []store.Write
	size   int
}

// HasRoomFor reports whether the set can take another write. An empty one can take any.
func (ws *WriteSet) HasRoomFor(w store.Write) bool {
	fits := len(ws.writes) < 2*PageSize && ws.size+w.Size() <= store.MaxCommit
	return fits || len(ws.writes) == 0
}

// Add appends a write.
func (ws *WriteSet) Add(w store.Write) {
	ws.writes = append(ws.writes, w)
	ws.size += w.Size()
}

// Take returns the writes, and empties the set.
func (ws *WriteSet) Take() []store.Write {
	writes := ws.writes
	*ws = WriteSet{}
	return writes
}

// Retry repeats a read, decide and commit for as long as other writers get there first.
func Retry(ctx context.Context, c clock.Clock, attempt func() error) error {
	const attempts = 60
	backoff := gax.Backoff{Initial: 4 * time.Millisecond, Max: 240 * time.Millisecond, Multiplier: 1.2}
	for n := 1; ; n++ {
		err := attempt()
		if !errors.Is(err, store.ErrConflict) || n == attempts {
			return err
		}
		if err := c.Sleep(ctx, backoff.Pause()); err != nil {
			return err
		}
	}
}
