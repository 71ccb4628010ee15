package admin

import (
	"context"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
)

// Policy returns the store's active policy, and its text, which is nil if the defaults apply.
func (s *Service) Policy(ctx context.Context) (*policy.Policy, *string, error) {
	cfg, err := s.settings.Load(ctx)
	if err != nil {
		return nil, nil, err
	}
	return cfg.Policy, cfg.Text, nil
}

// SetPolicy makes a policy file the store's active one, and reports whether that changed it.
// Ticks then judge every record by it, unless Rejudge does so first.
func (s *Service) SetPolicy(ctx context.Context, text string) (bool, error) {
	if _, err := policy.Parse([]byte(text)); err != nil {
		return false, err
	}
	return s.editSettings(ctx, allRecords, func(cfg *settings.Settings) (bool, error) {
		same := cfg.Text != nil && *cfg.Text == text
		cfg.Text = &text
		return !same, nil
	})
}

// maxRevisions is how many of the function's revisions are remembered.
const maxRevisions = 64

// DeployPolicy is SetPolicy for the policy that a function or server was started with. It acts once for
// each new text, so a restart does not undo what an operator has applied since. It also acts at most
// once for each revision, if one is named, so a late instance of an old revision does not undo a new one.
func (s *Service) DeployPolicy(ctx context.Context, text, revision string) error {
	if _, err := policy.Parse([]byte(text)); err != nil {
		return err
	}
	digest, offer := docs.Digest(text), docs.Digest(revision+" "+text)
	_, err := s.settings.Edit(ctx, func(cfg *settings.Settings) (changed bool, also []store.Write, _ error) {
		if slices.Contains(cfg.Revisions, offer) {
			return false, nil, nil
		}
		if revision != "" {
			cfg.Revisions = append(cfg.Revisions[max(0, len(cfg.Revisions)-maxRevisions+1):], offer)
			changed = true
		}
		if cfg.Deployed == digest {
			return changed, nil, nil
		}
		cfg.Text, cfg.Deployed = &text, digest
		return true, s.startRejudging(allRecords), nil
	})
	return err
}
