package declare

import (
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// IsLabelOrTagMap reports whether an attribute's name, in Terraform's or Pulumi's form, is that of a
// map of labels or of tags in code.
func IsLabelOrTagMap(name string) bool { return isLabelMap(name) || isTagMap(name) }

// isTagMap is about Resource Manager's tags. Network tags have such names too, and are a list.
func isTagMap(name string) bool {
	return name == "tags" || strings.HasSuffix(name, "_tags") || strings.HasSuffix(name, "Tags")
}

// isLabelMap is false for selectors, and for the maps that providers compute.
func isLabelMap(name string) bool {
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return slices.ContainsFunc([]string{"labels", "Labels", "annotations", "Annotations"}, hasSuffix) &&
		!slices.ContainsFunc([]string{"match", "effective", "terraform", "pulumi"}, hasPrefix)
}

// unwatchedMaps returns the paths of the instance's label maps that have keys and are not watched.
// It goes by their names, so it also finds maps that are newer than the catalog.
func (in *Instance) unwatchedMaps() (paths []string) {
	if attribute := catalog.Opaque(in.Type); attribute != "" {
		return []string{attribute}
	}
	watched := in.watchedMaps()
	var search func(n jsonwalk.Node, path []string)
	search = func(n jsonwalk.Node, path []string) {
		for _, child := range n.Children {
			below := path
			if n.Kind == jsonwalk.Object {
				below = append(path, child.Name) //nolint:gocritic // siblings reuse one backing array
			}
			switch {
			case len(child.Children) == 0 && !isEncrypted(child):
			case in.Type == manifestType && below[0] == "object": // the live copy of the manifest
			case isEncrypted(child) && slices.ContainsFunc(watched, func(m MapPath) bool { return m.isInList(below) }):
				paths = append(paths, strings.Join(below, "."))
			case isTagMap(child.Name) && child.Kind == jsonwalk.Object && isGoogle(in.Type):
				paths = append(paths, strings.Join(below, "."))
			case !isLabelMap(child.Name) || child.Kind == jsonwalk.Array:
				search(child, below)
			case !slices.ContainsFunc(watched, func(m MapPath) bool { return slices.Equal(m.Path, below) }):
				paths = append(paths, strings.Join(below, "."))
			}
		}
	}
	if in.Inputs.Kind == jsonwalk.Object {
		search(in.Inputs, make([]string, 0, 8))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func isEncrypted(n jsonwalk.Node) bool { return n.Is(jsonwalk.Unknown) && n.Text != "" }

func (in *Instance) watchedMaps() []MapPath {
	if !isKubernetes(in.Type) {
		return slices.DeleteFunc(slices.Clone(googleMapPaths()[in.Type]), in.declaresUnnamed)
	}
	if kind, listed := in.kind(); listed {
		return objectMapPaths(in.Type, kind)
	}
	return nil
}

// isInList reports whether the map is in a block of the list at path.
func (m MapPath) isInList(path []string) bool { return slices.Equal(m.Path[:m.ListDepth], path) }

// declaresUnnamed reports whether Pulumi code has an inline block whose asset cannot be named. In a
// Terraform state such a block is the provider's copy of something else.
func (in *Instance) declaresUnnamed(m MapPath) bool {
	r, _ := catalog.Type(in.Type)
	if r.Terraform == in.Type || !in.Outputs.Exists() {
		return false
	}
	return slices.ContainsFunc(r.Inline, func(block *catalog.Inline) bool {
		holdsMap := block.Block == m.Inline && !block.Repeats
		return holdsMap && in.inlineName(block, "") == ""
	})
}
