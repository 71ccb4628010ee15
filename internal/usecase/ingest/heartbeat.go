package ingest

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/health"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// beatInterval keeps a server that ticks each second from writing each second.
const beatInterval = 30 * time.Second

// beat records that ticks, events and audit entries are arriving, and deletes expired documents. Only a server's
// heartbeat also records the deployment's destinations, grace period and feed delays.
func (s *Service) beat(ctx context.Context, cfg *settings.Settings) (reminderIsDue bool, _ error) {
	var h health.Heartbeat
	doc, err := docs.LoadOrReset(ctx, s.Store, health.HeartbeatRef, &h)
	if err != nil {
		return false, err
	}
	now := s.Clock.Now()
	lastEvent, lastAuditEntry := s.arrivals.latest()
	beatIsRecent := now.Sub(h.Tick) < beatInterval
	firstEvent := h.Event.IsZero() && !lastEvent.IsZero()
	firstAuditEntry := h.AuditEntry.IsZero() && !lastAuditEntry.IsZero()
	hasNews := firstEvent || firstAuditEntry
	if beatIsRecent && !hasNews {
		return false, nil
	}
	h.Tick = now
	h.Event = times.Latest(h.Event, lastEvent)
	h.AuditEntry = times.Latest(h.AuditEntry, lastAuditEntry)
	h.Reminded = cmp.Or(h.Reminded, now)
	var writes []store.Write
	if s.IsServer {
		h.FeedDelays.Merge(s.arrivals.takeDelays())
		h.Unused = s.Outbox.Unused(cfg.Policy)
		if w, changed := s.Settings.ShareGrace(cfg); changed {
			writes = append(writes, w)
		}
	}
	switch err := s.Store.Commit(ctx, append(writes, docs.Put(doc, h, store.Index{}))...); {
	case errors.Is(err, store.ErrConflict): // another tick has done the same
		return false, nil
	case err != nil:
		return false, err
	}
	return isReminderDue(h, cfg.Policy.Reminder, now), s.Store.Sweep(ctx, now)
}
