package iac

import (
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
}
