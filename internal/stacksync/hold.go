package stacksync

import (
	"context"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/stacks"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// HoldLease is how long a hold lasts unless it is renewed, so that a killed job hides little.
const HoldLease = 10 * time.Minute

// Hold keeps a stack's new mismatches pending, as a lock does, for at most the policy's lock_ttl.
type Hold struct {
	service *Service
	stack   string
	span    engine.Span
}

// Hold returns a hold that takes effect with its first Renew.
func (s *Service) Hold(stack string) *Hold {
	return &Hold{service: s, stack: stack, span: engine.Span{ID: docs.NewToken(), Start: s.Clock.Now()}}
}

// Renew makes the hold last for another HoldLease.
func (h *Hold) Renew(ctx context.Context) error {
	_, err := h.change(ctx, func(st *stacks.Stack) {
		span := h.span
		span.End = h.service.Clock.Now().Add(HoldLease)
		st.RenewHold(span)
	})
	return err
}

// Release ends the hold, and judges what it has kept pending.
func (h *Hold) Release(ctx context.Context) error {
	st, err := h.change(ctx, func(st *stacks.Stack) { st.ReleaseHold(h.span.ID, h.service.Clock.Now()) })
	if err != nil {
		return err
	}
	return h.service.Records.JudgePending(ctx, st.Name, nil)
}

func (h *Hold) change(ctx context.Context, edit func(*stacks.Stack)) (*stacks.Stack, error) {
	cfg, err := h.service.Settings.Load(ctx)
	if err != nil {
		return nil, err
	}
	return h.service.changeStack(ctx, cfg.Policy.Unalias(h.stack), cfg.Policy, edit)
}
