package outbox

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
)

// While another process is posting, a writer looks again every leasePoll, for up to maxLeaseWait.
const leasePoll, maxLeaseWait = 200 * time.Millisecond, 2 * time.Second

// maxRefusedPosts ends a tick's work on a chat that refuses one item after another.
const maxRefusedPosts = 8

// postCommitted posts what a writer has just committed, except what must wait for a digest. Its reads
// do not grow with the queue: while all items are held for a digest, it reads only the Channel.
func (s *sender) postCommitted(ctx context.Context, items []alert.Item) error {
	items = slices.DeleteFunc(items, func(it alert.Item) bool { return it.Batch() != "" })
	if len(items) == 0 || s.outbox.isLeftToTicks(s.name) {
		return nil
	}
	for range 2 * maxLeaseWait / leasePoll {
		ch, err := s.outbox.loadChannel(ctx, s.name)
		if err != nil || !s.writerMayTry(ch) {
			return err
		}
		items = slices.DeleteFunc(items, func(it alert.Item) bool { return s.posted[it.ID()] || ch.Pace.IsHeld(it, s.now()) })
		items, err = s.withoutDigested(ctx, ch, items)
		if err != nil {
			return err
		}
		leased := s.isLeasedByAnother(ch)
		leasedTooLong := leased && s.now().Sub(ch.Leased) > maxLeaseWait
		switch {
		case len(items) == 0, leasedTooLong, !s.mayStart():
			return nil
		case leased, s.now().Before(ch.Pace.NextPost()):
			wait := max(leasePoll, ch.Pace.NextPost().Sub(s.now()))
			if err := s.outbox.Clock.Sleep(ctx, min(wait, maxLeaseWait)); err != nil {
				return err
			}
		default:
			own, err := s.readOwn(ctx, items)
			if err != nil {
				return err
			}
			result, err := s.postNext(ctx, ch, own)
			allPosted := result == sentOne && !slices.ContainsFunc(items, func(it alert.Item) bool { return !s.posted[it.ID()] })
			mayGoOn := result == sentOne || result == lostLease
			if !mayGoOn || allPosted {
				return err
			}
		}
	}
	return nil
}

// postQueue sends all that is due, at the chat's rate.
func (s *sender) postQueue(ctx context.Context) error {
	for s.mayStart() {
		ch, err := s.availableChannel(ctx)
		if ch == nil {
			return err
		}
		clear(s.posted)
		clear(s.owesEdit)
		q, err := s.readQueue(ctx, ch)
		if err != nil {
			return err
		}
		readAgain, err := s.postAll(ctx, ch, &q)
		if err := errors.Join(err, s.refile(ctx, q)); err != nil || !readAgain {
			return err
		}
	}
	return nil
}

// postAll posts from one reading of the queue, for as long as no other process uses the chat.
func (s *sender) postAll(ctx context.Context, ch *Channel, q *chatQueue) (readAgain bool, _ error) {
	for refusals := 0; refusals < maxRefusedPosts && s.mayStart(); {
		result, err := s.postNext(ctx, ch, *q)
		switch {
		case result == sentOne && q.partial:
			return true, nil
		case result == sentOne:
			refusals, readAgain = 0, true
		case result == wasRefused:
			refusals++
			if err := s.outbox.Clock.Sleep(ctx, alert.PostGap); err != nil {
				return false, err
			}
		default:
			return readAgain && result == sentNothing, err
		}
		ch, err = s.availableChannel(ctx)
		if ch == nil {
			return false, err
		}
		if !bytes.Equal(ch.doc.Body, s.released) {
			return true, nil
		}
		s.chooseItems(ch, q)
	}
	return false, nil
}

// postResult is what one call of postNext did.
type postResult int

const (
	sentNothing postResult = iota // nothing is due, or the chat or the store has failed
	lostLease                     // another process is posting
	wasRefused                    // the chat refused one item, which now backs off
	sentOne
)

// postNext makes one post or a few edits. ch must have been read before the items: then getting the
// lease proves that nobody has posted any of them meanwhile.
func (s *sender) postNext(ctx context.Context, ch *Channel, q chatQueue) (postResult, error) {
	news, attributions := alert.MergeAttributions(q.items)
	edits := firstInStream(attributions, news)
	post, due := ch.Pace.Next(news, func(batch string) bool { return q.unfinished[batch] }, s.policy.Grouping, s.now())
	if !due && len(edits) == 0 {
		failureIsOver := ch.Backoff != nil && len(q.items) == 0 && !q.mayHaveRefused
		if failureIsOver {
			return sentNothing, s.release(ctx, outcome{})
		}
		return sentNothing, nil
	}
	summarizes := post.Kind == alert.Batch && !post.Counted && len(edits) == 0
	if summarizes {
		var err error
		post.Totals, err = s.totalsOf(ctx, post, q)
		if err != nil {
			return sentNothing, err
		}
	}
	post.Partial = q.partial && post.Totals == nil && post.Kind != alert.Alone
	if wait := ch.Pace.NextPost().Sub(s.now()); wait > 0 && len(edits) == 0 {
		if err := s.outbox.Clock.Sleep(ctx, min(wait, maxLeaseWait)); err != nil {
			return sentNothing, err
		}
	}
	if leased, err := s.takeLease(ctx, ch); err != nil {
		return sentNothing, err
	} else if !leased {
		return lostLease, nil
	}

	sendCtx, cancel := context.WithTimeout(ctx, startWindow+alert.SendTimeout)
	defer cancel()
	var result outcome
	var err error
	if len(edits) > 0 {
		result.failure, err = s.editPosted(sendCtx, edits)
	} else {
		result, err = s.postOrHalve(sendCtx, post, attributions, news)
	}
	result.mayHaveRefused = q.mayHaveRefused
	if err := errors.Join(err, s.release(ctx, result)); err != nil {
		return sentNothing, err
	}
	if result.failure == nil {
		return sentOne, nil
	}
	if errors.Is(result.failure, errCutShort) {
		return sentNothing, result.failure
	}
	s.outbox.Log.WarnContext(ctx, "delivery failed", "destination", s.name, "cause", result.failure.Error())
	if isRefusal(result.failure) {
		return wasRefused, nil
	}
	return sentNothing, nil
}

// postOrHalve halves a refused digest until the chat takes it, or refuses one item alone.
func (s *sender) postOrHalve(ctx context.Context, post alert.Post, attributions, queue []alert.Item) (outcome, error) {
	for {
		failure, err := s.post(ctx, post, attributions, queue)
		switch {
		case failure == nil && s.posted[post.Items[0].ID()]:
			return outcome{posted: &post}, err
		case !isRefusal(failure):
			return outcome{failure: failure}, err
		case len(post.Items) == 1:
			return outcome{failure: failure}, s.leaveRefused(ctx, post.Items[0])
		case !s.mayStart():
			return outcome{failure: failure}, err
		}
		if err := s.outbox.Clock.Sleep(ctx, alert.PostGap); err != nil {
			return outcome{failure: failure}, err
		}
		post = post.OlderHalf()
	}
}

// firstInStream returns the attributions (items that only edit a posted message) that have no unposted
// item before them in their stream.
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
