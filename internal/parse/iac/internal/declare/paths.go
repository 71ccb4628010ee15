package declare

import (
	"strconv"
	"strings"
	"sync"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// MapPath says where code keeps one watched map.
type MapPath struct {
	// Inline is the block that has the map, if that describes another asset.
	Inline string
	Field  label.Field
	Path   []string
	// ListDepth is how many steps of Path lead to a block that repeats, or zero.
	ListDepth int
}

// At returns the names under which code's ignores are kept for one block of the list, given the resource's block.
func (m MapPath) At(block string, index int) (string, label.Field) {
	if m.Inline == "" {
		return block, m.Field.At(index)
	}
	return InlineBlock(block, m.Inline+IndexStep(strconv.Itoa(index))), m.Field
}

// MapPaths returns where a Terraform type's code may keep maps. It is empty for an unsupported type.
func MapPaths(terraformType string) (paths []MapPath) {
	if kind, typed := catalog.TerraformKind(terraformType); typed {
		return objectMapPaths(terraformType, kind)
	}
	if terraformType == manifestType || patchMaps[terraformType] != nil {
		for _, kind := range catalog.Kinds() {
			paths = append(paths, objectMapPaths(terraformType, kind)...)
		}
		return paths
	}
	return googleMapPaths()[terraformType]
}

// InlineBlock names an inline block of a resource's block, for Declaration.Block.
func InlineBlock(block, inline string) string {
	if block == "" || inline == "" {
		return block
	}
	return block + "." + inline
}

// googleMapPaths is by Terraform type and by Pulumi token.
var googleMapPaths = sync.OnceValue(func() map[string][]MapPath {
	byType := map[string][]MapPath{}
	for _, r := range catalog.Resources() {
		var paths []MapPath
		for _, m := range r.Maps {
			paths = append(paths, MapPath{Field: m.Field, Path: m.Path, ListDepth: m.ListDepth})
		}
		for _, inline := range r.Inline {
			for _, m := range inline.Maps {
				path := MapPath{Inline: inline.Block, Field: m.Field, Path: m.Path}
				if inline.Repeats {
					path.ListDepth = 1
				}
				paths = append(paths, path)
			}
		}
		byType[r.Terraform] = paths
		for _, token := range r.Pulumi {
			byType[token] = paths
		}
	}
	return byType
})

func objectMapPaths(resourceType string, kind *catalog.Kind) (paths []MapPath) {
	for _, m := range kind.Maps {
		if path := objectMapPath(resourceType, m); path != nil {
			paths = append(paths, MapPath{Field: m.Field, Path: path})
		}
	}
	return paths
}

// objectMapPath returns nil for a map that the type does not manage.
func objectMapPath(resourceType string, m catalog.Map) []string {
	if resourceType == manifestType {
		return strings.Split("manifest."+catalog.CamelCase(strings.Join(m.Path, ".")), ".")
	}
	if attributes, patches := patchMaps[resourceType]; patches {
		return attributes[m.Field]
	}
	return m.Path
}
