package query

import (
	"cmp"
	"context"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

// StacksForCode returns what it takes to match Terraform's stacks to their code.
func (s *Service) StacksForCode(ctx context.Context) (known []iac.Stack, _ *policy.Policy, _ error) {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return nil, nil, err
	}
	all, err := s.Stacks.All(ctx)
	for _, st := range all {
		stack := iac.Stack{Name: st.Name, Workspace: st.SourceWorkspace(), HasState: !st.Synced.IsZero()}
		if st.Moved != nil {
			stack.MovedTo = cmp.Or(cfg.Moves[st.Name], st.Moved.To)
		}
		if st.Code != nil {
			stack.Code = st.Code.Revision
		}
		if st.Location == nil || !st.Location.Pulumi() {
			known = append(known, stack)
		}
	}
	return known, cfg.Policy, err
}

func describeCode(code *stacks.Code) *estate.Code {
	if code == nil {
		return nil
	}
	return &estate.Code{Dir: code.Dir, Read: code.Read, Commit: code.Commit, KeyCount: code.KeyCount}
}

// markStaleCode finds the stacks that have done something which their code, as it was last read, does not say.
func (s *Service) markStaleCode(ctx context.Context, list []estate.Stack, p *policy.Policy) error {
	for _, st := range list {
		if st.Code == nil {
			continue
		}
		stale, err := s.Records.FirstTagged(ctx, records.TagStaleCodeOf(p.Unalias(st.Name)))
		if err != nil {
			return err
		}
		st.Code.Stale, st.Code.StaleFor = stale != "", stale
	}
	return nil
}
