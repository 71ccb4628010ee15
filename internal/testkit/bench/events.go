package main

import (
	"context"
	"errors"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
)

func timed(work func() error) (seconds float64, err error) {
	start := time.Now()
	err = work()
	return time.Since(start).Seconds(), err
}

// sideBySide runs the function and a bare one on a new deployment.
func (l *lab) sideBySide(ctx context.Context, project, target string, work func(d *deployment, product, bare *server) error) error {
	d, err := l.deploy(ctx, project, deployed)
	if err != nil {
		return err
	}
	defer d.close()
	return d.sideBySide(ctx, target, nil, work)
}

// sideBySide gives both functions some more variables.
func (d *deployment) sideBySide(ctx context.Context, target string, env []string, work func(d *deployment, product, bare *server) error) error {
	function, baseline := d.function(), d.bare(target)
	function.env, baseline.env = append(function.env, env...), append(baseline.env, env...)
	product, err := function.serve(ctx)
	if err != nil {
		return err
	}
	defer product.stop()
	bare, err := baseline.serve(ctx)
	if err != nil {
		return err
	}
	defer bare.stop()
	return work(d, product, bare)
}

func unchangedEvent(ctx context.Context, l *lab, r *report) error {
	// The emulator runs on a JVM, which takes many requests to reach its speed.
	const warmUp, rounds, perRound = 10, 30, 2000
	return l.sideBySide(ctx, "unchanged", "Get", func(d *deployment, product, bare *server) error {
		events := d.unchanged()
		throughput := func(s *server) side[float64] {
			return func(int) (float64, error) {
				took, err := timed(func() error {
					return s.flood(ctx, perRound, func(i int) request { return events[i%len(events)] })
				})
				return perRound / took, err
			}
		}
		p, err := alternate(warmUp+rounds, throughput(product), throughput(bare))
		if err := errors.Join(err, product.quiet()); err != nil {
			return err
		}
		r.compare("Event with no label change, throughput", "one Firestore `Get`", p.after(warmUp).by(itself), perSecond, atLeast(0.85))
		return nil
	})
}

func driftEvent(ctx context.Context, l *lab, r *report) error {
	const warmUp = deployed / 2
	return l.sideBySide(ctx, "drift", "Drift", func(d *deployment, product, bare *server) error {
		latency := func(s *server) side[float64] {
			return func(i int) (float64, error) {
				event := d.event(synthetic.Applied(i), synthetic.Applied(i).Relabelled().At(time.Now()))
				return timed(func() error { return s.post(ctx, event) })
			}
		}
		p, err := alternate(deployed, latency(product), latency(bare))
		if err != nil {
			return err
		}
		if err := errors.Join(d.expectPublished(ctx, noticeTopic, deployed), d.expectPublished(ctx, bareTopic, deployed)); err != nil {
			return err
		}
		r.compare("Drift event until its notice is published", "its seven calls alone", p.after(warmUp).by(itself), seconds, atMost(1.25))
		return nil
	})
}

func functionMemory(ctx context.Context, l *lab, r *report) error {
	const events, samples = 100_000, 50
	d, err := l.deploy(ctx, "memory", deployed)
	if err != nil {
		return err
	}
	defer d.close()
	s, err := d.function().serve(ctx)
	if err != nil {
		return err
	}
	defer s.stop()
	// One event in a hundred is drift. The others are about buckets that have not drifted.
	const drifting, perSample = deployed / 2, events / samples
	unchanged, resident := d.unchanged()[drifting:], make([]float64, samples)
	buckets := make([]synthetic.Bucket, drifting)
	for i := range buckets {
		buckets[i] = synthetic.Applied(i)
	}
	for sample := range samples {
		err := s.flood(ctx, perSample, func(i int) request {
			i += sample * perSample
			if i%100 != 0 {
				return unchanged[i%len(unchanged)]
			}
			b := &buckets[i/100%drifting]
			before := *b
			*b = b.Relabelled().At(time.Now())
			return d.event(before, *b)
		})
		if err != nil {
			return err
		}
		resident[sample], err = s.memoryMiB(residentNow)
		if err != nil {
			return err
		}
	}
	peak, err := s.memoryMiB(residentPeak)
	if err := errors.Join(err, d.expectPublished(ctx, noticeTopic, events/100)); err != nil {
		return err
	}
	const fifth = samples / 5
	growth := compared(median(resident[samples-fifth:]), median(resident[:fifth]))
	r.limit("Function's peak memory, 80 requests in flight", peak, mebibytes, underMiB(100))
	r.compare("Function's memory in the last 20,000 of 100,000 events", "the first 20,000", growth, mebibytes, atMost(1.1))
	return nil
}
