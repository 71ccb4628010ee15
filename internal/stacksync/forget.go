package stacksync

import (
	"context"
	"errors"
	"fmt"

	"github.com/driftsentinel/drift-sentinel/internal/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/records"
	"github.com/driftsentinel/drift-sentinel/internal/stacks"
)

// ForgetReport says what forgetting a stack did.
type ForgetReport struct {
	Stack    string `json:"stack"`
	Released int    `json:"released"`
	Notices  int    `json:"notices"`
}

// Forget drops a retired stack's claims, and resolves the findings that only it had.
func (s *Service) Forget(ctx context.Context, nameOrAlias string) (*ForgetReport, error) {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return nil, err
	}
	name := cfg.Policy.Unalias(nameOrAlias)
	_, err = s.editStack(ctx, name, cfg.Policy, func(st *stacks.Stack, _ *outbox.Transaction) error {
		if !st.Exists() {
			return fmt.Errorf(`no stack is named %q; "stacks" lists them`, nameOrAlias)
		}
		st.EndSync()
		st.ClaimsDigest = ""
		return nil
	})
	if err != nil {
		return nil, err
	}

	var counts records.Counts
	release := records.Change{Counts: &counts, Edit: func(r *records.Record) (bool, error) {
		r.Forget(name)
		return r.Exists(), nil
	}}
	if err := errors.Join(s.Records.UpdateTagged(ctx, release, records.TagClaimedBy(name)), s.Stacks.ReplaceIgnores(ctx, name, nil)); err != nil {
		return nil, err
	}
	// The stack's own document goes last, so that an interrupted run can be repeated.
	report := &ForgetReport{Stack: cfg.Policy.Alias(name), Released: int(counts.Written.Load()), Notices: int(counts.Notices.Load())}
	return report, s.Stacks.Delete(ctx, name)
}
