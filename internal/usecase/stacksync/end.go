package stacksync

import (
	"context"
	"errors"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

// claimCount counts a stack's claimed resources by what the cloud last showed of them.
type claimCount struct{ deleted, remaining int }

func (s *Service) countClaims(ctx context.Context, name string) (n claimCount, _ error) {
	err := s.Records.Visit(ctx, records.TagClaimedBy(name), func(r *records.Stored) error {
		if r.Live != nil && r.Live.Deleted {
			n.deleted++
			return nil
		}
		n.remaining++
		return docs.ErrStop // one is enough to tell
	})
	return n, err
}

// settleVanished ends a stack whose state has vanished with no resources left, and otherwise announces
// that the state is missing. If its last state may not have been read, the feed gets time to show a destroy.
func (s *Service) settleVanished(ctx context.Context, seen *stacks.Stack, p *policy.Policy) error {
	claimed, err := s.countClaims(ctx, seen.Name)
	if err != nil {
		return err
	}
	token := docs.NewToken()
	st, err := s.editStack(ctx, seen.Name, p, func(st *stacks.Stack, tx *outbox.Transaction) error {
		now := s.Clock.Now()
		if st.Vanished == nil || len(st.Holds) > 0 || st.IsLocked(p, now) {
			return nil
		}
		unread := st.MayHaveVanishedUnread()
		wasEmpty := st.IsEmpty() && !unread
		// A hosted service tells nothing of a deleted workspace's last runs.
		wasDestroyed := claimed.remaining == 0 && (unread || st.IsEmpty() || st.Location.IsHosted() && claimed.deleted > 0)
		feedMayTell := unread && now.Sub(st.Vanished.Noticed) < ownership.InventoryLag
		switch isSilent := st.Fault == nil; {
		case isSilent && (wasEmpty || wasDestroyed):
			s.takeToRelease(st, token)
		case isSilent && feedMayTell:
		default:
			st.Vanished = nil
			s.setHealth(tx, p, st, engine.Missing, "")
		}
		return nil
	})
	if err != nil || !st.IsSyncingAs(token) {
		return err
	}
	s.Log.InfoContext(ctx, "a stack has ended, since its state is gone and no resource is left", "stack", st.Name)
	err = s.release(ctx, st.Name, p, records.Change{Writer: records.NewWriter(st.Sync)}, func(st *stacks.Stack) bool {
		return st.Vanished == nil || len(st.Holds) > 0 || st.IsLocked(p, s.Clock.Now())
	})
	if err != nil {
		s.endLease(ctx, st.Name, p, token)
	}
	return err
}

// ForgetIfUnused removes a stack that only a hold or a late notification has made.
func (s *Service) ForgetIfUnused(ctx context.Context, nameOrAlias string) error {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return err
	}
	st, err := s.Stacks.Load(ctx, cfg.Policy.Unalias(nameOrAlias))
	if err != nil || !st.Exists() || !st.IsUnused() {
		return err
	}
	claimed, err := s.countClaims(ctx, st.Name) // a plan can have made some
	if err != nil || claimed != (claimCount{}) {
		return err
	}
	if err := s.Stacks.Delete(ctx, st); !errors.Is(err, store.ErrConflict) {
		return err
	}
	return nil // it has come into use
}
