package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/meter"
)

// waiting is how many items a destination has yet to take, during backlogTicks ticks.
const waiting, backlogTicks = 20_000, 10

func outboxReads(ctx context.Context, _ *lab, r *report) error {
	for _, row := range []struct{ backlog, policy string }{
		{"20,000 waiting for a webhook that answers 503", "destinations: {tickets: {webhook_env: TICKETS}}\nroutes: [{match: {severity: drift}, to: tickets}]"},
		{"20,000 held for a digest", "grouping: {wait: 15m, interval: 15m}"},
	} {
		reads, err := mostOutboxReads(ctx, row.policy)
		if err != nil {
			return err
		}
		r.limit("Outbox documents that a tick reads, "+row.backlog, reads, count, atMost(600))
	}
	return nil
}

// backlogged adds a webhook to a metered sentinel, and counts what that and the chat take.
type backlogged struct {
	*metered
	webhookIsUp bool
	taken       atomic.Int64
}

func (b *backlogged) Endpoint(name string, _ policy.Destination) (outbox.Endpoint, error) {
	switch name {
	case policy.NoticeTopic:
		return outbox.Endpoint{Publisher: b.metered}, nil
	case policy.DefaultSlack:
		return outbox.Endpoint{Chat: b}, nil
	}
	return outbox.Endpoint{Publisher: b}, nil
}

func (b *backlogged) Publish(context.Context, wire.Notice) error {
	if !b.webhookIsUp {
		return &alert.Failure{Cause: "the webhook answered 503"}
	}
	b.taken.Add(1)
	return nil
}

func (b *backlogged) Post(_ context.Context, post alert.Post, _ alert.Thread) (alert.Thread, error) {
	b.taken.Add(int64(len(post.Items)))
	return alert.Thread{}, nil
}

// mostOutboxReads returns the most that one tick reads while the items wait. It fails unless one tick
// delivers them all once the wait is over.
func mostOutboxReads(ctx context.Context, policyText string) (most float64, _ error) {
	m, err := newMetered(ctx, waiting, synthetic.Applied)
	if err != nil {
		return 0, err
	}
	b, items := &backlogged{metered: m}, &meter.Kind{Store: &m.meter, Kind: docs.Outbox}
	m.options.Store, m.options.Endpoints = items, b
	server := app.Wire(m.options)
	m.Service = server.Ingest
	_, err = server.Admin.SetPolicy(ctx, policyText)
	if err := errors.Join(err, server.Admin.Rejudge(ctx)); err != nil {
		return 0, err
	}
	for i := range waiting {
		bucket := synthetic.Applied(i)
		if err := m.Process(ctx, feed.Message{Data: synthetic.Change(bucket, bucket.Relabelled().At(m.now))}); err != nil {
			return 0, err
		}
	}
	for range backlogTicks {
		m.now = m.now.Add(time.Minute)
		items.Reads.Store(0)
		if err := m.tick(ctx); err != nil {
			return 0, err
		}
		most = max(most, float64(items.Reads.Load()))
	}
	if b.taken.Load() > 1 { // A chat gets the first at once.
		return 0, errors.New("the items did not wait")
	}
	m.now, b.webhookIsUp = m.now.Add(10*time.Minute), true
	if err := m.tick(ctx); err != nil {
		return 0, err
	}
	return most, expect("items delivered", int(b.taken.Load()), waiting)
}
