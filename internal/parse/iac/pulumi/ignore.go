package pulumi

import (
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
)

// Ignore returns what the resource's ignoreChanges says of the map at path.
func (r *resource) Ignore(_ label.Field, path []string, at declare.Position) ownership.Ignore {
	return declare.Ignoring(r.ignoreChanges, path, at, func(step, attribute string) bool {
		return loadVocabulary().terraform[step] == attribute
	})
}
