package sentinel

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// CauseAttribute says, on a message of the reject topic, why it is there.
const CauseAttribute = "drift_cause"

// Rejection is a message that can never be processed as it is. Any other error may pass.
type Rejection struct{ Cause error }

func (r *Rejection) Error() string { return r.Cause.Error() }
func (r *Rejection) Unwrap() error { return r.Cause }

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
	_, err := s.process(ctx, m)
	return err
}

func (s *Sentinel) process(ctx context.Context, m feed.Message) (observed []store.Ref, err error) {
	event, err := feed.Parse(m)
	switch {
	case errors.Is(err, feed.ErrIrrelevant):
	case err != nil:
		err = &Rejection{err}
	case event.Asset != nil:
		observed, err = s.observeAll(ctx, *event.Asset)
	case event.Object != nil:
		err = s.objectChanged(ctx, *event.Object)
	case event.Call != nil:
		err = s.attribute(ctx, *event.Call)
	default:
		err = s.obey(ctx, *event.Command)
	}
	switch {
	case errors.Is(err, feed.ErrIrrelevant):
		s.Log.InfoContext(ctx, "message ignored", "cause", err.Error(), "message_id", m.ID)
		return observed, nil
	case errors.Is(err, store.ErrTooLarge):
		return observed, &Rejection{err}
	}
	return observed, err
}

func (s *Sentinel) obey(ctx context.Context, c feed.Command) error {
	switch c.Name {
	case feed.Scan:
		return s.startScan(ctx, feed.Query{Scope: c.Scope, AssetTypes: c.AssetTypes})
	case feed.Probe:
		return s.probe(ctx, c.ID)
	}
	report, err := s.Tick(ctx, TickOptions{})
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
