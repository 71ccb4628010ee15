package outbox

import (
	"context"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// firstSearchPage is small, since all of its items may turn out to be held. Each later page is twice as large.
const firstSearchPage = 10

// search is a paged query over some of a chat's lanes.
type search struct {
	prefixes []lane
	after    store.Cursor
	limit    int
}

func searches(prefixes []lane, after store.Cursor) (all []search) {
	for some := range slices.Chunk(prefixes, store.MaxTags) {
		all = append(all, search{some, after, firstSearchPage})
	}
	return all
}

func (x search) query(destination string, most int) store.Query {
	q := store.Query{Kind: docs.Outbox, After: x.after, Limit: min(x.limit, most)}
	for _, prefix := range x.prefixes {
		q.AnyTag = append(q.AnyTag, prefix.tag(destination))
	}
	return q
}

// unheldLanes returns the prefixes of the lanes that no digest holds.
func (s *sender) unheldLanes(ch *Channel) []lane {
	causes, all := ch.Pace.HeldCauses(s.now())
	if all {
		return []lane{promptLane}
	}
	prefixes := []lane{promptLane, allCauses}
	for _, cause := range causes {
		prefixes = without(prefixes, causeLane(cause))
	}
	return prefixes
}

// searchLanes adds to q the items of the lanes that wait for nothing, until it has most that may be posted.
func (s *sender) searchLanes(ctx context.Context, ch *Channel, q *chatQueue, most int) error {
	todo := searches(s.unheldLanes(ch), store.Cursor{})
	for len(todo) > 0 && most > 0 {
		x := todo[0]
		todo = todo[1:]
		page, err := s.outbox.Store.Find(ctx, x.query(s.name, most))
		if err != nil {
			return err
		}
		if len(page) == 0 {
			continue
		}
		x.after, x.limit = store.Cursor{ID: page[len(page)-1].ID}, min(2*x.limit, 5*docs.PageSize)
		rest := x.prefixes
		refusedStream := ""
		waiting := map[lane]bool{}
		for doc, it := range docs.DecodeEach[alert.Item](ctx, s.outbox.Store, page) {
			if err := s.noteBatch(ctx, q, it.Batch()); err != nil {
				return err
			}
			l := laneOf(doc, s.name)
			heldForDigest := ch.Pace.IsHeld(*it, s.now()) && !ch.Pace.IsCounted(*it)
			waits := q.unfinished[it.Batch()] || heldForDigest
			waitsWithLane := waits && l == causeLane(it.Cause())
			if waitsWithLane {
				rest, waiting[l] = without(rest, l), true
				continue
			}
			q.add(doc, *it)
			if s.itemIsBackingOff(*it, ch) {
				refusedStream = it.Stream
			}
			if it.Stream != refusedStream {
				most--
			}
		}
		if len(waiting) > 0 {
			todo = append(todo, searches(rest, x.after)...)
		} else {
			todo = append(todo, x)
		}
	}
	q.partial = len(todo) > 0
	return nil
}

// fileAll gives a lane to each of a chat's items that has none.
func (s *sender) fileAll(ctx context.Context) error {
	q := queueOf(s.name)
	q.Limit = docs.PageSize
	var stream string
	var streamLane lane
	for page, err := range store.Pages(ctx, s.outbox.Store, q) {
		if err != nil || !s.mayStart() {
			return err
		}
		var moves []revision
		for doc, it := range docs.DecodeEach[alert.Item](ctx, s.outbox.Store, page) {
			if it.Stream != stream {
				stream, streamLane = it.Stream, ownLane(*it, s.policy)
			}
			if laneOf(doc, s.name) == noLane {
				moves = append(moves, moveTo(doc, streamLane))
			}
		}
		if err := s.outbox.rewrite(ctx, moves...); err != nil {
			return err
		}
	}
	return nil
}
