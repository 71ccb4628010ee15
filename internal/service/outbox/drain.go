package outbox

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// readsPerDelivery is how many reads a pass earns for each item that it publishes: one for the item,
// one for its predecessor, and one to spare. So a pass goes on for as long as it is delivering.
const readsPerDelivery = 3

// drain is a tick's work on a publisher's queue. It makes two passes, each with a budget of reads: one
// over the items that were never tried, and one over the whole queue, from where the last tick stopped.
type drain struct {
	*sender
	untriedReads, queueReads int // what is left of each budget

	// These are reset for each lease.
	ch         *Channel
	publishing *publishing
	leased     bool
}

var errLostLease = errors.New("another process is sending")

// publishQueue sends what writers have left.
func (s *sender) publishQueue(ctx context.Context) error {
	d := drain{sender: s, untriedReads: 2 * s.page, queueReads: 2 * s.page}
	for s.mayStart() {
		more, err := d.underOneLease(ctx)
		if errors.Is(err, errLostLease) {
			return nil
		}
		if err != nil || !more {
			return err
		}
	}
	return nil
}

// underOneLease publishes what it can within one lease, and reports whether more may be ready to send.
func (d *drain) underOneLease(ctx context.Context) (more bool, err error) {
	ch, err := d.availableChannel(ctx)
	if ch == nil {
		return false, err
	}
	p := d.startPublishing()
	d.ch = ch
	d.publishing = p
	d.leased = false
	isFailing := ch.Backoff != nil
	from := ""
	if isFailing {
		from = ch.Backoff.After
		err = d.publishUntried(ctx)
	}
	next, reachedEnd := from, false
	if err == nil {
		next, reachedEnd, err = d.publishFrom(ctx, from)
	}
	sawAll := from == "" && reachedEnd
	result := outcome{mayHaveRefused: !sawAll || len(p.blocked) > 0, resumeAfter: &next}
	mayHaveMissed := !isFailing && !sawAll
	if mayHaveMissed && err == nil {
		err = d.publishUntried(ctx)
	}
	result.failure = p.failure

	failureIsOver := isFailing && !result.mayHaveRefused
	resumePointMoved := isFailing && next != from
	switch {
	case d.leased, err == nil && failureIsOver:
		err = errors.Join(err, d.release(ctx, result))
	case err == nil && resumePointMoved:
		ch.Backoff.After = next
		err = ignoreConflict(d.outbox.Store.Commit(ctx, docs.Put(ch.doc, ch, store.Index{})))
	}
	headIsLeft := reachedEnd && !sawAll
	if p.destinationIsDown() {
		return false, err
	}
	return p.mustStop() || headIsLeft, err
}

// publishUntried publishes the items of promptLane. An item leaves that lane when it fails, or is behind
// one that has failed.
func (d *drain) publishUntried(ctx context.Context) error {
	p := d.publishing
	clear(p.blocked)
	q := store.Query{Kind: docs.Outbox, Tag: promptLane.tag(d.name)}
	for d.untriedReads > 1 && !p.mustStop() {
		q.Limit = min(docs.PageSize, d.untriedReads/2)
		page, err := d.outbox.Store.Find(ctx, q)
		if err != nil || len(page) == 0 {
			return err
		}
		q.After.ID = page[len(page)-1].ID
		items := p.decode(ctx, page)
		previous := predecessors(items)
		found, err := d.outbox.getItems(ctx, previous)
		if err != nil {
			return err
		}
		p.blockBehind(previous, found)
		sent, err := d.publishPage(ctx, items)
		if err != nil {
			return err
		}
		d.untriedReads += sent*readsPerDelivery - len(page) - len(found)
	}
	return nil
}

// publishFrom publishes the queue's items whose IDs sort after from, and returns where to resume. Both
// places lie between two streams.
func (d *drain) publishFrom(ctx context.Context, from string) (next string, reachedEnd bool, _ error) {
	p := d.publishing
	clear(p.blocked)
	p.lastFailed, p.refusedRetries = "", 0
	q := queueOf(d.name)
	q.After.ID, next = from, from
	for d.queueReads > 0 && !p.mustStop() {
		q.Limit = min(docs.PageSize, d.queueReads)
		page, err := d.outbox.Store.Find(ctx, q)
		if err != nil {
			return next, false, err
		}
		if len(page) == 0 {
			return "", true, nil
		}
		q.After.ID = page[len(page)-1].ID
		sent, err := d.publishPage(ctx, p.decode(ctx, page))
		d.queueReads += sent*readsPerDelivery - len(page)
		switch {
		case err != nil:
			return next, false, err
		case p.destinationIsDown(), p.retriesAreSpent():
			d.queueReads = 0
			return idAfterStream(p.lastFailed), false, nil
		case !p.mustStop():
			next = idAfterStream(q.After.ID)
		}
	}
	return next, false, nil
}

// publishPage publishes the items that need not wait, and returns how many were taken.
func (d *drain) publishPage(ctx context.Context, page []alert.Item) (sent int, err error) {
	p := d.publishing
	var items []alert.Item
	var moves []revision
	for _, it := range page {
		isBackingOff := d.itemIsBackingOff(it, d.ch)
		leasedToWriter := d.now().Before(it.Claimed)
		if leasedToWriter || isBackingOff {
			p.blocked[it.Stream] = true
		}
		doc := p.stored[it.ID()]
		switch {
		case !p.blocked[it.Stream]:
			it.Claimed = time.Time{}
			items = append(items, it)
		case p.failed[it.Stream] && laneOf(doc, d.name) != noLane:
			moves = append(moves, moveTo(doc, noLane))
		}
	}
	if len(items) > 0 && !d.leased {
		d.leased, err = d.takeLease(ctx, d.ch)
		if !d.leased {
			return 0, cmp.Or(err, errLostLease)
		}
	}
	err = errors.Join(p.publishAll(ctx, items), d.outbox.rewrite(ctx, moves...))
	return len(p.removals), err
}

// idAfterStream returns an ID that sorts after every item in the given one's stream. An item's ID ends
// in "-POSITION".
func idAfterStream(id string) string { return id[:strings.LastIndex(id, "-")+1] + "z" }
