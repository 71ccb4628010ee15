package main

import (
	"context"
	"errors"
	"time"
)

func coldStart(ctx context.Context, l *lab, r *report) error {
	const warmUp, rounds = 50, 150
	d, err := l.deploy(ctx, "start", deployed)
	if err != nil {
		return err
	}
	defer d.close()
	firstAnswer := func(p program, ask func(*server) error) side[float64] {
		return func(int) (float64, error) {
			s, err := p.serve(ctx)
			if err != nil {
				return 0, err
			}
			err = ask(s)
			took := time.Since(s.started)
			return took.Seconds(), errors.Join(err, s.quiet())
		}
	}
	event := d.unchanged()[0]
	get := func(s *server) error { return s.get(ctx) }
	post := func(s *server) error { return s.post(ctx, event) }
	empty := program{l.path("empty"), []string{"FUNCTION_TARGET=Empty"}}
	for _, row := range []struct {
		work, baseline string
		ask            func(*server) error
		program
		target
	}{
		{"Cold start until a `GET` is answered", "an empty function", get, empty, atMost(1.2)},
		// An event cannot be answered without a call to Firestore, which the empty function never makes.
		{"Cold start until an event is answered", "an empty function", post, empty, target{}},
		{"Cold start until an event is answered", "one Firestore `Get`", post, d.bare("Get"), target{}},
	} {
		p, err := alternate(warmUp+rounds, firstAnswer(d.function(), row.ask), firstAnswer(row.program, row.ask))
		if err != nil {
			return err
		}
		r.compare(row.work, row.baseline, p.after(warmUp).by(itself), seconds, row.target)
	}
	return nil
}
