package docs

import (
	"cmp"
	"context"
	"errors"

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

// Visit decodes each document that a query finds, until do fails.
func Visit[T any](ctx context.Context, db store.Store, q store.Query, do func(store.Doc, *T) error) error {
	q.Limit = cmp.Or(q.Limit, 5*PageSize)
	for page, err := range store.Pages(ctx, db, q) {
		if err != nil {
			return err
		}
		for _, doc := range page {
			var v T
			if err := Decode(doc, &v); err != nil {
				return err
			}
			if err := do(doc, &v); errors.Is(err, ErrStop) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}
