package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
)

// queued is how many items wait for a digest, and behindQueue how many events come after them.
const queued, behindQueue = 5000, 800

func longQueue(ctx context.Context, l *lab, r *report) error {
	behind, alone, err := readsBehindQueue(ctx)
	if err != nil {
		return err
	}
	r.compare("Drift event with 5,000 items queued for Slack, reads", "an empty queue", compared(behind, alone), count, exactly(1))
	peak, err := memoryBehindQueue(ctx, l)
	if err != nil {
		return err
	}
	r.limit("Function's peak memory, 5,000 items queued and 80 events in flight", peak, mebibytes, underMiB(150))
	return nil
}

// readsBehindQueue counts one event behind a long queue, and another once the queue has been deleted.
func readsBehindQueue(ctx context.Context) (behind, alone float64, _ error) {
	m, err := newMetered(ctx, queued+3, synthetic.Applied)
	if err != nil {
		return 0, 0, err
	}
	m.hasSlack = true
	drift := func(i int) (reads float64, _ error) {
		before, bucket := m.meter.Reads.Load(), synthetic.Applied(i)
		err := m.Process(ctx, feed.Message{Data: synthetic.Change(bucket, bucket.Relabelled().At(m.now))})
		return float64(m.meter.Reads.Load() - before), err
	}
	for i := range queued + 2 { // The first is posted at once.
		behind, err = drift(i)
		if err != nil {
			return 0, 0, err
		}
	}
	items, err := readQueue(ctx, &m.meter)
	for _, item := range items {
		err = errors.Join(err, m.meter.Commit(ctx, docs.Remove(item.Ref)))
	}
	if err != nil {
		return 0, 0, err
	}
	alone, err = drift(queued + 2)
	return behind, alone, err
}

// readQueue fails unless the queue is as long as it is meant to be.
func readQueue(ctx context.Context, db store.Store) ([]store.Doc, error) {
	items, err := db.Find(ctx, store.Query{Kind: docs.Outbox, Limit: 2 * queued})
	if err == nil && len(items) < queued {
		err = fmt.Errorf("only %d items are queued", len(items))
	}
	return items, err
}

// memoryBehindQueue sends drift to a function that gets no ticks, so its digests stay queued.
func memoryBehindQueue(ctx context.Context, l *lab) (peak float64, _ error) {
	d, err := l.deploy(ctx, "queue", queued+behindQueue)
	if err != nil {
		return 0, err
	}
	defer d.close()
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") }))
	defer slack.Close()
	function := d.function()
	function.env = append(function.env, "DRIFT_SLACK_WEBHOOK_URL="+slack.URL)
	s, err := function.serve(ctx)
	if err != nil {
		return 0, err
	}
	defer s.stop()
	err = s.flood(ctx, d.buckets, func(i int) request {
		return d.event(synthetic.Applied(i), synthetic.Applied(i).Relabelled().At(time.Now()))
	})
	if err != nil {
		return 0, err
	}
	if _, err := readQueue(ctx, d.app.Options.Store); err != nil {
		return 0, err
	}
	return s.memoryMiB(residentPeak)
}
