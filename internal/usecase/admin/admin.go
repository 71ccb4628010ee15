// Package admin carries out an operator's decisions: a policy, a mute, an acceptance.
package admin

import (
	"github.com/driftsentinel/drift-sentinel/internal/service/jobs"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
)

// Service sets the policy, mutes and acceptances.
type Service struct {
	settings *settings.Store
	jobs     *jobs.Runner
	records  *records.Service
	outbox   *outbox.Outbox
	clock    clock.Clock
}

// New returns a Service.
func New(cfg *settings.Store, j *jobs.Runner, r *records.Service, out *outbox.Outbox, c clock.Clock) *Service {
	return &Service{cfg, j, r, out, c}
}
