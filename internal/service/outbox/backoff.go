package outbox

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// The wait after a failure doubles from the first of these to the second.
const firstBackoff, longestBackoff = time.Second, 5 * time.Minute

// Backoff is a destination's failures, and the wait that follows them. A refused item backs off alone,
// so a refusal leaves only its cause here.
type Backoff struct {
	Cause     string    `json:"cause"`
	Permanent bool      `json:"permanent,omitzero"`
	Since     time.Time `json:"since"`
	// Count is how often in a row the destination itself has failed.
	Count int `json:"count"`
	// Retry is the end of the backoff, and RetryAfter the end of the pause that the destination asked for.
	Retry       time.Time `json:"retry"`
	RetryAfter  time.Time `json:"asked,omitzero"`
	Fingerprint string    `json:"fingerprint,omitzero"`
	// After is where in the queue to go on, so that failing items at its head cannot starve the rest.
	After string `json:"after,omitzero"`
}

func backoffAfter(failures int) time.Duration {
	return min(longestBackoff, firstBackoff<<min(failures-1, 16))
}

// isRefusal reports whether a failure may be the fault of what was sent, so that other items should be tried.
func isRefusal(err error) bool {
	failure, ok := errors.AsType[*alert.Failure](err)
	return ok && !failure.OfDestination && failure.RetryAfter == 0
}

func isPermanent(err error) bool {
	failure, ok := errors.AsType[*alert.Failure](err)
	return ok && failure.Permanent
}

func (s *sender) isBackingOff(ch *Channel) bool {
	b := ch.Backoff
	if b == nil || b.Fingerprint != s.endpoint.Fingerprint {
		return false
	}
	if s.ignoreBackoff {
		return s.now().Before(b.RetryAfter)
	}
	return s.now().Before(b.Retry)
}

// itemIsBackingOff is also true of an item that this sender has had refused, so that each gets one try.
func (s *sender) itemIsBackingOff(it alert.Item, ch *Channel) bool {
	configuredAnew := ch.Backoff != nil && ch.Backoff.Fingerprint != s.endpoint.Fingerprint
	backoffHolds := s.now().Before(it.Retry) && !s.ignoreBackoff && !configuredAnew
	return backoffHolds || s.refused[itemRef(it)]
}

// outcome is what a sender found while it had a destination.
type outcome struct {
	failure error
	posted  *alert.Post
	// mayHaveRefused means that the queue may still hold items that were refused.
	mayHaveRefused bool
	resumeAfter    *string // replaces Backoff.After
}

func (s *sender) nextBackoff(last *Backoff, result outcome) *Backoff {
	now := s.now()
	b := &Backoff{Since: now, Fingerprint: s.endpoint.Fingerprint}
	if last == nil || last.Fingerprint != b.Fingerprint {
		last = &Backoff{Since: now}
	}
	b.Since, b.RetryAfter, b.Cause, b.Permanent = last.Since, last.RetryAfter, last.Cause, last.Permanent
	b.After = *cmp.Or(result.resumeAfter, &last.After)
	if result.failure != nil {
		b.Cause, b.Permanent = result.failure.Error(), isPermanent(result.failure)
	}

	causeIsARefusal := last.Cause != "" && last.Count == 0
	switch {
	case result.failure == nil && causeIsARefusal && result.mayHaveRefused:
		return b
	case result.failure == nil:
		s.outbox.retryAt.Delete(s.name)
		return nil
	case isRefusal(result.failure) && s.endpoint.Chat != nil:
		b.Retry = now.Add(alert.PostGap) // a refused post counts against the chat's rate too
	case isRefusal(result.failure):
	default:
		b.Count = last.Count
		if b.Count == 0 || !now.Before(last.Retry) {
			b.Count++ // failures within one backoff count once
		}
		if failure, ok := errors.AsType[*alert.Failure](result.failure); ok && failure.RetryAfter > 0 {
			b.RetryAfter = times.Latest(b.RetryAfter, now.Add(failure.RetryAfter))
		}
		b.Retry = now.Add(backoffAfter(b.Count))
	}
	b.Retry = times.Latest(b.Retry, b.RetryAfter)
	s.outbox.retryAt.Store(s.name, b.Retry)
	return b
}

// backOff makes a refused item wait by itself.
func (s *sender) backOff(it *alert.Item) {
	it.Refusals++
	it.Retry = s.now().Add(backoffAfter(it.Refusals))
	s.refused[itemRef(*it)] = true
}

// leaveRefused hands an item that a chat has refused to a later tick.
func (s *sender) leaveRefused(ctx context.Context, it alert.Item) error {
	return s.outbox.rewrite(ctx, revision{store.Doc{Ref: itemRef(it)}, func(stored *alert.Item, _ *lane) { s.backOff(stored) }})
}
