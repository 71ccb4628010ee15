package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Map says where a resource's code keeps one map.
type Map struct {
	// Field has "[]" if the map is in a block that repeats. Field.At then names each block's map.
	Field label.Field
	// Path leads to the user's map, by Terraform's attribute names.
	Path []string
	// ListDepth is how many steps of Path lead to the block that repeats, or zero.
	ListDepth int
	// BlocksBy is the attribute by which the provider matches those blocks, or "" if it goes by position.
	BlocksBy string
	// Inherits means that a new resource may take keys from what it is made of, such as a template.
	Inherits bool
	// MayBeAdditive means that an instance may have computed effective_ and terraform_ maps beside this one.
	MayBeAdditive bool

	// usual is how the map is treated where it is authoritative, and no departure applies.
	usual      ownership.Traits
	departures []departure
}

// mapSpec is one entry of a table's maps column.
type mapSpec struct {
	field           label.Field
	inCode, inAsset string
}

func parseMapSpec(text string) mapSpec {
	field, paths, _ := strings.Cut(text, ":")
	inCode, inAsset, _ := strings.Cut(paths, ":")
	return mapSpec{label.Field(field), cmp.Or(inCode, field), cmp.Or(inAsset, CamelCase(field))}
}

func (s mapSpec) codeMap() Map {
	m := Map{Field: s.field, Path: strings.Split(strings.ReplaceAll(s.inCode, "[]", ""), ".")}
	if list, _, repeats := strings.Cut(s.inCode, "[]"); repeats {
		m.ListDepth = strings.Count(list, ".") + 1
	}
	return m
}

// CamelCase converts a Terraform attribute, or a path of them, to the form of Google's APIs and Pulumi.
func CamelCase(attribute string) string {
	words := strings.Split(attribute, "_")
	for i, word := range words[1:] {
		if word != "" {
			words[i+1] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

// Fields returns every field that some asset type has, in the order in which they are shown.
func Fields() []label.Field {
	fields := map[label.Field]bool{}
	for _, t := range load().assets {
		for _, m := range t.Maps {
			fields[m.Field] = true
		}
	}
	return slices.SortedFunc(maps.Keys(fields), label.Field.Compare)
}
