package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
)

func idleTick(ctx context.Context, _ *lab, r *report) error {
	reads := func(n int) side[float64] {
		return func(int) (float64, error) {
			m, err := newMetered(ctx, n, synthetic.Listed)
			if err != nil {
				return 0, err
			}
			c, err := m.count(func() error { return m.tick(ctx) })
			return c.reads, err
		}
	}
	p, err := alternate(1, reads(large), reads(100))
	if err != nil {
		return err
	}
	r.compare("`tick` with nothing due at 100,000 records, reads", "100 records", p.by(itself), count, exactly(1))
	return nil
}

// The sizes at which an apply and a scan are counted.
const stackSize, scanSize = 100, 10_000

// operations is what each kind of work costs.
type operations struct{ unchanged, created, drift, resolution, audit, liveRead, tick, apply, scan counts }

func countOperations(ctx context.Context, hasSlack bool) (ops operations, err error) {
	stack, err := newMetered(ctx, stackSize, synthetic.Applied)
	if err != nil {
		return ops, err
	}
	estate, err := newMetered(ctx, scanSize, synthetic.Applied)
	if err != nil {
		return ops, err
	}
	stack.hasSlack, estate.hasSlack = hasSlack, hasSlack
	message := func(data []byte) func() error {
		return func() error { return stack.Process(ctx, feed.Message{Data: data}) }
	}
	applied, unclaimed := synthetic.Applied(0), synthetic.Applied(stackSize)
	touched := applied.At(stack.now)
	drifted := touched.Relabelled().At(stack.now.Add(time.Minute))
	for _, op := range []struct {
		on      *metered
		work    func() error
		notices int
		counts  *counts
	}{
		{stack, message(synthetic.Change(applied, touched)), 0, &ops.unchanged},
		{stack, message(synthetic.Change(unclaimed, unclaimed.Relabelled())), 0, &ops.created},
		{stack, message(touched.Audit()), 0, &ops.audit},
		{stack, message(synthetic.Change(touched, drifted)), 1, &ops.drift},
		{stack, message(synthetic.Change(drifted, drifted.Relabelled().At(stack.now.Add(2*time.Minute)))), 1, &ops.resolution},
		{stack, func() error { return stack.auditAndRead(ctx) }, 0, &ops.liveRead},
		{stack, func() error { return stack.tick(ctx) }, 0, &ops.tick},
		{stack, func() error { return stack.apply(ctx) }, 0, &ops.apply},
		{estate, func() error { return scanBuckets(ctx, estate.options, scanSize, synthetic.Applied) }, 0, &ops.scan},
	} {
		*op.counts, err = op.on.count(op.work)
		if err := errors.Join(err, expect("notices", int(op.counts.notices), op.notices)); err != nil {
			return ops, err
		}
	}
	return ops, nil
}

// auditAndRead plays an audit entry with live reads on.
func (m *metered) auditAndRead(ctx context.Context) error {
	options := m.options
	options.Resources, options.LiveReads = m, true
	return app.Wire(options).Ingest.Process(ctx, feed.Message{Data: synthetic.Applied(0).At(m.now).Audit()})
}

// applyMessages is how many notifications an apply causes: a lock, a new state, the end of the old
// state, and the end of the lock.
const applyMessages = 4

// apply plays an apply that changes no label.
func (m *metered) apply(ctx context.Context) error {
	notify := func(event string, o statefile.Object) error {
		m.now = m.now.Add(time.Second)
		return m.Process(ctx, feed.Message{Attributes: map[string]string{
			"eventType": event, "bucketId": o.Bucket, "objectId": o.Name, "objectGeneration": strconv.FormatInt(o.Generation, 10),
		}})
	}
	m.lock.Generation, m.lock.Created = m.state.Generation+1, m.now
	locked, lock := notify("OBJECT_FINALIZE", m.lock), m.lock
	m.state.Generation, m.state.Created = lock.Generation+1, m.now
	written := notify("OBJECT_FINALIZE", m.state)
	m.lock.Generation = 0
	return errors.Join(locked, written, notify("OBJECT_DELETE", lock))
}

func operationsTable(topicOnly, withSlack operations) table {
	row := func(name string, without, with counts) []string {
		return []string{name, count(without.reads), count(without.writes), count(with.reads), count(with.writes), count(with.notices)}
	}
	return table{
		{"Operation", "Reads", "Writes", "Reads with Slack", "Writes with Slack", "Messages published"},
		row("Event with no label change", topicOnly.unchanged, withSlack.unchanged),
		row("Event with new labels and no drift", topicOnly.created, withSlack.created),
		row("Event that opens drift", topicOnly.drift, withSlack.drift),
		row("Event that resolves drift", topicOnly.resolution, withSlack.resolution),
		row("Audit entry", topicOnly.audit, withSlack.audit),
		row("Audit entry with a live read that finds no drift", topicOnly.liveRead, withSlack.liveRead),
		row("Tick with nothing due", topicOnly.tick, withSlack.tick),
		row("Apply of a stack of 100 that changes no label", topicOnly.apply, withSlack.apply),
		row("Scan of 10,000 that finds nothing new", topicOnly.scan, withSlack.scan),
	}
}
