package declare

import (
	"slices"
	"strconv"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Wildcard is the step of an ignored path that stands for any attribute or key.
const Wildcard = "*"

// Ignoring returns what a list of ignored paths says of the map at path. Ignoring a block ignores
// its maps. names reports whether a step of an ignored path is an attribute's name.
func Ignoring(ignored [][]string, path []string, names func(step, attribute string) bool) (ignore ownership.Ignore) {
	block, name := splitPath(path)
	merged, effective := Twins(name)
	for _, steps := range ignored {
		agrees := func(name string) bool {
			for i, attribute := range append(slices.Clip(block), name) {
				if i < len(steps) && steps[i] != Wildcard && !names(steps[i], attribute) {
					return false
				}
			}
			return true
		}
		own, computed := agrees(name), agrees(merged) || agrees(effective)
		switch {
		case len(steps) == 0, !own && !computed:
		case len(steps) > len(path):
			ignore.Keys = append(ignore.Keys, ownership.Pattern(steps[len(path)]))
		case computed && (len(steps) == len(path) || steps[0] == Wildcard):
			ignore.All = true
		default:
			ignore.Keys = append(ignore.Keys, Wildcard)
		}
	}
	return ignore
}

// ParsePath splits a property path such as labels.env, labels["a.b"] or nodePools[0].name. It leaves
// out the indexes of lists, so a path to one block stands for all.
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
			} else if step, path, _ = strings.Cut(path[1:], "]"); step != Wildcard || path != "" {
				continue
			}
		default:
			end := strings.IndexAny(path+".", ".[")
			step, path = path[:end], path[end:]
		}
		steps = append(steps, step)
	}
	return steps
}
