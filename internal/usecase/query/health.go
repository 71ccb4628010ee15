package query

import (
	"context"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/store/health"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

// HealthReport is what the store can tell of the sentinel's own health.
type HealthReport struct {
	LastTick, LastEvent    time.Time
	LastAuditEntry         time.Time
	Stacks                 []estate.Stack
	Organizations          []*stacks.Organization
	Backlogs               []outbox.Backlog
	FeedDelays             health.FeedDelays
	Failures, ReadFailures []health.Failure
	Refusals               []health.Refusal
	Skips                  []health.Skip
	Policy                 *policy.Policy
	Inherited              []policy.Inherited
}

// HealthReport reads the store's side of a health check.
func (s *Service) HealthReport(ctx context.Context) (*HealthReport, error) {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return nil, err
	}
	beat, err := s.Health.Heartbeat(ctx)
	if err != nil {
		return nil, err
	}
	report := &HealthReport{
		LastTick: beat.Tick, LastEvent: beat.Event, LastAuditEntry: beat.AuditEntry, FeedDelays: beat.FeedDelays,
		Policy: cfg.Policy, Inherited: cfg.Inherited,
	}
	for _, name := range outbox.Destinations(cfg.Policy) {
		count := s.Outbox.Backlog
		// CI queues items for default destinations that the deployment may not use. Count those only if they are failing.
		if slices.Contains(beat.Unused, name) {
			count = s.Outbox.FailingBacklog
		}
		b, err := count(ctx, name)
		if err != nil {
			return nil, err
		}
		report.Backlogs = append(report.Backlogs, b)
	}
	report.Failures, err = s.Health.Failures(ctx)
	if err != nil {
		return nil, err
	}
	report.ReadFailures, err = s.Health.ReadFailures(ctx)
	if err != nil {
		return nil, err
	}
	report.Refusals, err = s.Health.Refusals(ctx)
	if err != nil {
		return nil, err
	}
	report.Stacks, err = s.ListStacks(ctx)
	if err != nil {
		return nil, err
	}
	report.Organizations, err = s.Stacks.Organizations(ctx)
	if err != nil {
		return nil, err
	}
	// This comes last, since the reads above may have skipped something.
	report.Skips, err = s.Health.Skips(ctx)
	return report, err
}

// Probe says what has become of a test event.
func (s *Service) Probe(ctx context.Context, id string) (outbox.Probe, error) {
	return s.Outbox.Probe(ctx, id)
}
