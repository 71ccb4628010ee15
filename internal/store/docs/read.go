package docs

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// PageSize is how many documents are read, judged and committed together.
const PageSize = 200

// ErrStop ends a Visit early. Visit does not return it.
var ErrStop = errors.New("stop visiting")

// Load reads one document into v. If there is none, v is left alone and the Version is zero.
func Load(ctx context.Context, db store.Store, ref store.Ref, v any) (store.Doc, error) {
	found, err := db.Get(ctx, ref)
	if err != nil {
		return store.Doc{}, err
	}
	return found[0], Decode(found[0], v)
}

// Exists reports whether the store has a document.
func Exists(ctx context.Context, db store.Store, ref store.Ref) (bool, error) {
	found, err := db.Get(ctx, ref)
	return err == nil && found[0].Version != 0, err
}

// DB is a store in which one bad document stops no other.
type DB struct {
	store.Store
	// OnSkip is called for each document that is passed over. name is what it is about, if that is known.
	OnSkip func(ctx context.Context, doc store.Doc, name string, cause error)
}

// DecodeOrReset is Decode for a document that can be rebuilt. A damaged one is reported, and reads
// as empty, so that the next write replaces it.
func DecodeOrReset[T any](ctx context.Context, db *DB, doc store.Doc, v *T) error {
	err := Decode(doc, v)
	if !errors.Is(err, ErrDamaged) {
		return err
	}
	db.OnSkip(ctx, doc, "", err)
	*v = *new(T)
	return nil
}

// LoadOrReset is Load with DecodeOrReset.
func LoadOrReset[T any](ctx context.Context, db *DB, ref store.Ref, v *T) (store.Doc, error) {
	found, err := db.Get(ctx, ref)
	if err != nil {
		return store.Doc{}, err
	}
	return found[0], DecodeOrReset(ctx, db, found[0], v)
}

// DecodeEach yields the documents that can be decoded, and reports the others.
func DecodeEach[T any](ctx context.Context, db *DB, page []store.Doc) iter.Seq2[store.Doc, *T] {
	return func(yield func(store.Doc, *T) bool) {
		for _, doc := range page {
			v := new(T)
			if err := Decode(doc, v); err != nil {
				db.OnSkip(ctx, doc, "", err)
			} else if !yield(doc, v) {
				return
			}
		}
	}
}

// Visit calls do for each document that a query finds and DecodeEach yields, until do fails.
func Visit[T any](ctx context.Context, db *DB, q store.Query, do func(store.Doc, *T) error) error {
	q.Limit = cmp.Or(q.Limit, 5*PageSize)
	for page, err := range store.Pages(ctx, db, q) {
		if err != nil {
			return err
		}
		for doc, v := range DecodeEach[T](ctx, db, page) {
			if err := do(doc, v); errors.Is(err, ErrStop) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}
