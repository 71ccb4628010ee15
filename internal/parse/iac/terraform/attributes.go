package terraform

import (
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// dynamicAttributes have no fixed type, so a raw state writes them as {"value": …, "type": …}.
var dynamicAttributes = []string{"manifest", "object"}

var attributeShape = sync.OnceValue(func() jsonwalk.Shape {
	shape := declare.Shape()
	for _, name := range dynamicAttributes {
		shape[name]["value"] = maps.Clone(shape[name])
	}
	return shape
})

func readAttributes(s *jsonwalk.Stream) jsonwalk.Node {
	return s.Search(attributeShape(), declare.IsLabelOrTagMap)
}

func unwrapDynamic(attributes jsonwalk.Node) {
	for _, name := range dynamicAttributes {
		if wrapper := attributes.Member(name); wrapper != nil {
			if value := wrapper.Get("value"); value.Exists() {
				wrapper.Kind, wrapper.Children = value.Kind, value.Children
			}
		}
	}
}

// markPath marks as sensitive what one of a raw state's sensitive_attributes leads to.
func markPath(n *jsonwalk.Node, steps []jsonwalk.Node) {
	for _, step := range steps {
		key := step.Get("value")
		if key.Kind == jsonwalk.Object {
			key = key.Get("value") // an index comes with its type
		}
		i, err := strconv.Atoi(key.Text)
		isIndex := err == nil && n.Kind == jsonwalk.Array
		inRange := 0 <= i && i < len(n.Children)
		if isIndex && inRange {
			n = &n.Children[i]
		} else {
			n = n.Member(key.Text)
		}
		if n == nil {
			return
		}
	}
	n.Marks |= jsonwalk.Sensitive
}

// markFlagged marks n wherever flags, a tree of the same form, has a true. Unknown values are left
// out of n, so they are added as nulls.
func markFlagged(n *jsonwalk.Node, flags jsonwalk.Node, mark jsonwalk.Marks) {
	if flags.IsTrue() {
		n.Marks |= mark
		return
	}
	var members map[string]int
	for i, flag := range flags.Children {
		if !hasTrue(flag) {
			continue
		}
		if n.Kind != flags.Kind {
			n.Kind, n.Text, n.Children = flags.Kind, "", nil
		}
		if flags.Kind == jsonwalk.Object {
			if members == nil {
				members = indexMembers(*n)
			}
			var found bool
			i, found = members[flag.Name]
			if !found {
				i = len(n.Children)
			}
		}
		for len(n.Children) <= i {
			n.Children = append(n.Children, jsonwalk.Node{Name: flag.Name, Kind: jsonwalk.Null})
		}
		markFlagged(&n.Children[i], flag, mark)
	}
}

func hasTrue(flags jsonwalk.Node) bool {
	return flags.IsTrue() || slices.ContainsFunc(flags.Children, hasTrue)
}

func indexMembers(n jsonwalk.Node) map[string]int {
	members := make(map[string]int, len(n.Children))
	for i, child := range n.Children {
		members[child.Name] = i
	}
	return members
}
