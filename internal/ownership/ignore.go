package ownership

import (
	"regexp"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Ignore is the part of ignore_changes, ignore_labels and ignore_annotations that concerns one map.
type Ignore struct {
	// All covers every key, provider defaults included: "all", or the computed maps.
	All bool `json:"all,omitzero"`
	// Keys matches keys of the resource's own map, "*" for the whole of it. Provider defaults are
	// not in that map, so they are still enforced.
	Keys label.Patterns `json:"keys,omitempty"`
	// Undeclared holds unanchored regular expressions for keys that are ignored unless the code declares them.
	Undeclared []string `json:"undeclared,omitempty"`
}

// IsZero reports whether nothing is ignored.
func (i Ignore) IsZero() bool { return !i.All && len(i.Keys)+len(i.Undeclared) == 0 }

// Covers reports whether the tool ignores changes to a key that has this owner, which is empty for
// an undeclared key.
func (i Ignore) Covers(key string, owner label.Owner) bool {
	inOwnMap := owner != label.Platform && owner != label.Client
	matches := func(expression string) bool {
		matched, err := regexp.MatchString(expression, key)
		return matched && err == nil
	}
	byName, byExpression := inOwnMap && i.Keys.Match(key), owner == "" && slices.ContainsFunc(i.Undeclared, matches)
	return i.All || byName || byExpression
}

// Ignores is what code says to ignore, by Declaration.Block and then by field. A block or a field has
// its position in a list only where the code picks that position.
type Ignores map[string]map[label.Field]Ignore

// of returns what is ignored of one map.
func (i Ignores) of(block string, field label.Field) Ignore {
	anyPosition, _, _ := strings.Cut(block, "[")
	if ignore, ok := i[block][field]; ok {
		return ignore
	}
	return i[anyPosition][field.Unindexed()]
}

// forBlocks returns the part that concerns some blocks. It is nil only if i is.
func (i Ignores) forBlocks(blocks []string) Ignores {
	if i == nil {
		return nil
	}
	part := Ignores{}
	for _, block := range blocks {
		anyPosition, _, _ := strings.Cut(block, "[")
		for _, name := range []string{block, anyPosition} {
			if fields, ok := i[name]; ok {
				part[name] = fields
			}
		}
	}
	return part
}

// without returns what is still ignored once the tool is known to change a key. The one entry of
// ignore_changes that covered it is gone, with all else that it covered.
func (i Ignore) without(key string) Ignore {
	keys := slices.DeleteFunc(slices.Clone(i.Keys), func(p label.Pattern) bool { return p.Match(key) })
	if len(keys) == 0 {
		keys = nil
	}
	return Ignore{Keys: keys, Undeclared: i.Undeclared}
}

// setIgnore takes in what the code was last read to ignore, less what has been disproved since.
func (m *Map) setIgnore(fromCode Ignore) {
	m.Ignore = fromCode
	for _, key := range m.Unignored {
		m.Ignore = m.Ignore.without(key)
	}
}

// disproveIgnore notes that the tool has changed a key, so its code no longer ignores it. Pulumi's
// states say themselves what is ignored.
func (m *Map) disproveIgnore(key string, tool Tool) {
	owner := m.Key(key).Owner
	if tool != Pulumi && m.Ignore.Covers(key, owner) && !m.Ignore.without(key).Covers(key, owner) {
		m.Unignored = union(m.Unignored, []string{key})
		m.setIgnore(m.Ignore)
	}
}
