package outbox

import (
	"context"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// maxQueue bounds how many items one digest holds, and so the memory that it takes.
const maxQueue = 10_000

// chatQueue is the items that may be posted to a chat, in order of ID.
type chatQueue struct {
	items []alert.Item
	// unfinished says, by name, which of their batches are still finding things.
	unfinished map[string]bool
	// mayHaveRefused means that items which were refused may be queued besides.
	mayHaveRefused bool
}

// readQueue reads a chat's queue, without the streams that wait for a refused item.
func (s *sender) readQueue(ctx context.Context, ch *Channel) (q chatQueue, err error) {
	waiting := ""
	err = docs.Visit(ctx, s.outbox.Store, queueOf(s.name), func(_ store.Doc, it *alert.Item) error {
		if s.itemIsBackingOff(*it, ch) {
			waiting, q.mayHaveRefused = it.Stream, true
		}
		if it.Stream == waiting {
			return nil
		}
		if q.items = append(q.items, *it); len(q.items) == maxQueue {
			return docs.ErrStop
		}
		return nil
	})
	if err != nil {
		return q, err
	}
	q.unfinished = map[string]bool{}
	for _, it := range q.items {
		name := it.Batch()
		if _, known := q.unfinished[name]; name == "" || known {
			continue
		}
		var b Batch
		if _, err := docs.LoadOrReset(ctx, s.outbox.Store, batchRef(name), &b); err != nil {
			return q, err
		}
		q.unfinished[name] = s.now().Before(b.Until)
	}
	return q, nil
}

// withoutDigested returns a writer's items without those that should join a digest which is due.
func (s *sender) withoutDigested(ctx context.Context, ch *Channel, own []alert.Item) ([]alert.Item, error) {
	mayJoin := func(it alert.Item) bool { return ch.Pace.DigestMayWait(it, s.now()) }
	if !slices.ContainsFunc(own, mayJoin) {
		return own, nil
	}
	q := queueOf(s.name)
	q.Limit = len(own) + 1
	first, err := s.outbox.Store.Find(ctx, q)
	refs := itemRefs(own)
	if othersWait := slices.ContainsFunc(first, func(doc store.Doc) bool { return !slices.Contains(refs, doc.Ref) }); othersWait {
		own = slices.DeleteFunc(own, mayJoin)
	}
	return own, err
}

// readOwn returns those of a writer's items that are still queued, and have none before them in their streams.
func (s *sender) readOwn(ctx context.Context, own []alert.Item) (chatQueue, error) {
	found, err := s.outbox.Store.Get(ctx, itemRefs(slices.Concat(own, predecessors(own)))...)
	if err != nil {
		return chatQueue{}, err
	}
	queued := map[string]bool{}
	for _, doc := range found {
		queued[doc.ID] = doc.Version != 0
	}
	q := chatQueue{mayHaveRefused: true}
	for _, it := range own {
		previous := it
		previous.Position--
		_, previousWasRead := queued[previous.ID()]
		isFirst := previous.Position == 0 || previousWasRead && !queued[previous.ID()]
		if queued[it.ID()] && isFirst {
			q.items = append(q.items, it)
		}
	}
	slices.SortFunc(q.items, func(a, b alert.Item) int { return strings.Compare(a.ID(), b.ID()) })
	return q, nil
}
