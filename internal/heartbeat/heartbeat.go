// Package heartbeat does a tick's own bookkeeping: it records that ticks and events are arriving,
// queues the daily reminder, and deletes expired documents.
package heartbeat

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/clock"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/health"
	"github.com/driftsentinel/drift-sentinel/internal/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/records"
	"github.com/driftsentinel/drift-sentinel/internal/settings"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// interval keeps a server that ticks each second from writing each second.
const interval = 30 * time.Second

// Service writes the heartbeat.
type Service struct {
	db       *docs.DB
	settings *settings.Store
	records  *records.Service
	outbox   *outbox.Outbox
	isServer bool
	clock    clock.Clock
}

// New returns a Service. Only a server's heartbeat records the deployment's destinations, grace period and feed delays.
func New(db *docs.DB, cfg *settings.Store, r *records.Service, out *outbox.Outbox, isServer bool, c clock.Clock) *Service {
	return &Service{db, cfg, r, out, isServer, c}
}

// Feed is what this process has seen of the feed.
type Feed interface {
	// LastAssetChange returns when the last event arrived, or zero.
	LastAssetChange() time.Time
	// TakeDelays returns the delays of the events since it was last called.
	TakeDelays() health.FeedDelays
}

// Beat writes the heartbeat if it is due, and reports whether the daily reminder is.
func (s *Service) Beat(ctx context.Context, cfg *settings.Settings, feed Feed) (reminderIsDue bool, _ error) {
	var h health.Heartbeat
	doc, err := docs.LoadOrReset(ctx, s.db, health.HeartbeatRef, &h)
	if err != nil {
		return false, err
	}
	now, lastEvent := s.clock.Now(), feed.LastAssetChange()
	beatIsRecent, firstEvent := now.Sub(h.Tick) < interval, h.Event.IsZero() && !lastEvent.IsZero()
	if beatIsRecent && !firstEvent {
		return false, nil
	}
	h.Tick, h.Event, h.Reminded = now, engine.Latest(h.Event, lastEvent), cmp.Or(h.Reminded, now)
	var writes []store.Write
	if s.isServer {
		h.FeedDelays.Merge(feed.TakeDelays())
		h.Unused = s.outbox.Unused(cfg.Policy)
		if w, changed := s.settings.ShareGrace(cfg); changed {
			writes = append(writes, w)
		}
	}
	switch err := s.db.Commit(ctx, append(writes, docs.Put(doc, h, store.Index{}))...); {
	case errors.Is(err, store.ErrConflict): // another tick has done the same
		return false, nil
	case err != nil:
		return false, err
	}
	return isReminderDue(h, cfg.Policy.Reminder, now), s.db.Sweep(ctx, now)
}
