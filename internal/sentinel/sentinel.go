// Package sentinel hands each message, and each tick, to the use case that deals with it.
package sentinel

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/driftsentinel/drift-sentinel/internal/admin"
	"github.com/driftsentinel/drift-sentinel/internal/clock"
	"github.com/driftsentinel/drift-sentinel/internal/events"
	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/health"
	"github.com/driftsentinel/drift-sentinel/internal/heartbeat"
	"github.com/driftsentinel/drift-sentinel/internal/jobs"
	"github.com/driftsentinel/drift-sentinel/internal/liveread"
	"github.com/driftsentinel/drift-sentinel/internal/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/records"
	"github.com/driftsentinel/drift-sentinel/internal/scan"
	"github.com/driftsentinel/drift-sentinel/internal/settings"
	"github.com/driftsentinel/drift-sentinel/internal/stacks"
	"github.com/driftsentinel/drift-sentinel/internal/stacksync"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// CauseAttribute says, on a message of the reject topic, why it is there.
const CauseAttribute = "drift_cause"

// Config is the use cases that a Sentinel hands work to.
type Config struct {
	Events    *events.Service
	Sync      *stacksync.Service
	Scan      *scan.Service
	Admin     *admin.Service
	Heartbeat *heartbeat.Service

	// A tick also gives these their due work.
	Records *records.Service
	Reads   *liveread.Service
	Outbox  *outbox.Outbox
	Jobs    *jobs.Runner

	Settings *settings.Store
	// Health keeps a failed tick for doctor. It is nil for a command, which reports to its user.
	Health *health.Store
	// Reject keeps a message that can never be processed. It may be nil.
	Reject func(context.Context, feed.Message) error
	Clock  clock.Clock
	Log    *slog.Logger
}

// Sentinel dispatches. It is safe for concurrent use.
type Sentinel struct {
	Config
	judging sync.Mutex // held while a tick judges the due records
}

// New returns a Sentinel.
func New(c Config) *Sentinel { return &Sentinel{Config: c} }

// Rejection is a message that can never be processed as it is. Any other error is temporary.
type Rejection struct{ Cause error }

func (r *Rejection) Error() string { return r.Cause.Error() }
func (r *Rejection) Unwrap() error { return r.Cause }

// permanent lists the errors of use cases that another delivery would only repeat.
var permanent = []error{store.ErrTooLarge, docs.ErrDamaged, stacks.ErrNoSource, scan.ErrNoInventory}

// Receive handles one message from Pub/Sub. An error means that it should be delivered again.
func (s *Sentinel) Receive(ctx context.Context, m feed.Message) error {
	err := s.Process(ctx, m)
	if rejection, ok := errors.AsType[*Rejection](err); ok {
		return s.Refuse(ctx, m, rejection)
	}
	return err
}

// Refuse logs a message that can never be processed, and keeps it if there is a place to.
func (s *Sentinel) Refuse(ctx context.Context, m feed.Message, cause error) error {
	s.Log.WarnContext(ctx, "message rejected", "cause", cause.Error(), "message_id", m.ID)
	if s.Reject == nil {
		return nil
	}
	const maxAttribute = 1024
	text, attributes := cause.Error(), map[string]string{}
	maps.Copy(attributes, m.Attributes)
	attributes[CauseAttribute] = strings.ToValidUTF8(text[:min(len(text), maxAttribute)], "")
	m.Attributes = attributes
	return s.Reject(ctx, m)
}

// Process handles one message, and leaves it to the caller to deal with a *Rejection.
func (s *Sentinel) Process(ctx context.Context, m feed.Message) error {
	_, err := s.dispatch(ctx, m)
	return err
}

func (s *Sentinel) dispatch(ctx context.Context, m feed.Message) (observed []store.Ref, err error) {
	event, err := feed.Parse(m)
	switch {
	case errors.Is(err, feed.ErrIrrelevant):
	case err != nil:
		return nil, &Rejection{err}
	case event.Asset != nil:
		observed, err = s.Events.AssetChanged(ctx, *event.Asset)
	case event.Call != nil:
		observed, err = s.Events.CallMade(ctx, *event.Call)
	case event.Object != nil:
		err = s.Sync.ObjectChanged(ctx, *event.Object)
	default:
		err = s.runCommand(ctx, *event.Command)
	}
	switch {
	case errors.Is(err, feed.ErrIrrelevant):
		s.Log.InfoContext(ctx, "message ignored", "cause", err.Error(), "message_id", m.ID)
		return observed, nil
	case slices.ContainsFunc(permanent, func(target error) bool { return errors.Is(err, target) }):
		return observed, &Rejection{err}
	}
	return observed, err
}

func (s *Sentinel) runCommand(ctx context.Context, c feed.Command) error {
	switch c.Name {
	case feed.Scan:
		return s.Scan.Start(ctx, feed.Query{Scope: c.Scope, AssetTypes: c.AssetTypes})
	case feed.Probe:
		cfg, err := s.Settings.Load(ctx)
		if err != nil {
			return err
		}
		return s.Outbox.SendProbe(ctx, c.ID, cfg.Policy)
	}
	report, err := s.Tick(ctx, outbox.FlushOptions{})
	if err != nil {
		// The next tick is a minute away, and a failed push would slow the whole subscription.
		s.Log.ErrorContext(ctx, "tick failed", "cause", err.Error())
		return nil
	}
	// The deployment's alerts count this line, so only a whole tick logs it.
	s.Log.InfoContext(ctx, "tick", "opened", report.Opened, "sent", report.Sent,
		"unsent", report.Unsent, "oldest_unsent_seconds", report.OldestUnsentSeconds)
	return nil
}
