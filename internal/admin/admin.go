// Package admin carries out an operator's decisions: a policy, a mute, an acceptance.
package admin

import (
	"context"
	"fmt"

	"github.com/driftsentinel/drift-sentinel/internal/clock"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/jobs"
	"github.com/driftsentinel/drift-sentinel/internal/records"
	"github.com/driftsentinel/drift-sentinel/internal/settings"
)

// Service carries them out.
type Service struct {
	settings *settings.Store
	jobs     *jobs.Runner
	records  *records.Service
	clock    clock.Clock
}

// New returns a Service.
func New(cfg *settings.Store, j *jobs.Runner, r *records.Service, c clock.Clock) *Service {
	return &Service{cfg, j, r, c}
}

// Accept says that the live values of the chosen keys are right for now, and returns the findings
// that this resolves.
func (s *Service) Accept(ctx context.Context, name string, choice records.KeyChoice, reason, by string) (accepted []engine.View, err error) {
	found, err := s.records.FindByName(ctx, name)
	if err != nil {
		return nil, err
	}
	err = s.records.Update(ctx, records.Change{Edit: func(r *records.Record) (bool, error) {
		accepted = nil
		for _, f := range r.Accept(choice.Has, reason, by, s.clock.Now()) {
			f.Status, f.Reason, f.NextApply = engine.Resolved, engine.Accepted, engine.WillLeave
			accepted = append(accepted, f.View(r.Name, r.AssetType))
		}
		return len(accepted) > 0, nil
	}}, found.Ref())
	if err == nil && len(accepted) == 0 {
		err = fmt.Errorf(`%s has no such finding to accept; "explain" shows its keys`, found.Name)
	}
	return accepted, err
}
