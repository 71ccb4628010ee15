package ingest

import (
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store/health"
)

// arrivals is what this process has seen of the feed. It is safe for concurrent use.
type arrivals struct {
	mu     sync.Mutex
	last   time.Time
	delays health.FeedDelays
}

func (a *arrivals) note(o ownership.Observation, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.last = now
	if !o.Time.IsZero() {
		a.delays.Add(o.AssetType, o.Time, now)
	}
}

// latest returns when the last event arrived, or zero.
func (a *arrivals) latest() time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.last
}

// takeDelays returns the delays of the events since it was last called.
func (a *arrivals) takeDelays() (delays health.FeedDelays) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delays, a.delays = a.delays, health.FeedDelays{}
	return delays
}
