package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/jobs"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
)

// maxMutes bounds the document that every judgement reads.
const maxMutes = 200

// Mutes returns the mutes that have not ended.
func (s *Service) Mutes(ctx context.Context) ([]policy.Mute, error) {
	cfg, err := s.settings.Load(ctx)
	if err != nil {
		return nil, err
	}
	return s.active(cfg.Mutes), nil
}

func (s *Service) active(mutes []policy.Mute) []policy.Mute {
	return slices.DeleteFunc(slices.Clone(mutes), func(m policy.Mute) bool { return !m.Until.After(s.clock.Now()) })
}

// Mute keeps what m matches from being announced until m.Until, and returns it with its ID.
func (s *Service) Mute(ctx context.Context, m policy.Mute) (policy.Mute, error) {
	if err := m.Match.Check(); err != nil {
		return m, err
	}
	if m.Until.UTC().Year() > 9999 {
		return m, errors.New("a mute must end before the year 10000, in UTC; to ignore something for good, use a rule in the policy")
	}
	m.ID, m.Until = docs.Digest(docs.NewToken())[:8], m.Until.UTC()
	return m, s.editMutes(ctx, func(mutes []policy.Mute) ([]policy.Mute, error) {
		if len(mutes) >= maxMutes {
			return nil, fmt.Errorf("there are already %d mutes; lift some, or use a rule in the policy", maxMutes)
		}
		return append(mutes, m), nil
	})
}

// Lift ends a mute, and announces what it was holding back.
func (s *Service) Lift(ctx context.Context, id string) error {
	return s.editMutes(ctx, func(mutes []policy.Mute) ([]policy.Mute, error) {
		i := slices.IndexFunc(mutes, func(m policy.Mute) bool { return m.ID == id })
		if i < 0 {
			return nil, fmt.Errorf(`no mute has the ID %q; "mute list" shows them`, id)
		}
		return slices.Delete(mutes, i, i+1), nil
	})
}

func (s *Service) editMutes(ctx context.Context, edit func([]policy.Mute) ([]policy.Mute, error)) error {
	if _, err := s.settings.Load(ctx); err != nil {
		return err // only a new policy may replace settings that cannot be read
	}
	_, err := s.editSettings(ctx, records.TagOpen, func(cfg *settings.Settings) (_ bool, err error) {
		cfg.Mutes, err = edit(s.active(cfg.Mutes))
		return true, err
	})
	if err != nil {
		return err
	}
	return s.Continue(ctx, jobs.Named(jobs.Rejudge, records.TagOpen), time.Time{}, nil)
}
