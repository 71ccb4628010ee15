package outbox

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

const (
	// channelLease is how long one process may have a destination to itself.
	channelLease = 30 * time.Second
	// The wait after a failure doubles from the first of these to the second.
	firstBackoff, longestBackoff = time.Second, 5 * time.Minute
)

// Channel is a destination's document. Posts and failures write it; events only read it.
type Channel struct {
	Name    string     `json:"name"`
	Holder  string     `json:"holder,omitzero"`
	Leased  time.Time  `json:"leased,omitzero"`
	Pace    alert.Pace `json:"pace,omitzero"`
	Backoff *Backoff   `json:"fault,omitzero"`

	doc store.Doc
}

// Backoff is a series of failures, and the wait that follows it.
type Backoff struct {
	Cause     string    `json:"cause"`
	Permanent bool      `json:"permanent,omitzero"`
	Since     time.Time `json:"since"`
	Count     int       `json:"count"`
	// Retry is the end of the backoff, and RetryAfter the end of the pause that the destination asked for.
	Retry       time.Time `json:"retry"`
	RetryAfter  time.Time `json:"asked,omitzero"`
	Fingerprint string    `json:"fingerprint,omitzero"`
	// After is where in the queue to go on, so that refused items at its head cannot starve the rest.
	After string `json:"after,omitzero"`
}

func channelRef(name string) store.Ref { return docs.Ref(docs.Channels, name) }

func (o *Outbox) loadChannel(ctx context.Context, name string) (ch *Channel, err error) {
	ch = &Channel{Name: name}
	ch.doc, err = docs.Load(ctx, o.Store, channelRef(name), ch)
	return ch, err
}

// sender delivers to one destination.
type sender struct {
	outbox   *Outbox
	name     string
	endpoint Endpoint
	policy   *policy.Policy
	token    string
	// ignoreBackoff tries a failing destination at once. A Retry-After still holds.
	ignoreBackoff bool
	resumeAfter   string // becomes Backoff.After
	sent          atomic.Int64
	posted        map[string]bool // by item ID
}

func (o *Outbox) newSender(name string, endpoint Endpoint, p *policy.Policy) *sender {
	return &sender{outbox: o, name: name, endpoint: endpoint, policy: p, token: docs.NewToken(), posted: map[string]bool{}}
}

func (s *sender) now() time.Time { return s.outbox.Clock.Now() }

func (s *sender) isBackingOff(ch *Channel) bool {
	f := ch.Backoff
	if f == nil || f.Fingerprint != s.endpoint.Fingerprint {
		return false
	}
	if s.ignoreBackoff {
		return s.now().Before(f.RetryAfter)
	}
	return s.now().Before(f.Retry)
}

func (s *sender) isLeasedByAnother(ch *Channel) bool {
	anotherHolder := ch.Holder != "" && ch.Holder != s.token
	return anotherHolder && s.now().Before(ch.Leased.Add(channelLease))
}

// availableChannel returns nil if the destination is backing off, or another process is sending to it.
func (s *sender) availableChannel(ctx context.Context) (*Channel, error) {
	ch, err := s.outbox.loadChannel(ctx, s.name)
	if err != nil {
		return nil, err
	}
	if s.isBackingOff(ch) || s.isLeasedByAnother(ch) {
		return nil, nil
	}
	return ch, nil
}

// lease takes the destination, unless anyone has used it since ch was read.
func (s *sender) lease(ctx context.Context, ch *Channel) (bool, error) {
	ch.Holder, ch.Leased = s.token, s.now()
	err := s.outbox.Store.Commit(ctx, docs.Put(ch.doc, ch, store.Index{}))
	if errors.Is(err, store.ErrConflict) {
		return false, nil
	}
	return err == nil, err
}

// release gives the destination back, and records how the delivery went.
func (s *sender) release(ctx context.Context, failure error, posted *alert.Post) error {
	ctx = context.WithoutCancel(ctx)
	return docs.Retry(ctx, s.outbox.Clock, func() error {
		ch, err := s.outbox.loadChannel(ctx, s.name)
		if err != nil {
			return err
		}
		if ch.Holder == s.token {
			ch.Holder, ch.Leased = "", time.Time{}
		}
		if posted != nil {
			ch.Pace.Posted(*posted, s.policy.Grouping, s.now())
		}
		ch.Backoff = s.nextBackoff(ch.Backoff, failure)
		if w := docs.Put(ch.doc, ch, store.Index{}); !bytes.Equal(w.Body, ch.doc.Body) {
			return s.outbox.Store.Commit(ctx, w)
		}
		return nil
	})
}

func (s *sender) nextBackoff(last *Backoff, err error) *Backoff {
	if err == nil {
		s.outbox.retryAt.Delete(s.name)
		return nil
	}
	now := s.now()
	f := &Backoff{Cause: err.Error(), Since: now, Count: 1, Fingerprint: s.endpoint.Fingerprint, After: s.resumeAfter}
	if last != nil && last.Fingerprint == f.Fingerprint {
		f.Since, f.Count, f.RetryAfter = last.Since, last.Count, last.RetryAfter
		if !now.Before(last.Retry) {
			f.Count++ // failures within one backoff count once
		}
	}
	if failure, ok := errors.AsType[*alert.Failure](err); ok {
		f.Permanent = failure.Permanent
		if failure.RetryAfter > 0 {
			f.RetryAfter = engine.Latest(f.RetryAfter, now.Add(failure.RetryAfter))
		}
	}
	f.Retry = engine.Latest(f.RetryAfter, now.Add(min(longestBackoff, firstBackoff<<min(f.Count-1, 16))))
	s.outbox.retryAt.Store(s.name, f.Retry)
	return f
}

// commitDelivered records what was delivered, even if the request that sent it has been cancelled.
func (s *sender) commitDelivered(ctx context.Context, writes []store.Write) error {
	return docs.CommitAll(context.WithoutCancel(ctx), s.outbox.Store, writes)
}

func isPermanent(err error) bool {
	failure, ok := errors.AsType[*alert.Failure](err)
	return ok && failure.Permanent
}
