package outbox

import (
	"cmp"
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
	// unfinished says, by batch name, whether the batch is still open.
	unfinished map[string]bool
	// mayHaveRefused means that the stored queue may also hold refused items.
	mayHaveRefused bool
	// partial means that more items are ready than were read.
	partial bool

	// read has every item that was read, and stored has their documents, by ID.
	read   []alert.Item
	stored map[string]store.Doc
	// unread has, by ID, the queued predecessors of those items that are in lanes which were not read.
	unread map[string]store.Doc
}

func (q *chatQueue) add(doc store.Doc, it alert.Item) {
	q.read, q.stored[doc.ID] = append(q.read, it), doc
}

// readQueue reads all of a short queue. Of a long one it reads only the lanes that wait for nothing.
func (s *sender) readQueue(ctx context.Context, ch *Channel) (q chatQueue, err error) {
	q = chatQueue{unfinished: map[string]bool{}, stored: map[string]store.Doc{}, unread: map[string]store.Doc{}}
	head := queueOf(s.name)
	head.Limit = s.page
	err = docs.Visit(ctx, s.outbox.Store, head, func(doc store.Doc, it *alert.Item) error {
		q.add(doc, *it)
		if len(q.read) == s.page {
			return docs.ErrStop
		}
		return s.noteBatch(ctx, &q, it.Batch())
	})
	if err == nil && len(q.read) == s.page {
		err = s.readLongQueue(ctx, ch, &q)
	}
	s.chooseItems(ch, &q)
	return q, err
}

// readLongQueue replaces the head of the queue, which q holds, by the lanes that do not wait.
func (s *sender) readLongQueue(ctx context.Context, ch *Channel, q *chatQueue) error {
	if slices.ContainsFunc(q.read, func(it alert.Item) bool { return laneOf(q.stored[it.ID()], s.name) == noLane }) {
		if err := s.fileAll(ctx); err != nil {
			return err
		}
	}
	q.read, q.stored = nil, map[string]store.Doc{}
	q.mayHaveRefused = true
	most := maxQueue
	lastPostFailed := ch.Backoff != nil && !ch.Backoff.Retry.IsZero()
	if lastPostFailed {
		most = s.page // enough to learn whether the chat is back
	}
	if err := s.searchLanes(ctx, ch, q, most); err != nil {
		return err
	}
	slices.SortFunc(q.read, func(a, b alert.Item) int {
		return cmp.Or(strings.Compare(a.Stream, b.Stream), cmp.Compare(a.Position, b.Position))
	})
	// An item that changed lanes during the search may have been found twice.
	q.read = slices.CompactFunc(q.read, func(a, b alert.Item) bool { return a.Stream == b.Stream && a.Position == b.Position })
	found, err := s.outbox.getItems(ctx, predecessors(q.read))
	for _, doc := range found {
		if doc.Version != 0 {
			q.unread[doc.ID] = doc
		}
	}
	return err
}

// noteBatch records in q whether a batch is still open.
func (s *sender) noteBatch(ctx context.Context, q *chatQueue, name string) error {
	if _, known := q.unfinished[name]; name == "" || known {
		return nil
	}
	var b Batch
	_, err := docs.LoadOrReset(ctx, s.outbox.Store, batchRef(name), &b)
	q.unfinished[name] = s.now().Before(b.Until)
	return err
}

// chooseItems fills q.items from q.read. It leaves out what has been posted, and the streams that wait
// for a refused item, an unread item or an edit.
func (s *sender) chooseItems(ch *Channel, q *chatQueue) {
	q.read = slices.DeleteFunc(q.read, func(it alert.Item) bool { return s.posted[it.ID()] })
	q.items = nil
	waiting := ""
	for _, it := range q.read {
		if s.itemIsBackingOff(it, ch) {
			waiting, q.mayHaveRefused = it.Stream, true
		}
		if _, isBehind := q.unread[it.Previous().ID()]; isBehind || s.owesEdit[it.Stream] {
			waiting = it.Stream
		}
		if it.Stream != waiting {
			q.items = append(q.items, it)
		}
	}
}

// refile moves each unposted item to the lane of the first item that is still queued in its stream.
func (s *sender) refile(ctx context.Context, q chatQueue) error {
	var moves []revision
	var stream string
	var streamLane lane
	for _, it := range q.read {
		if s.posted[it.ID()] {
			continue
		}
		if it.Stream != stream {
			stream, streamLane = it.Stream, ownLane(it, s.policy)
		}
		if previous, isBehind := q.unread[it.Previous().ID()]; isBehind {
			streamLane = laneOf(previous, s.name)
		}
		if doc := q.stored[it.ID()]; laneOf(doc, s.name) != streamLane {
			moves = append(moves, moveTo(doc, streamLane))
		}
	}
	return s.outbox.rewrite(ctx, moves...)
}

// withoutDigested returns a writer's items without those that should join a digest which is due.
func (s *sender) withoutDigested(ctx context.Context, ch *Channel, own []alert.Item) ([]alert.Item, error) {
	// The digest takes its items from a cause's lane, or after a storm from all of them.
	digestLane := func(it alert.Item) lane {
		switch ch.Pace.DigestMayWait(it, s.now()) {
		case alert.Storm:
			return allCauses
		case alert.Digest:
			return causeLane(it.Cause())
		}
		return noLane
	}
	refs := itemRefs(own)
	othersWait := map[lane]bool{noLane: false}
	var rest []alert.Item
	for _, it := range own {
		l := digestLane(it)
		if _, known := othersWait[l]; !known {
			first, err := s.outbox.Store.Find(ctx, store.Query{Kind: docs.Outbox, Tag: l.tag(s.name), Limit: len(own) + 1})
			if err != nil {
				return nil, err
			}
			othersWait[l] = slices.ContainsFunc(first, func(doc store.Doc) bool { return !slices.Contains(refs, doc.Ref) })
		}
		if !othersWait[l] {
			rest = append(rest, it)
		}
	}
	return rest, nil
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
	for _, it := range docs.DecodeEach[alert.Item](ctx, s.outbox.Store, found[:len(own)]) {
		previous := it.Previous()
		_, previousWasRead := queued[previous.ID()]
		previousWasSent := previousWasRead && !queued[previous.ID()]
		isFirst := previous.Position == 0 || previousWasSent
		if queued[it.ID()] && isFirst {
			q.items = append(q.items, *it)
		}
	}
	slices.SortFunc(q.items, func(a, b alert.Item) int { return strings.Compare(a.ID(), b.ID()) })
	return q, nil
}
