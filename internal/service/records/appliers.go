package records

import (
	"context"
	"maps"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
)

// learnAppliers tells each stack of the principals that the records' calls show to have applied it.
func (s *Service) learnAppliers(ctx context.Context, edited []*Stored, around *surroundings) error {
	byStack := map[string][]string{}
	for _, r := range edited {
		for stack, principals := range engine.NewAppliers(&r.Record, around.conditions) {
			byStack[stack] = distinct(append(byStack[stack], principals...))
		}
	}
	for _, stack := range slices.Sorted(maps.Keys(byStack)) {
		if err := s.stacks.AddAppliers(ctx, stack, byStack[stack], around.settings.Policy); err != nil {
			return err
		}
		activity := around.conditions.Stacks[stack]
		activity.Runs.Appliers = slices.Concat(activity.Runs.Appliers, byStack[stack])
		around.conditions.Stacks[stack] = activity
	}
	return nil
}
