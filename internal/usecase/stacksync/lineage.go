package stacksync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

// ErrWrongStack means that a file is not of the stack that was named.
var ErrWrongStack = errors.New("wrong stack")

func wrongStack(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrWrongStack, fmt.Sprintf(format, args...))
}

// checkStateFollows refuses a state of another lineage, or an older one than the stack has.
func (y *syncer) checkStateFollows(st *stacks.Stack) error {
	doc, generation := y.request.Document, y.request.object.Generation
	bothHaveLineage := doc.Lineage != "" && st.Lineage != ""
	pulumiTime := func(serial int64) string { return time.Unix(0, serial).UTC().Format(time.RFC3339) }
	switch {
	case generation != 0 && generation != st.NextState().Generation:
		return records.ErrSuperseded
	case generation != 0:
		// What a source holds is the stack's state, even if it was restored or begun anew.
	case y.request.Force, !bothHaveLineage:
	case doc.Lineage != st.Lineage && y.request.Current && st.IsEmpty():
		// Its workspace was destroyed, and has been made anew.
	case doc.Lineage != st.Lineage:
		return wrongStack("stack %q holds a different state (lineage %s, and this is %s); name another with --stack, or replace it with --force",
			y.report.Stack, st.Lineage, doc.Lineage)
	case y.request.Current:
		// Its backend has gone back to an older state, as "pulumi stack import" makes it do.
	case doc.Serial < st.Serial && doc.Tool == ownership.Pulumi:
		return fmt.Errorf("it is older than the state that stack %q has (of %s, and this is of %s); sync the newest, or go back with --force",
			y.report.Stack, pulumiTime(st.Serial), pulumiTime(doc.Serial))
	case doc.Serial < st.Serial:
		return fmt.Errorf("it is older than the state that stack %q has (serial %d, and this is %d); sync the newest, or go back with --force",
			y.report.Stack, st.Serial, doc.Serial)
	}
	return nil
}

// checkLineageIsUnique keeps one state file from silently getting two names. A source's state has
// been through followMove.
func (y *syncer) checkLineageIsUnique(ctx context.Context) error {
	req := y.request
	if req.Document.Lineage == "" || req.Force || req.object.Generation != 0 {
		return nil
	}
	known, err := y.service.Stacks.WithLineage(ctx, req.Document.Lineage)
	known = inUse(known)
	if err != nil || len(known) == 0 {
		return err
	}
	if slices.ContainsFunc(known, func(st *stacks.Stack) bool { return st.Name == req.Stack }) {
		return nil
	}
	return wrongStack("this state is already known as stack %q; use that name, forget that stack, or use --force if this is a copy",
		y.policy.Alias(known[len(known)-1].Name))
}

// claimName refuses a file for a stack that has moved, unless the name is to be in use again.
// It returns the settings as they are then.
func (s *Service) claimName(ctx context.Context, req Request, cfg *settings.Settings) (*settings.Settings, error) {
	st, err := s.Stacks.Load(ctx, req.Stack)
	if err != nil || st.Moved == nil && st.MovingFrom == "" {
		return cfg, err
	}
	isState := req.Document != nil && !req.Document.Plan
	isWrittenAgain := req.object.Generation != 0 || req.Force && isState
	if st.Moved != nil && !isWrittenAgain {
		return nil, hasMoved(st, cfg)
	}
	if err := s.finishMovesOf(ctx, st.Name); err != nil {
		return nil, err
	}
	if err := s.reclaimName(ctx, st.Name); err != nil {
		return nil, err
	}
	return s.Settings.Load(ctx)
}

func hasMoved(st *stacks.Stack, cfg *settings.Settings) error {
	return wrongStack("stack %q has moved to %q; use that name, or sync a state with --force if this is a copy",
		st.Name, cfg.Policy.Alias(cmp.Or(cfg.Moves[st.Name], st.Moved.To)))
}

// CheckName returns ErrWrongStack if the request's stack is not that of the state which a run is about to
// begin from. If the stack has moved, the state tells at which place the run is, and the request is changed to suit.
func (s *Service) CheckName(ctx context.Context, req *Request, state *iac.Document) error {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return err
	}
	st, err := s.Stacks.Load(ctx, cfg.Policy.Unalias(req.Stack))
	if err != nil {
		return err
	}
	if st.Moved != nil {
		return s.checkFormerName(ctx, req, state, st, cfg)
	}
	y := &syncer{service: s, policy: cfg.Policy, request: Request{Stack: st.Name, Document: state, Current: true}, report: Report{Stack: req.Stack}}
	if err := y.checkLineageIsUnique(ctx); err != nil {
		return err
	}
	return y.checkStateFollows(st)
}

func (s *Service) checkFormerName(ctx context.Context, req *Request, state *iac.Document, old *stacks.Stack, cfg *settings.Settings) error {
	present, err := s.Stacks.Load(ctx, cmp.Or(cfg.Moves[old.Name], old.Moved.To))
	if err != nil {
		return err
	}
	isAtOld := state.Lineage == old.Lineage && state.Serial == old.Serial && old.Newest.Generation != 0
	isAtNew := state.Lineage == present.Lineage && state.Serial >= present.Serial
	switch {
	case isAtNew && !isAtOld:
		req.Stack = cfg.Policy.Alias(present.Name)
	case isAtOld && !isAtNew, !present.Exists():
		req.Force = true
	default:
		return hasMoved(old, cfg)
	}
	return nil
}
