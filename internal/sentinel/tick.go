package sentinel

import (
	"context"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/jobs"
	"github.com/driftsentinel/drift-sentinel/internal/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/parallel"
	"github.com/driftsentinel/drift-sentinel/internal/records"
)

// failedTickLife is how long doctor shows a failed tick.
const failedTickLife = 5 * time.Minute

// TickReport says what a tick did.
type TickReport struct {
	Opened int `json:"opened"`
	outbox.FlushReport
}

// Tick does what time has made due. It reads only that, and any number of ticks may overlap. One
// stage's failure does not keep the others from running.
func (s *Sentinel) Tick(ctx context.Context, options outbox.FlushOptions) (*TickReport, error) {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return nil, err
	}
	var counts records.Counts
	reads := s.Reads.NewBatch()
	judgeErr := s.Records.JudgeDue(ctx, &counts, reads)
	beatErr := s.Heartbeat.Beat(ctx, cfg, s.Events)
	flushed, flushErr := s.Outbox.Flush(ctx, cfg.Policy, options)
	err = parallel.Join(
		judgeErr, beatErr, flushErr,
		// These can take long, so they come last.
		s.Reads.Run(ctx, reads, &counts),
		s.Records.FinishProjectLinks(ctx),
		s.Sync.PollOrganizations(ctx, cfg.Policy),
		s.Sync.PollDue(ctx, cfg.Policy, &counts),
		s.continueJobs(ctx, &counts),
	)
	if err != nil && s.Health != nil {
		s.Health.NoteFailure(ctx, "tick", err, failedTickLife)
	}
	return &TickReport{int(counts.Opened.Load()), flushed}, err
}

func (s *Sentinel) continueJobs(ctx context.Context, counts *records.Counts) error {
	deadline := s.Clock.Now().Add(jobs.TickBudget)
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
