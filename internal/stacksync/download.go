package stacksync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/records"
	"github.com/driftsentinel/drift-sentinel/internal/stacks"
	"github.com/driftsentinel/drift-sentinel/internal/statefile"
)

// maxDownloads bounds the states that a process holds at once, however many notifications arrive together.
const maxDownloads = 4

// unreadableError is a state that trying again will not make readable.
type unreadableError struct{ error }

func (s *Service) downloadAndSync(ctx context.Context, req Request, p *policy.Policy, object statefile.Object) (*Report, error) {
	if err := s.downloads.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.downloads.Release(1)
	downloadCtx, cancel := context.WithTimeout(ctx, sourceLease)
	defer cancel()
	body, err := s.Source.Open(downloadCtx, object)
	switch {
	case errors.Is(err, statefile.ErrGone):
		return nil, records.ErrSuperseded // the stack stays behind, so a notification or a tick comes back to it
	case errors.Is(err, statefile.ErrRefused):
		return nil, s.reportUnreadable(ctx, req.Stack, p, object, err)
	case err != nil:
		return nil, err
	}
	defer body.Close()

	download := &errorKeepingReader{Reader: body}
	req.Document, err = reader.Read(download)
	if err == nil && req.Document.Plan {
		err = errors.New("it is a plan, not a state")
	}
	switch {
	case download.err != nil:
		return nil, fmt.Errorf("downloading the state: %w", download.err)
	case err != nil:
		return nil, s.reportUnreadable(ctx, req.Stack, p, object, err)
	}
	req.object, req.Written = object, object.Created.UTC()
	return s.Sync(ctx, req)
}

// reportUnreadable raises the stack's health notice. The stack keeps its claims.
func (s *Service) reportUnreadable(ctx context.Context, name string, p *policy.Policy, object statefile.Object, cause error) error {
	refused := errors.Is(cause, statefile.ErrRefused)
	if refused && !s.IsServer {
		return cause // the operator lacks access; the function may have it
	}
	_, err := s.editStack(ctx, name, p, func(st *stacks.Stack, tx *outbox.Transaction) error {
		if st.Newest.Generation == object.Generation {
			st.UnreadSince, st.Refused = time.Time{}, refused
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
