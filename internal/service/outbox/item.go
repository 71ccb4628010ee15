package outbox

import (
	"context"
	"errors"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

func itemRef(it alert.Item) store.Ref { return store.Ref{Kind: docs.Outbox, ID: it.ID()} }

func itemRefs(items []alert.Item) (refs []store.Ref) {
	for _, it := range items {
		refs = append(refs, itemRef(it))
	}
	return refs
}

// newItemWrite stores an item for the first time. Only rewrite and Redactions change it afterwards.
func newItemWrite(it alert.Item, p *policy.Policy) store.Write {
	return docs.Set(itemRef(it), it, store.Index{
		Tags:    itemTags(it, ownLane(it, p)),
		Expires: it.Queued.Add(max(p.History.Std(), policy.Default().History.Std())),
	})
}

func queueOf(destination string) store.Query {
	return store.Query{Kind: docs.Outbox, Tag: docs.Tag("to", destination)}
}

// getItems returns the document of each item.
func (o *Outbox) getItems(ctx context.Context, items []alert.Item) (all []store.Doc, _ error) {
	for refs := range slices.Chunk(itemRefs(items), 5*docs.PageSize) {
		found, err := o.Store.Get(ctx, refs...)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// predecessors returns the item before each of the items, unless it is one of them.
func predecessors(items []alert.Item) (previous []alert.Item) {
	given := map[string]bool{}
	for _, it := range items {
		given[it.ID()] = true
	}
	for _, it := range items {
		before := it.Previous()
		if before.Position > 0 && !given[before.ID()] {
			previous = append(previous, before)
		}
	}
	return previous
}

// revision is a change to a stored item and its lane.
type revision struct {
	doc    store.Doc // as last read, or only its Ref
	change func(*alert.Item, *lane)
}

// rewrite applies revisions to the items as they are stored now, so that it never restores a value that
// was redacted meanwhile, or an item that was delivered.
func (o *Outbox) rewrite(ctx context.Context, revisions ...revision) error {
	ctx = context.WithoutCancel(ctx)
	for some := range slices.Chunk(revisions, docs.PageSize) {
		var known []store.Doc
		var refs []store.Ref
		for _, r := range some {
			known, refs = append(known, r.doc), append(refs, r.doc.Ref)
		}
		mustRead := slices.ContainsFunc(known, func(doc store.Doc) bool { return doc.Version == 0 })
		err := docs.Retry(ctx, o.Clock, func() (err error) {
			if mustRead {
				known, err = o.Store.Get(ctx, refs...)
			}
			mustRead = true
			if err != nil {
				return err
			}
			return docs.CommitAll(ctx, o.Store, o.revised(ctx, known, some))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *Outbox) revised(ctx context.Context, found []store.Doc, revisions []revision) (writes []store.Write) {
	for i, doc := range found {
		if doc.Version == 0 {
			continue
		}
		var it alert.Item
		if err := docs.Decode(doc, &it); err != nil {
			o.Store.OnSkip(ctx, doc, "", err)
			continue
		}
		l := laneOf(doc, it.Destination)
		revisions[i].change(&it, &l)
		writes = append(writes, docs.Put(doc, it, store.Index{Tags: itemTags(it, l), Expires: doc.Expires}))
	}
	return writes
}

func moveTo(doc store.Doc, to lane) revision {
	return revision{doc, func(_ *alert.Item, l *lane) { *l = to }}
}

// Redactions returns the writes that hide a record's sensitive values in its unsent items.
func (o *Outbox) Redactions(ctx context.Context, stream string, r *ownership.Ledger) (writes []store.Write, err error) {
	err = docs.Visit(ctx, o.Store, store.Query{Kind: docs.Outbox, Tag: docs.Tag("of", stream)}, func(doc store.Doc, it *alert.Item) error {
		it.Redact(r)
		writes = append(writes, docs.Put(doc, it, doc.Index))
		return nil
	})
	return writes, err
}

func ignoreConflict(err error) error {
	if errors.Is(err, store.ErrConflict) {
		return nil
	}
	return err
}
