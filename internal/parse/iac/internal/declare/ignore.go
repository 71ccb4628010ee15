package declare

import (
	"slices"
	"strconv"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Wildcard is the step of an ignored path that stands for any attribute or key.
const Wildcard = "*"

// Position is one of a repeated block's places in its list. The zero Position is in no list.
type Position struct {
	// Depth is how many steps of a map's path lead to the list.
	Depth, Index int
}

// IndexStep is the step of an ignored path that picks one block of a list.
func IndexStep(index string) string { return "[" + index + "]" }

func isIndexStep(step string) bool { return strings.HasPrefix(step, "[") }

// withoutIndexes also returns the index that the path has after depth steps, or -1.
func withoutIndexes(steps []string, depth int) (plain []string, index int) {
	index = -1
	for _, step := range steps {
		if !isIndexStep(step) {
			plain = append(plain, step)
		} else if n, err := strconv.Atoi(strings.Trim(step, "[]")); err == nil && len(plain) == depth {
			index = n
		}
	}
	return plain, index
}

// Indexes returns the places in the list at that depth which some ignored path picks.
func Indexes(ignored [][]string, depth int) (indexes []int) {
	for _, steps := range ignored {
		if _, index := withoutIndexes(steps, depth); index >= 0 {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// Ignoring returns what a list of ignored paths says of the map at path. Ignoring a block ignores
// its maps. names reports whether a step of an ignored path is an attribute's name.
func Ignoring(ignored [][]string, path []string, at Position, names func(step, attribute string) bool) (ignore ownership.Ignore) {
	block, name := splitPath(path)
	merged, effective := ComputedMaps(name)
	for _, steps := range ignored {
		steps, index := withoutIndexes(steps, at.Depth)
		if index >= 0 && index != at.Index {
			continue
		}
		agrees := func(name string) bool {
			for i, attribute := range append(slices.Clip(block), name) {
				restricts := i < len(steps) && steps[i] != Wildcard
				if restricts && !names(steps[i], attribute) {
					return false
				}
			}
			return true
		}
		own, computed := agrees(name), agrees(merged) || agrees(effective)
		applies := own || computed
		if len(steps) == 0 || !applies {
			continue
		}
		wholeMap := len(steps) == len(path) || steps[0] == Wildcard
		switch {
		case len(steps) > len(path):
			ignore.Keys = append(ignore.Keys, label.Pattern(steps[len(path)]))
		case computed && wholeMap:
			ignore.All = true
		default:
			ignore.Keys = append(ignore.Keys, Wildcard)
		}
	}
	return ignore
}

// ParsePath splits a property path such as labels.env, labels["a.b"] or nodePools[0].name.
func ParsePath(path string) (steps []string) {
	for path != "" {
		var step string
		switch path[0] {
		case '.':
			path = path[1:]
			continue
		case '[':
			if quoted, err := strconv.QuotedPrefix(path[1:]); err == nil {
				step, _ = strconv.Unquote(quoted)
				path = strings.TrimPrefix(path[1+len(quoted):], "]")
			} else {
				step, path, _ = strings.Cut(path[1:], "]")
				isFinalWildcard := step == Wildcard && path == ""
				if !isFinalWildcard {
					step = IndexStep(step)
				}
			}
		default:
			end := strings.IndexAny(path+".", ".[")
			step, path = path[:end], path[end:]
		}
		steps = append(steps, step)
	}
	return steps
}
