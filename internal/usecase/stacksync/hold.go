package stacksync

import (
	"context"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

// HoldLease is how long a hold lasts unless it is renewed, so that a killed job hides little.
const HoldLease = 10 * time.Minute

// Hold keeps a stack's new mismatches pending, as a lock does, for at most the policy's lock_ttl.
type Hold struct {
	service *Service
	stack   string
	run     stacks.TrackedRun
}

// Hold returns a hold for a run of some kind. It takes effect with its first Renew.
func (s *Service) Hold(stack string, kind ownership.RunKind) *Hold {
	run := ownership.Run{ID: docs.NewToken(), Start: s.Clock.Now(), Kind: kind, Hold: true}
	return &Hold{service: s, stack: stack, run: stacks.TrackedRun{Run: run}}
}

// StartsFromSyncedState says, before the first Renew, that the stack's present state has just been synced.
func (h *Hold) StartsFromSyncedState() { h.run.StartWasRead = true }

// Renew makes the hold last for another HoldLease.
func (h *Hold) Renew(ctx context.Context) error {
	_, err := h.change(ctx, func(st *stacks.Stack) {
		run := h.run
		run.End = h.service.Clock.Now().Add(HoldLease)
		st.RenewHold(run)
	})
	return err
}

// Release ends the hold, and judges what it has kept pending. failed says that the run may have left
// changes in the cloud which no synced state has.
func (h *Hold) Release(ctx context.Context, failed bool) error {
	st, err := h.change(ctx, func(st *stacks.Stack) { st.ReleaseHold(h.run.ID, failed, h.service.Clock.Now()) })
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
