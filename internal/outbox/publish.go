package outbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/parallel"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/wire"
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
	unsent   []unsentItem
	blocked  map[string]bool // by stream
	// failure is the destination's own if it has had one, and else the first refusal.
	failure        error
	refusedRetries int    // in a row
	lastFailed     string // the greatest of the failed streams' IDs
}

func (s *sender) startPublishing() *publishing {
	return &publishing{sender: s, deadline: s.now().Add(startWindow), blocked: map[string]bool{}}
}

func (p *publishing) destinationIsDown() bool { return p.failure != nil && !isRefusal(p.failure) }
func (p *publishing) retriesAreSpent() bool   { return p.refusedRetries >= maxRefusedRetries }

func (p *publishing) mustStop() bool {
	return p.destinationIsDown() || !p.sender.now().Before(p.deadline)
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
	return errors.Join(p.sender.commitDelivered(ctx, p.removals), p.sender.leave(ctx, p.unsent...))
}

func (p *publishing) publish(ctx context.Context, it alert.Item) {
	isRetry := it.Refusals > 0
	p.mu.Lock()
	mustWait := isRetry && p.retriesAreSpent()
	skip := p.blocked[it.Stream] || p.mustStop() || mustWait
	p.mu.Unlock()
	var err error
	if !skip {
		ctx, cancel := context.WithTimeout(ctx, alert.SendTimeout)
		err = p.sender.endpoint.Publisher.Publish(ctx, wire.Of(it.Notice))
		cancel()
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if !skip && err == nil {
		p.removals, p.refusedRetries = append(p.removals, docs.Remove(itemRef(it))), 0
		p.sender.sent.Add(1)
		return
	}
	p.blocked[it.Stream] = true
	if isLeased := p.sender.now().Before(it.Claimed); isLeased || isRefusal(err) {
		p.unsent = append(p.unsent, unsentItem{itemRef(it), isRefusal(err)})
	}
	switch {
	case skip:
	case !isRefusal(err):
		p.failure, p.lastFailed = err, max(p.lastFailed, it.ReceiptID())
	case isRetry:
		p.failure, p.lastFailed = cmp.Or(p.failure, err), max(p.lastFailed, it.ReceiptID())
		p.refusedRetries++
	default:
		p.failure = cmp.Or(p.failure, err)
	}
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

// predecessors returns, for each stream of the items, the item before its first. The items are in order.
func predecessors(items []alert.Item) (previous []alert.Item) {
	seen := map[string]bool{}
	for _, it := range items {
		if it.Position--; it.Position > 0 && !seen[it.Stream] {
			previous = append(previous, it)
		}
		seen[it.Stream] = true
	}
	return previous
}

// blockWaitingStreams blocks each stream whose previous item is still unsent, and all of them while a
// webhook is backing off.
func (p *publishing) blockWaitingStreams(ctx context.Context, items []alert.Item) error {
	previous := predecessors(items)
	refs := itemRefs(previous)
	if p.sender.name != policy.NoticeTopic && len(items) > 0 {
		refs = append(refs, channelRef(p.sender.name))
	}
	found, err := p.sender.outbox.Store.Get(ctx, refs...)
	if err != nil {
		return err
	}
	for i, doc := range found {
		if doc.Kind == docs.Outbox {
			p.blocked[previous[i].Stream] = doc.Version != 0
			continue
		}
		var ch Channel
		if err := docs.DecodeOrReset(ctx, p.sender.outbox.Store, doc, &ch); err != nil {
			return err
		}
		if p.sender.isBackingOff(&ch) {
			p.deadline = time.Time{}
		}
	}
	return nil
}

// publishQueue sends what writers have left, for as long as one lease allows. It reports whether
// there may be more that can be sent now.
func (s *sender) publishQueue(ctx context.Context) (more bool, err error) {
	ch, err := s.availableChannel(ctx)
	if ch == nil {
		return false, err
	}
	p, leased, stopped := s.startPublishing(), false, false
	q := queueOf(s.name)
	q.Limit = docs.PageSize
	for page, pageErr := range store.Pages(ctx, s.outbox.Store, q) {
		if err = pageErr; err != nil {
			break
		}
		items := p.ready(ctx, page, ch)
		if len(items) > 0 && !leased {
			if leased, err = s.takeLease(ctx, ch); !leased {
				return false, err
			}
		}
		if err, stopped = p.publishAll(ctx, items), p.mustStop(); err != nil || stopped {
			break
		}
	}

	result := outcome{failure: p.failure, mayHaveRefused: len(p.blocked) > 0 || stopped}
	if p.destinationIsDown() || p.retriesAreSpent() {
		result.resumeAfter = idAfterStream(p.lastFailed)
	}
	resumed := ch.Backoff != nil && ch.Backoff.After != ""
	failureIsOver := ch.Backoff != nil && len(p.blocked) == 0
	switch {
	case leased, err == nil && failureIsOver:
		err = errors.Join(err, s.release(ctx, result))
	case resumed && err == nil: // nothing was due after that place, so the next attempt starts at the head
		ch.Backoff.After = ""
		err = ignoreConflict(s.outbox.Store.Commit(ctx, docs.Put(ch.doc, ch, store.Index{})))
	}
	return err == nil && result.resumeAfter == "" && (stopped || resumed), err
}

// ready decodes a page of the queue, without the streams that must wait.
func (p *publishing) ready(ctx context.Context, page []store.Doc, ch *Channel) (items []alert.Item) {
	for doc, it := range docs.DecodeEach[alert.Item](ctx, p.sender.outbox.Store, page) {
		b := cmp.Or(ch.Backoff, &Backoff{})
		mayFailAgain := it.Refusals > 0 || b.Count > 0
		hadItsTurn := mayFailAgain && doc.ID <= b.After
		leasedToWriter := p.sender.now().Before(it.Claimed)
		if leasedToWriter || hadItsTurn || p.sender.itemIsBackingOff(*it, ch) {
			p.blocked[it.Stream] = true
		}
		if !p.blocked[it.Stream] {
			items = append(items, *it)
		}
	}
	return items
}

func ignoreConflict(err error) error {
	if errors.Is(err, store.ErrConflict) {
		return nil
	}
	return err
}

// idAfterStream sorts after the ID of each of a stream's items, which is "STREAM-POSITION".
func idAfterStream(stream string) string { return stream + "-z" }
