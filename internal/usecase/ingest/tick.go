package ingest

import (
	"context"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/jobs"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
)

// failedTickLife is how long doctor shows a failed tick.
const failedTickLife = 5 * time.Minute

// TickReport says what a tick did.
type TickReport struct {
	Opened int `json:"opened"`
	outbox.FlushReport
}

// Tick does what time has made due. It reads only that, and any number of ticks may overlap. Each part has
// its own budget of time, and leaves the rest to the next tick, so neither its failure nor its backlog keeps
// another from running.
func (s *Service) Tick(ctx context.Context, options outbox.FlushOptions) (*TickReport, error) {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return nil, err
	}
	var counts records.Counts
	reads := s.Reads.NewBatch()
	judgeErr := s.judgeDue(ctx, &counts, reads)
	reminderIsDue, beatErr := s.beat(ctx, cfg)
	flushed, flushErr := s.Outbox.Flush(ctx, cfg.Policy, options)
	err = parallel.Join(
		judgeErr, beatErr, flushErr,
		s.Reads.RunUntil(ctx, s.budget(), reads, &counts),
		s.Records.FinishProjectLinks(ctx, s.budget()),
		s.Sync.PollOrganizations(ctx, s.budget(), cfg.Policy),
		s.Sync.PollDue(ctx, s.budget(), cfg.Policy, &counts),
		s.continueJobs(ctx, s.budget(), &counts),
	)
	if reminderIsDue { // It cannot be left half done, so it comes last.
		err = parallel.Join(err, s.remind(ctx, cfg.Policy))
	}
	if err != nil && s.IsServer {
		s.Health.NoteFailure(ctx, "tick", err, failedTickLife)
	}
	return &TickReport{int(counts.Opened.Load()), flushed}, err
}

// budget returns the deadline of a part of a tick that begins now.
func (s *Service) budget() time.Time { return s.Clock.Now().Add(jobs.TickBudget) }

func (s *Service) remind(ctx context.Context, p *policy.Policy) error {
	if err := s.commitReminders(ctx, p); err != nil {
		return err
	}
	_, err := s.Outbox.Flush(ctx, p, outbox.FlushOptions{})
	return err
}

// judgeDue judges the due records, unless another tick of this process is already doing so.
func (s *Service) judgeDue(ctx context.Context, counts *records.Counts, reads *records.Reads) error {
	if !s.judging.TryLock() {
		return nil
	}
	defer s.judging.Unlock()
	return s.Records.JudgeDue(ctx, s.budget(), counts, reads)
}

func (s *Service) continueJobs(ctx context.Context, deadline time.Time, counts *records.Counts) error {
	return s.Jobs.EachDue(ctx, func(job jobs.Job) error {
		switch {
		case !s.Clock.Now().Before(deadline):
			return nil
		case job.Kind == jobs.Scan:
			return s.Scan.Continue(ctx, job, deadline, counts)
		}
		return s.Admin.Continue(ctx, job, deadline, counts)
	})
}
