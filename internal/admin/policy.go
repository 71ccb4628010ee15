package admin

import (
	"context"

	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/settings"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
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

// DeployPolicy is SetPolicy for the policy that a function or server was started with. It acts
// once for each new text, so a restart does not undo what an operator has applied since.
func (s *Service) DeployPolicy(ctx context.Context, text string) error {
	if _, err := policy.Parse([]byte(text)); err != nil {
		return err
	}
	_, err := s.editSettings(ctx, allRecords, func(cfg *settings.Settings) (bool, error) {
		isNew := cfg.Deployed != docs.Digest(text)
		cfg.Text, cfg.Deployed = &text, docs.Digest(text)
		return isNew, nil
	})
	return err
}
