package stacks

import (
	"context"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// maxAppliers bounds the principals that a stack remembers.
const maxAppliers = 32

// AddAppliers remembers the principals of a stack's applies, if the stack is still there.
func (s *Store) AddAppliers(ctx context.Context, name string, principals []string, p *policy.Policy) error {
	return docs.Retry(ctx, s.clock, func() error {
		st, err := s.Load(ctx, name)
		if err != nil || !st.Exists() {
			return err
		}
		for _, principal := range principals {
			if !slices.Contains(st.Appliers, principal) {
				st.Appliers = append(st.Appliers, principal)
			}
		}
		st.Appliers = st.Appliers[max(0, len(st.Appliers)-maxAppliers):]
		if !st.changed() {
			return nil
		}
		return s.db.Commit(ctx, st.Writes(p, s.clock.Now())...)
	})
}
