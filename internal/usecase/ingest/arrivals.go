package ingest

import (
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store/health"
)

// arrivals is what this process has seen of the feed and the audit log. It is safe for concurrent use.
type arrivals struct {
	mu                        sync.Mutex
	lastEvent, lastAuditEntry time.Time
	delays                    health.FeedDelays
}

func (a *arrivals) noteEvent(o ownership.Observation, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lastEvent = now
	if !o.Time.IsZero() {
		a.delays.Add(o.AssetType, o.Time, now)
	}
}

func (a *arrivals) noteAuditEntry(now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lastAuditEntry = now
}

// latest returns when the last of each arrived, or zero.
func (a *arrivals) latest() (event, auditEntry time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.lastEvent, a.lastAuditEntry
}

// takeDelays returns the delays of the events since it was last called.
func (a *arrivals) takeDelays() (delays health.FeedDelays) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delays, a.delays = a.delays, health.FeedDelays{}
	return delays
}
