package stacksync

import (
	"context"
	"errors"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

// noteOutage puts off a stack that its service has failed to serve. If that lasts while the organization
// can be polled, as when only downloads fail, the stack gets a health notice of its own.
func (s *Service) noteOutage(ctx context.Context, name string, at statefile.Location, cause error) error {
	if errors.Is(cause, statefile.ErrNoToken) && !s.IsServer {
		return nil // the function may have the token
	}
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return err
	}
	organization, err := s.Stacks.Organization(ctx, stacks.OrganizationURL(at.URL()))
	if err != nil {
		return err
	}
	s.Log.WarnContext(ctx, "cannot read a hosted stack", "stack", name, "cause", cause.Error())
	_, err = s.editStack(ctx, name, cfg.Policy, func(st *stacks.Stack, tx *outbox.Transaction) error {
		st.EndSync()
		st.PollLater(s.Clock.Now())
		hasOtherFault := st.Fault != nil && st.Failures == 0
		if hasOtherFault || organization.Failures > 0 {
			return nil
		}
		st.Failures++
		if st.Failures >= outageTicks {
			s.setHealth(tx, cfg.Policy, st, engine.Unreadable, cause.Error())
		}
		return nil
	})
	return err
}

// endOutage undoes noteOutage.
func (s *Service) endOutage(ctx context.Context, name string) error {
	if st, err := s.Stacks.Load(ctx, name); err != nil || st.Failures == 0 {
		return err
	}
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return err
	}
	_, err = s.editStack(ctx, name, cfg.Policy, func(st *stacks.Stack, tx *outbox.Transaction) error {
		st.Failures = 0
		if st.Fault != nil && st.Fault.State == engine.Unreadable {
			s.setHealth(tx, cfg.Policy, st, engine.Healthy, "")
		}
		return nil
	})
	return err
}
