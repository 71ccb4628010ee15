package stacksync

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

// followMove comes before the sync of a source's state. If the state has moved here, its stack gets this
// name. If it is what a move has left behind, followMove returns a report, and it is not to be synced.
func (s *Service) followMove(ctx context.Context, req Request, p *policy.Policy) (*Report, error) {
	st, err := s.Stacks.Load(ctx, req.Stack)
	if err != nil {
		return nil, err
	}
	if st.IsLeftOver(req.object) && !req.Force {
		return s.leaveBehind(ctx, req, p, *st.Moved)
	}
	goesOn := st.Moved == nil && st.Lineage == req.Document.Lineage
	if goesOn || req.Force {
		return nil, nil
	}
	switch other, kin, err := s.findKin(ctx, req, p, st); {
	case err != nil:
		return nil, err
	case kin == predecessor:
		return nil, s.move(ctx, req, p, other.Name)
	case kin == successor:
		if err := s.noteMove(ctx, p, st.Name, other.Name); err != nil {
			return nil, err
		}
		return s.leaveBehind(ctx, req, p, stacks.Move{To: other.Name, At: other.LastState.Time})
	}
	return nil, nil
}

// leaveBehind sets the request's state aside, as one that has moved on.
func (s *Service) leaveBehind(ctx context.Context, req Request, p *policy.Policy, move stacks.Move) (*Report, error) {
	_, err := s.editStack(ctx, req.Stack, p, func(st *stacks.Stack, tx *outbox.Transaction) error {
		if st.NextState().Generation != req.object.Generation {
			return records.ErrSuperseded
		}
		st.Lineage, st.Serial = req.Document.Lineage, req.Document.Serial
		st.DropEarlier(req.object)
		s.leave(tx, p, st, move)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &Report{Stack: req.Stack, Source: req.Source, Kind: "moved", MovedTo: p.Alias(move.To)}, nil
}

func (s *Service) leave(tx *outbox.Transaction, p *policy.Policy, st *stacks.Stack, move stacks.Move) {
	if st.Fault != nil {
		s.setHealth(tx, p, st, engine.Healthy, "it has moved to stack "+move.To)
	}
	st.Leave(move)
}

// move gives another stack the request's name. One commit decides the move, and finishMove does the rest.
func (s *Service) move(ctx context.Context, req Request, p *policy.Policy, from string) error {
	if err := s.finishMovesOf(ctx, from); err != nil {
		return err
	}
	_, err := s.editStack(ctx, req.Stack, p, func(st *stacks.Stack, tx *outbox.Transaction) error {
		old, err := s.Stacks.Load(ctx, from)
		if err != nil {
			return err
		}
		isStillThere := old.Moved == nil && old.MovingFrom == "" && old.Lineage == req.Document.Lineage
		if !isStillThere || st.NextState().Generation != req.object.Generation {
			return records.ErrSuperseded
		}
		st.Inherit(old)
		s.leave(tx, p, old, stacks.Move{To: st.Name, At: req.Written})
		tx.Writes = append(tx.Writes, old.Writes(p, s.Clock.Now())...)
		return nil
	})
	if err != nil {
		return err
	}
	s.Log.InfoContext(ctx, "a stack has moved", "stack", req.Stack, "from", from)
	return s.finishMovesOf(ctx, req.Stack)
}

// finishMovesOf finishes a move to or from a stack, if one is under way. It comes before anything
// else that changes the stack's claims.
func (s *Service) finishMovesOf(ctx context.Context, name string) error {
	st, err := s.Stacks.Load(ctx, name)
	if err == nil && st.Moved != nil {
		st, err = s.Stacks.Load(ctx, st.Moved.To)
	}
	if err != nil || st.MovingFrom == "" {
		return err
	}
	return s.finishMove(ctx, st.MovingFrom, st.Name)
}

// finishMove hands a stack's settings, ignores and claims to its new name. Each step can be repeated.
func (s *Service) finishMove(ctx context.Context, from, to string) error {
	before, err := s.Settings.Load(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(s.noteMove(ctx, before.Policy, from, to), s.copyIgnores(ctx, from, to), s.copyInstances(ctx, from, to)); err != nil {
		return err
	}
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return err
	}
	p := cfg.Policy
	ch := records.Change{Edit: func(r *records.Stored) (bool, error) {
		r.RenameStack(from, to)
		r.RenameInFindings(p.Alias(from), p.Alias(to))
		return r.Exists(), nil
	}}
	ch.Renew = func() error {
		st, err := s.Stacks.Load(ctx, to)
		if err == nil && st.MovingFrom != from {
			return records.ErrSuperseded
		}
		return err
	}
	for _, tag := range []string{records.TagClaimedBy(from), records.TagUnsettledBy(from)} {
		err := s.Records.UpdateTagged(ctx, ch, tag)
		if errors.Is(err, records.ErrSuperseded) {
			return nil // another process has finished it
		} else if err != nil {
			return err
		}
	}
	_, err = s.changeStack(ctx, to, p, func(st *stacks.Stack) {
		if st.MovingFrom == from {
			st.MovingFrom = ""
		}
	})
	return err
}

// copyIgnores leaves the old name its copy, in case its state is written again. Code that was
// read under the new name is the newer.
func (s *Service) copyIgnores(ctx context.Context, from, to string) error {
	ignores, err := s.Stacks.Ignores(ctx, from)
	if err != nil {
		return err
	}
	own, err := s.Stacks.Ignores(ctx, to)
	if err != nil {
		return err
	}
	maps.Copy(ignores, own)
	return s.Stacks.ReplaceIgnores(ctx, to, ignores)
}

// copyInstances is copyIgnores for the evaluated code.
func (s *Service) copyInstances(ctx context.Context, from, to string) error {
	if own, err := s.Stacks.Instances(ctx, to); err != nil || len(own) > 0 {
		return err
	}
	instances, err := s.Stacks.Instances(ctx, from)
	if err != nil {
		return err
	}
	return s.Stacks.ReplaceInstances(ctx, to, instances)
}

// noteMove makes the policy and the mutes follow a stack to its new name.
func (s *Service) noteMove(ctx context.Context, p *policy.Policy, from, to string) error {
	_, err := s.Settings.Edit(ctx, func(cfg *settings.Settings) (bool, []store.Write, error) {
		if cfg.Moves[from] == to {
			return false, nil, nil
		}
		cfg.Moves = cfg.Moves.With(from, to)
		for i := range cfg.Mutes {
			cfg.Mutes[i].Match.Follow(p, from, to)
		}
		return true, nil, nil
	})
	return err
}

// reclaimName makes the policy stop following a move from a name.
func (s *Service) reclaimName(ctx context.Context, name string) error {
	var follower string
	changed, err := s.Settings.Edit(ctx, func(cfg *settings.Settings) (bool, []store.Write, error) {
		follower = cfg.Moves[name]
		delete(cfg.Moves, name)
		return follower != "", nil, nil
	})
	if err != nil || !changed {
		return err
	}
	return s.judgeClaimed(ctx, follower)
}

// passOnLock tells a moved stack of a run at its old place that is only now heard of.
func (s *Service) passOnLock(ctx context.Context, move stacks.Move, lock stacks.TrackedRun) error {
	cfg, err := s.Settings.Load(ctx)
	if err != nil || lock.Start.After(move.At) {
		return err
	}
	_, err = s.editStack(ctx, move.To, cfg.Policy, func(st *stacks.Stack, _ *outbox.Transaction) error {
		if !st.Exists() {
			return records.ErrSuperseded
		}
		st.AddEndedLock(lock)
		return nil
	})
	if errors.Is(err, records.ErrSuperseded) {
		return nil
	} else if err != nil {
		return err
	}
	return s.judgeClaimed(ctx, move.To)
}

// inUse leaves out the stacks whose state has moved away.
func inUse(all []*stacks.Stack) []*stacks.Stack {
	return slices.DeleteFunc(all, func(st *stacks.Stack) bool { return st.Moved != nil })
}
