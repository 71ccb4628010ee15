package estate

import (
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
)

// Describe returns a record as a Resource, and false if it is neither in the cloud nor in any code.
func Describe(r *engine.Record, c engine.Conditions) (Resource, bool) {
	resource := Resource{
		Name: r.Name, AssetType: r.AssetType, Project: r.Project(c.ProjectID), Coverage: Watched,
		Findings: slices.Concat(r.Findings, r.Pending), Keys: engine.Compare(r, c),
	}
	for _, name := range r.Stacks() {
		resource.Stacks = append(resource.Stacks, c.Policy.Alias(name))
	}
	switch {
	case len(r.Claims) == 0:
		resource.Coverage = Unclaimed
		return resource, r.Live != nil && !r.Live.Deleted
	case r.Live == nil:
		resource.Coverage = Unmatched
	}
	return resource, true
}
