package iac

import (
	"maps"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Outcome is a resource that a plan would create or leave. Its Name is empty if only the apply will tell that.
type Outcome struct {
	ownership.Declaration
	// Before is nil for a new resource.
	Before, After Foreseen
}

// Foreseen has a resource's maps as the cloud shows them, as far as a plan tells.
type Foreseen map[label.Field]ForeseenMap

// ForeseenMap has label.Unknown for each value that the plan does not tell.
type ForeseenMap struct {
	Labels label.Labels
	// MayHaveMore means that the plan does not tell which other keys it has.
	MayHaveMore bool
	// Released lists keys that it has only if Labels says so, even then.
	Released []string
}

// PatchedBy returns the maps with a patch's keys over their own. It is nil if both are.
func (f Foreseen) PatchedBy(patch Foreseen) Foreseen {
	if f == nil {
		return patch
	}
	patched := maps.Clone(f)
	for field, m := range patch {
		own, exists := f[field]
		labels := label.Labels{}
		maps.Copy(labels, own.Labels)
		maps.Copy(labels, m.Labels)
		patched[field] = ForeseenMap{labels, m.MayHaveMore && (own.MayHaveMore || !exists), slices.Concat(own.Released, m.Released)}
	}
	return patched
}
