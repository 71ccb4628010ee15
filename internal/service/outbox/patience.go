package outbox

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
)

const (
	// writerWait is how long a writer waits for a destination, so that a slow one holds up no event.
	writerWait = 5 * time.Second
	// writerStartWindow is the part of it in which the writer starts deliveries, so that the last has time to end.
	writerStartWindow = writerWait / 2
	// slowRecheck is how often a process looks whether a slow destination has become quick again.
	slowRecheck = time.Minute
)

// errCutShort means that the sender could not wait for an answer. It is no failure of the destination.
var errCutShort = errors.New("there was no time to wait for the destination's answer")

func (s *sender) isWriter() bool { return !s.writerBegan.IsZero() }

// mayStart reports whether the sender has time for another delivery.
func (s *sender) mayStart() bool {
	if s.isWriter() {
		return time.Since(s.writerBegan) < writerStartWindow
	}
	return s.now().Before(s.deadline)
}

// deliver makes one call to the destination, and notes how long that took.
func (s *sender) deliver(ctx context.Context, call func(context.Context) error) error {
	began := time.Now()
	deadline := began.Add(alert.SendTimeout)
	if s.isWriter() {
		deadline = s.writerBegan.Add(writerWait)
	}
	callCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	err := call(callCtx)
	writerGaveUp := err != nil && s.isWriter() && !time.Now().Before(deadline)

	took := time.Since(began)
	if writerGaveUp {
		took = writerWait
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answerTimes = append(s.answerTimes, took)
	wasCancelled := err != nil && ctx.Err() != nil
	if wasCancelled || writerGaveUp {
		return errCutShort
	}
	return err
}

// noteSpeed sets ch.Slow from the time that the sender's calls took. Only a tick clears it, and only on
// clearly quick answers, since each call that a writer gives up on may cause a duplicate.
func (s *sender) noteSpeed(ch *Channel) {
	if len(s.answerTimes) == 0 {
		return
	}
	limit := writerWait
	if ch.Slow {
		limit = writerStartWindow
	}
	tookLong := slices.Max(s.answerTimes) >= limit
	staysSlow := ch.Slow && s.isWriter()
	ch.Slow = tookLong || staysSlow
	s.outbox.rememberSpeed(ch)
}

func (o *Outbox) rememberSpeed(ch *Channel) {
	if ch.Slow {
		o.slowUntil.Store(ch.Name, o.Clock.Now().Add(slowRecheck))
	} else {
		o.slowUntil.Delete(ch.Name)
	}
}

// writerMayTry reports whether a destination is neither slow nor backing off.
func (s *sender) writerMayTry(ch *Channel) bool {
	s.outbox.rememberSpeed(ch)
	return !ch.Slow && !s.isBackingOff(ch)
}

// isLeftToTicks reports whether this process already knows that its writers should not try a destination.
func (o *Outbox) isLeftToTicks(destination string) bool {
	holds := func(times *sync.Map) bool {
		value, _ := times.Load(destination)
		until, _ := value.(time.Time)
		return o.Clock.Now().Before(until)
	}
	return holds(&o.slowUntil) || holds(&o.retryAt)
}
