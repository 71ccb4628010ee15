package outbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
)

// maxRefusedRetries is how many items may be refused again, one after another, before the other refused
// items are left for the next tick. It bounds the work on a destination that refuses everything.
const maxRefusedRetries = 64

// publishing is one attempt to publish some streams.
type publishing struct {
	sender   *sender
	deadline time.Time

	mu       sync.Mutex
	removals []store.Write // of the items that were published
	unsent   []revision
	stored   map[string]store.Doc // by ID, the items of the page that was last read
	// blocked has the streams that must wait, and failed those that wait for an item which has failed.
	blocked, failed map[string]bool
	// failure is an error of the destination itself if there was one, and else the first refusal of an item.
	failure        error
	refusedRetries int    // in a row
	lastFailed     string // the greatest of the failed items' IDs
}

func (s *sender) startPublishing() *publishing {
	return &publishing{sender: s, deadline: s.now().Add(startWindow), blocked: map[string]bool{}, failed: map[string]bool{}}
}

func (p *publishing) destinationIsDown() bool { return p.failure != nil && !isRefusal(p.failure) }
func (p *publishing) retriesAreSpent() bool   { return p.refusedRetries >= maxRefusedRetries }

func (p *publishing) mustStop() bool {
	hasTime := p.sender.now().Before(p.deadline) && p.sender.mayStart()
	return p.destinationIsDown() || !hasTime
}

// decode returns a page's items, and keeps their documents.
func (p *publishing) decode(ctx context.Context, page []store.Doc) (items []alert.Item) {
	p.stored = map[string]store.Doc{}
	for doc, it := range docs.DecodeEach[alert.Item](ctx, p.sender.outbox.Store, page) {
		p.stored[doc.ID] = doc
		items = append(items, *it)
	}
	return items
}

// publishAll publishes items, which are in order of ID, and records the result. Each stream goes in order
// and stops at its first failure.
func (p *publishing) publishAll(ctx context.Context, items []alert.Item) error {
	var streams [][]alert.Item
	for i, it := range items {
		if i == 0 || items[i-1].Stream != it.Stream {
			streams = append(streams, nil)
		}
		streams[len(streams)-1] = append(streams[len(streams)-1], it)
	}
	p.removals, p.unsent = nil, nil
	_ = parallel.Each(p.sender.outbox.Workers, streams, func(stream []alert.Item) error { // failures are kept in p
		for _, it := range stream {
			p.publish(ctx, it)
		}
		return nil
	})
	return errors.Join(p.sender.commitDelivered(ctx, p.removals), p.sender.outbox.rewrite(ctx, p.unsent...))
}

func (p *publishing) publish(ctx context.Context, it alert.Item) {
	isRetry := it.Refusals > 0
	p.mu.Lock()
	outOfRetries := isRetry && p.retriesAreSpent()
	skip := p.blocked[it.Stream] || p.mustStop() || outOfRetries
	p.mu.Unlock()
	var err error
	if !skip {
		err = p.sender.deliver(ctx, func(ctx context.Context) error { return p.sender.endpoint.Publisher.Publish(ctx, wire.Of(it.Notice)) })
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if !skip && err == nil {
		p.removals = append(p.removals, docs.Remove(itemRef(it)))
		p.refusedRetries = 0
		p.sender.sent.Add(1)
		return
	}
	p.blocked[it.Stream] = true
	p.leave(it, err)
	switch {
	case skip:
	case !isRefusal(err):
		p.failure, p.lastFailed = err, max(p.lastFailed, it.ID())
	case isRetry:
		p.failure, p.lastFailed = cmp.Or(p.failure, err), max(p.lastFailed, it.ID())
		p.refusedRetries++
	default:
		p.failure = cmp.Or(p.failure, err)
	}
}

// leave hands an item to a later tick. If that write fails, the item's lease expires by itself.
func (p *publishing) leave(it alert.Item, failure error) {
	if failure != nil && !errors.Is(failure, errCutShort) {
		p.failed[it.Stream] = true
	}
	doc := p.stored[it.ID()]
	streamHasFailed := p.failed[it.Stream]
	doc.Ref = itemRef(it)
	if it.Claimed.IsZero() && !streamHasFailed {
		return
	}
	p.unsent = append(p.unsent, revision{doc, func(stored *alert.Item, l *lane) {
		stored.Claimed = time.Time{}
		if isRefusal(failure) {
			p.sender.backOff(stored)
		}
		if streamHasFailed {
			*l = noLane
		}
	}})
}

// publishCommitted sends the items that this writer has just committed and leased.
func (s *sender) publishCommitted(ctx context.Context, items []alert.Item) error {
	items = slices.DeleteFunc(items, func(it alert.Item) bool { return it.Claimed.IsZero() })
	p := s.startPublishing()
	if err := p.blockWaitingStreams(ctx, items); err != nil {
		return err
	}
	err := p.publishAll(ctx, items)
	if p.failure != nil {
		err = errors.Join(p.failure, err, s.release(ctx, outcome{failure: p.failure}))
	}
	return err
}

// blockBehind blocks each stream whose previous item was found in the queue.
func (p *publishing) blockBehind(previous []alert.Item, found []store.Doc) {
	for i, doc := range found {
		if doc.Version != 0 {
			p.blocked[previous[i].Stream] = true
			p.failed[previous[i].Stream] = laneOf(doc, p.sender.name) == noLane
		}
	}
}

// blockWaitingStreams blocks each stream whose previous item is still unsent, and all of them while the
// destination is slow or backing off. To save each event a read, the notice topic is assumed healthy
// until this process has found it slow.
func (p *publishing) blockWaitingStreams(ctx context.Context, items []alert.Item) error {
	s, previous := p.sender, predecessors(items)
	refs := itemRefs(previous)
	_, wasSlow := s.outbox.slowUntil.Load(s.name)
	assumedHealthy := s.name == policy.NoticeTopic && !wasSlow
	readsChannel := len(items) > 0 && !assumedHealthy
	if readsChannel {
		refs = append(refs, channelRef(s.name))
	}
	found, err := s.outbox.Store.Get(ctx, refs...)
	if err != nil {
		return err
	}
	p.blockBehind(previous, found[:len(previous)])
	if !readsChannel {
		return nil
	}
	ch := Channel{Name: s.name}
	if err := docs.DecodeOrReset(ctx, s.outbox.Store, found[len(previous)], &ch); err != nil {
		return err
	}
	if !s.writerMayTry(&ch) {
		p.deadline = time.Time{}
	}
	return nil
}
