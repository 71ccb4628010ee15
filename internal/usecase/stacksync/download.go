package stacksync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

// maxDownloads bounds the states that a process holds at once, however many notifications arrive together.
const maxDownloads = 4

// unreadableError is a state that trying again will not make readable.
type unreadableError struct{ error }

func (e *unreadableError) Unwrap() error { return e.error }

// download reads a state or a plan. It returns an *unreadableError for one that is refused or damaged.
func (s *Service) download(ctx context.Context, at statefile.Location, object statefile.Object, wantPlan bool) (*iac.Document, error) {
	ctx, cancel := context.WithTimeout(ctx, sourceLease)
	defer cancel()
	body, err := s.Sources[at.Scheme()].Open(ctx, at, object)
	if errors.Is(err, statefile.ErrRefused) {
		return nil, &unreadableError{err}
	} else if err != nil {
		return nil, err
	}
	defer body.Close()

	download := &errorKeepingReader{Reader: body}
	switch doc, err := reader.Read(download); {
	case download.err != nil:
		return nil, fmt.Errorf("downloading the state: %w", download.err)
	case err != nil:
		return nil, &unreadableError{err}
	case doc.Plan && !wantPlan:
		return nil, &unreadableError{errors.New("it is a plan, not a state")}
	case !doc.Plan && wantPlan:
		return nil, &unreadableError{errors.New("it is not a plan")}
	default:
		return doc, nil
	}
}

// downloadAndSync reads the stack's next state, with what the source's history says of its run.
func (s *Service) downloadAndSync(ctx context.Context, req Request, p *policy.Policy, st *stacks.Stack) (_ *Report, err error) {
	if err := s.downloads.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.downloads.Release(1)
	state := st.NextState()
	req.Document, err = s.download(ctx, *st.Location, state, false)
	switch unreadable, isUnreadable := errors.AsType[*unreadableError](err); {
	case errors.Is(err, statefile.ErrGone) && len(st.Earlier) == 0:
		return nil, records.ErrSuperseded // the stack stays behind, so a notification or a tick comes back to it
	case errors.Is(err, statefile.ErrGone):
		return nil, s.reportUnreadable(ctx, req.Stack, p, state, err)
	case isUnreadable:
		return nil, s.reportUnreadable(ctx, req.Stack, p, state, unreadable.error)
	case err != nil:
		return nil, err
	}

	run := st.WriterOf(state)
	req.object, req.Written = state, state.Created.UTC()
	if report, err := s.followMove(ctx, req, p); report != nil || err != nil {
		return report, err
	}
	userSaysApplied := req.Applied && len(st.Earlier) == 0
	runIsKnown := run.Wrote != 0
	if runIsKnown {
		req.Applied = run.FullApply
	} else {
		req.Applied = userSaysApplied
	}
	if run.FullApply && run.Plan.Generation != 0 {
		req.Planned = run.Plan.Created
		plan, err := s.downloadPlan(ctx, *st.Location, run.Plan)
		if err != nil {
			return nil, err
		} else if plan != nil {
			req.Document.AddIntent(plan)
		}
	}
	return s.Sync(ctx, req)
}

// downloadPlan returns nil for a plan that cannot be had, since a stack can do without one.
func (s *Service) downloadPlan(ctx context.Context, at statefile.Location, object statefile.Object) (*iac.Document, error) {
	plan, err := s.download(ctx, at, object, true)
	if _, unreadable := errors.AsType[*unreadableError](err); unreadable || errors.Is(err, statefile.ErrGone) {
		s.Log.WarnContext(ctx, "a run's plan cannot be read, so only its state counts", "stack", at.Stack, "cause", err.Error())
		return nil, nil
	}
	return plan, err
}

// syncPlanWithoutChanges reads the plan of a run that wrote no state. It shows what the code has adopted.
func (s *Service) syncPlanWithoutChanges(ctx context.Context, req Request, p *policy.Policy, at statefile.Location, object statefile.Object) error {
	if err := s.downloads.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.downloads.Release(1)
	plan, err := s.downloadPlan(ctx, at, object)
	if plan != nil {
		_, err = s.Sync(ctx, Request{Stack: req.Stack, Document: plan, counts: req.counts})
	}
	_, stackErr := s.changeStack(ctx, req.Stack, p, func(st *stacks.Stack) {
		if err != nil {
			st.PollLater(s.Clock.Now())
		} else {
			st.LastPlan = object.Generation
		}
	})
	return cmp.Or(err, stackErr)
}

// reportUnreadable raises the stack's health notice, or passes over a state that is not the newest. The
// stack keeps its claims.
func (s *Service) reportUnreadable(ctx context.Context, name string, p *policy.Policy, object statefile.Object, cause error) error {
	refused := errors.Is(cause, statefile.ErrRefused)
	if refused && !s.IsServer {
		return cause // the operator lacks access; the function may have it
	}
	_, err := s.editStack(ctx, name, p, func(st *stacks.Stack, tx *outbox.Transaction) error {
		if st.DropEarlier(object) {
			st.EndSync()
		} else if st.Newest.Generation == object.Generation {
			st.Earlier, st.UnreadSince, st.Refused, st.Failures = nil, time.Time{}, refused, 0
			st.EndSync()
			s.setHealth(tx, p, st, engine.Unreadable, cause.Error())
		}
		return nil
	})
	return cmp.Or[error](err, &unreadableError{cause})
}

// errorKeepingReader tells a broken download from a broken file.
type errorKeepingReader struct {
	io.Reader
	err error
}

func (r *errorKeepingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}
