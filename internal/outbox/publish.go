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
)

// maxRefusals is how many streams may be refused in a row before the whole destination is taken
// to be refusing. Fewer would let one refused notice hold up all others.
const maxRefusals = 8

// publishing is one attempt to publish some streams.
type publishing struct {
	sender   *sender
	deadline time.Time

	mu          sync.Mutex
	removals    []store.Write // of the items that were published
	unsent      []alert.Item
	blocked     map[string]bool // by stream
	failure     error
	refusals    int
	lastRefused string
}

func (s *sender) startPublishing(limit time.Duration) *publishing {
	return &publishing{sender: s, deadline: s.now().Add(limit), blocked: map[string]bool{}}
}

func (p *publishing) mustStop() bool {
	destinationDown := p.failure != nil && !isPermanent(p.failure)
	failing := destinationDown || p.refusals >= maxRefusals
	return failing || !p.sender.now().Before(p.deadline)
}

// publishAll publishes items, which are in order of ID. Each stream goes in order and stops at its first failure.
func (p *publishing) publishAll(ctx context.Context, items []alert.Item) {
	var streams [][]alert.Item
	for i, it := range items {
		if i == 0 || items[i-1].Stream != it.Stream {
			streams = append(streams, nil)
		}
		streams[len(streams)-1] = append(streams[len(streams)-1], it)
	}
	_ = parallel.Each(p.sender.outbox.Workers, streams, func(stream []alert.Item) error { // failures are kept in p
		for _, it := range stream {
			p.publish(ctx, it)
		}
		return nil
	})
}

func (p *publishing) publish(ctx context.Context, it alert.Item) {
	p.mu.Lock()
	skip := p.blocked[it.Stream] || p.mustStop()
	p.mu.Unlock()
	var err error
	if !skip {
		ctx, cancel := context.WithTimeout(ctx, sendTimeout)
		err = p.sender.endpoint.Publisher.Publish(ctx, it.Notice.Wire())
		cancel()
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if !skip && err == nil {
		p.removals, p.refusals = append(p.removals, docs.Remove(itemRef(it))), 0
		p.sender.sent.Add(1)
		return
	}
	p.blocked[it.Stream], p.unsent = true, append(p.unsent, it)
	switch {
	case isPermanent(err):
		p.refusals, p.lastRefused = p.refusals+1, max(p.lastRefused, it.ReceiptID())
		p.failure = cmp.Or(p.failure, err)
	case err != nil:
		p.failure = err
	}
}

// publishCommitted sends the items that this writer has just committed and leased.
func (s *sender) publishCommitted(ctx context.Context, items []alert.Item) error {
	items = slices.DeleteFunc(items, func(it alert.Item) bool { return it.Claimed.IsZero() })
	p := s.startPublishing(itemLease - sendTimeout)
	if err := p.blockWaitingStreams(ctx, items); err != nil {
		return err
	}
	p.publishAll(ctx, items)
	ctx = context.WithoutCancel(ctx)
	err := errors.Join(s.commitDelivered(ctx, p.removals), s.outbox.releaseItems(ctx, p.unsent))
	if p.failure != nil {
		err = errors.Join(p.failure, err, s.release(ctx, p.failure, nil))
	}
	return err
}

// blockWaitingStreams blocks each stream whose previous item is still unsent, and all of them while a
// webhook is backing off.
func (p *publishing) blockWaitingStreams(ctx context.Context, items []alert.Item) error {
	var refs []store.Ref
	var streams []string
	for _, previous := range items {
		previous.Position--
		if previous.Position > 0 && !slices.Contains(streams, previous.Stream) {
			refs, streams = append(refs, itemRef(previous)), append(streams, previous.Stream)
		}
	}
	if p.sender.name != policy.NoticeTopic && len(items) > 0 {
		refs = append(refs, channelRef(p.sender.name))
	}
	found, err := p.sender.outbox.Store.Get(ctx, refs...)
	if err != nil {
		return err
	}
	for i, doc := range found {
		if doc.Kind == docs.Outbox {
			p.blocked[streams[i]] = doc.Version != 0
			continue
		}
		var ch Channel
		if err := docs.Decode(doc, &ch); err != nil {
			return err
		}
		if p.sender.isBackingOff(&ch) {
			p.deadline = time.Time{}
		}
	}
	return nil
}

// releaseItems hands items to the next tick. If it fails, their leases expire by themselves.
func (o *Outbox) releaseItems(ctx context.Context, items []alert.Item) error {
	refs := make([]store.Ref, len(items))
	for i, it := range items {
		refs[i] = itemRef(it)
	}
	found, err := o.Store.Get(ctx, refs...)
	if err != nil {
		return err
	}
	var writes []store.Write
	for _, doc := range found {
		var it alert.Item
		if err := docs.Decode(doc, &it); err != nil {
			return err
		}
		if doc.Version != 0 {
			it.Claimed = time.Time{}
			writes = append(writes, docs.Put(doc, it, doc.Index))
		}
	}
	return docs.CommitAll(ctx, o.Store, writes)
}

// publishQueue sends what writers have left, for as long as one lease allows. It reports whether
// there may be more that can be sent now.
func (s *sender) publishQueue(ctx context.Context) (more bool, err error) {
	ch, err := s.availableChannel(ctx)
	if ch == nil {
		return false, err
	}
	p, leased, stopped := s.startPublishing(channelLease-2*sendTimeout), false, false
	q := queueOf(s.name)
	q.Limit = docs.PageSize
	if ch.Backoff != nil {
		q.After.ID = ch.Backoff.After
	}
	for page, pageErr := range store.Pages(ctx, s.outbox.Store, q) {
		items, decodeErr := p.unleased(page)
		if err = cmp.Or(pageErr, decodeErr); err != nil {
			break
		}
		if len(items) > 0 && !leased {
			if leased, err = s.lease(ctx, ch); !leased {
				return false, err
			}
		}
		p.removals, p.unsent = nil, nil
		p.publishAll(ctx, items)
		err, stopped = s.commitDelivered(ctx, p.removals), p.mustStop()
		if err != nil || stopped {
			break
		}
	}

	s.resumeAfter = ""
	if p.refusals >= maxRefusals {
		s.resumeAfter = p.lastRefused + "-z" // past every item of that stream
	}
	succeeded, skippedSome := err == nil && p.failure == nil, stopped || q.After.ID != ""
	failureIsOver := ch.Backoff != nil && err == nil && len(p.blocked) == 0
	if leased || failureIsOver {
		err = errors.Join(err, s.release(ctx, p.failure, nil))
	}
	return succeeded && skippedSome, err
}

// unleased decodes a page of the queue, without the streams that a writer is sending at this moment.
func (p *publishing) unleased(page []store.Doc) (items []alert.Item, err error) {
	for _, doc := range page {
		var it alert.Item
		if err := docs.Decode(doc, &it); err != nil {
			return nil, err
		}
		if p.sender.now().Before(it.Claimed) {
			p.blocked[it.Stream] = true
		}
		if !p.blocked[it.Stream] {
			items = append(items, it)
		}
	}
	return items, nil
}
