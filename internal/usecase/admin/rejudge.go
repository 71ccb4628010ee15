package admin

import (
	"context"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/service/jobs"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
)

// allRecords is the tag that selects every record.
const allRecords = ""

// newPolicy names the batch of findings that a newly applied policy with requirements opens.
const newPolicy = "new policy"

// Rejudging is the job that judges records again after the settings have changed.
type Rejudging struct {
	Tag   string `json:"tag,omitzero"`
	After string `json:"after,omitzero"`
}

// startRejudging starts two jobs. The first acts at once. The second is for the events that were in flight, which
// may commit a judgement by the old settings after the first has passed their records.
func (s *Service) startRejudging(tag string) []store.Write {
	now := s.clock.Now()
	return []store.Write{
		jobs.Named(jobs.Rejudge, tag).Start(Rejudging{Tag: tag}, now),
		jobs.Named(jobs.Rejudge, "again "+tag).Start(Rejudging{Tag: tag}, now.Add(settings.InFlight)),
	}
}

// editSettings commits an edit together with a job that judges the tagged records again.
func (s *Service) editSettings(ctx context.Context, tag string, edit func(*settings.Settings) (bool, error)) (changed bool, err error) {
	return s.settings.Edit(ctx, func(cfg *settings.Settings) (bool, []store.Write, error) {
		changed, err := edit(cfg)
		return changed, s.startRejudging(tag), err
	})
}

// Rejudge judges every record by a policy that was just set, without waiting for the ticks.
func (s *Service) Rejudge(ctx context.Context) error {
	return s.Continue(ctx, jobs.Named(jobs.Rejudge, allRecords), time.Time{}, nil)
}

// Continue works on a job of kind jobs.Rejudge until it is done, or until the deadline if there is one.
func (s *Service) Continue(ctx context.Context, job jobs.Job, deadline time.Time, counts *records.Counts) error {
	cfg, err := s.settings.Load(ctx)
	if err != nil {
		return err
	}
	ch := records.Change{Counts: counts, Polls: s.records.NewPolls()}
	done := false
	var progress Rejudging
	err = s.jobs.Run(ctx, job, deadline, &progress, func(renew func() error) (_ bool, err error) {
		findsBacklog := progress.Tag == allRecords && len(cfg.Policy.Require) > 0
		if findsBacklog {
			ch.Batch = newPolicy
		}
		if err := s.outbox.KeepBatchOpen(ctx, ch.Batch); err != nil {
			return false, err
		}
		ch.Renew = renew
		done, err = s.records.UpdateNext(ctx, ch, progress.Tag, &progress.After)
		return done, err
	})
	if err != nil || !done {
		return jobs.IgnoreTaken(err)
	}
	return s.outbox.SendBatch(ctx, ch.Batch, cfg.Policy)
}
