package query

import (
	"context"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/census"
)

// Census counts the labels that a matcher selects. It reads every record.
func (s *Service) Census(ctx context.Context, m policy.Matcher) (*census.Census, error) {
	return census.Take(func(do func(*engine.Record, engine.Conditions) error) error {
		return s.visit(ctx, "", func(r *records.Stored, c engine.Conditions) error { return do(&r.Record, c) })
	}, m)
}
