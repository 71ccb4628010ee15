package outbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/jobs"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

const (
	// maxQueue bounds how many items one digest holds, and so the memory that it takes.
	maxQueue = 10_000
	// While another process is posting, a writer looks again every leasePoll, for up to maxLeaseWait.
	leasePoll, maxLeaseWait = 200 * time.Millisecond, 2 * time.Second
)

// postCommitted posts what a writer has just committed, unless it is to wait for a digest. In a storm
// that costs each event one read.
func (s *sender) postCommitted(ctx context.Context, items []alert.Item) error {
	allInBatches := !slices.ContainsFunc(items, func(it alert.Item) bool { return it.Batch() == "" })
	if allInBatches || s.outbox.failedLately(s.name) {
		return nil
	}
	for range 2 * maxLeaseWait / leasePoll {
		ch, err := s.outbox.loadChannel(ctx, s.name)
		if err != nil || s.isBackingOff(ch) {
			return err
		}
		isDue := func(it alert.Item) bool {
			_, heldUntil := ch.Pace.Hold(it)
			return !s.now().Before(heldUntil)
		}
		leased := s.isLeasedByAnother(ch)
		noneIsDue, leasedTooLong := !slices.ContainsFunc(items, isDue), leased && s.now().Sub(ch.Leased) > maxLeaseWait
		switch {
		case noneIsDue, leasedTooLong:
			return nil
		case leased, s.now().Before(ch.Pace.NextPost()):
			wait := max(leasePoll, ch.Pace.NextPost().Sub(s.now()))
			if err := s.outbox.Clock.Sleep(ctx, min(wait, maxLeaseWait)); err != nil {
				return err
			}
		default:
			result, err := s.postNext(ctx, ch)
			allPosted := result == sentOne && !slices.ContainsFunc(items, func(it alert.Item) bool { return !s.posted[it.ID()] })
			if result == sentNothing || allPosted {
				return err
			}
		}
	}
	return nil
}

// postQueue sends all that is due, at the chat's rate.
func (s *sender) postQueue(ctx context.Context) error {
	for deadline := s.now().Add(jobs.TickBudget); s.now().Before(deadline); {
		ch, err := s.availableChannel(ctx)
		if ch == nil {
			return err
		}
		if result, err := s.postNext(ctx, ch); result != sentOne {
			return err
		}
	}
	return nil
}

type postResult int

const (
	sentNothing postResult = iota // nothing is due, or something failed
	lostLease                     // another process is posting
	sentOne
)

// postNext makes one post or a few edits. ch is read before the queue, so if its lease can be had,
// nobody has posted any of the queue meanwhile.
func (s *sender) postNext(ctx context.Context, ch *Channel) (postResult, error) {
	queue, unfinished, err := s.readQueue(ctx)
	if err != nil {
		return sentNothing, err
	}
	news, attributions := alert.MergeAttributions(queue)
	edits := firstInStream(attributions, news)
	post, due := ch.Pace.Next(news, func(batch string) bool { return unfinished[batch] }, s.policy.Grouping, s.now())
	if !due && len(edits) == 0 {
		if ch.Backoff != nil && len(queue) == 0 {
			err = s.release(ctx, nil, nil)
		}
		return sentNothing, err
	}
	if wait := ch.Pace.NextPost().Sub(s.now()); wait > 0 && len(edits) == 0 {
		if err := s.outbox.Clock.Sleep(ctx, min(wait, maxLeaseWait)); err != nil {
			return sentNothing, err
		}
	}
	if leased, err := s.lease(ctx, ch); err != nil {
		return sentNothing, err
	} else if !leased {
		return lostLease, nil
	}

	var posted *alert.Post
	var failure error
	if len(edits) > 0 {
		failure, err = s.editPosted(ctx, edits)
	} else {
		posted, failure, err = s.post(ctx, post, attributions, news)
	}
	if err := errors.Join(err, s.release(ctx, failure, posted)); err != nil {
		return sentNothing, err
	}
	if failure != nil {
		s.outbox.Log.WarnContext(ctx, "delivery failed", "destination", s.name, "cause", failure.Error())
		return sentNothing, nil
	}
	return sentOne, nil
}

// readQueue also says which of the queue's batches are unfinished.
func (s *sender) readQueue(ctx context.Context) (queue []alert.Item, unfinished map[string]bool, err error) {
	err = docs.Visit(ctx, s.outbox.Store, queueOf(s.name), func(_ store.Doc, it *alert.Item) error {
		if queue = append(queue, *it); len(queue) == maxQueue {
			return docs.ErrStop
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	unfinished = map[string]bool{}
	for _, it := range queue {
		name := it.Batch()
		if _, known := unfinished[name]; name == "" || known {
			continue
		}
		var b Batch
		if _, err := docs.Load(ctx, s.outbox.Store, batchRef(name), &b); err != nil {
			return nil, nil, err
		}
		unfinished[name] = s.now().Before(b.Until)
	}
	return queue, unfinished, nil
}

// firstInStream returns the attributions that have no unposted item before them in their stream.
func firstInStream(attributions, unposted []alert.Item) []alert.Item {
	first := map[string]int64{}
	for _, it := range slices.Backward(unposted) {
		first[it.Stream] = it.Position
	}
	return slices.DeleteFunc(slices.Clone(attributions), func(it alert.Item) bool {
		position, queued := first[it.Stream]
		return queued && position < it.Position
	})
}
