package docs

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/googleapis/gax-go/v2"

	"github.com/driftsentinel/drift-sentinel/internal/clock"
	"github.com/driftsentinel/drift-sentinel/internal/store"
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
	for some := range slices.Chunk(writes, 2*PageSize) {
		if err := db.Commit(ctx, some...); err != nil {
			return err
		}
	}
	return nil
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
