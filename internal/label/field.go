// Package label has the parts of a label or annotation map: its field, its keys' owners, their values, and
// patterns over them.
package label

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Field names one of a resource's maps. A nested map is named by its path in Terraform, such as
// "node_config.labels" or "disk[0].labels".
type Field string

// The most common maps. FieldLabels is the resource's own map, whatever its API calls it.
const (
	FieldLabels              Field = "labels"
	FieldAnnotations         Field = "annotations"
	FieldTemplateLabels      Field = "template.labels"
	FieldTemplateAnnotations Field = "template.annotations"
)

var shownFirst = []Field{FieldLabels, FieldAnnotations, FieldTemplateLabels, FieldTemplateAnnotations}

// Compare orders fields as they are shown: the most common first, and the rest by name.
func (f Field) Compare(g Field) int {
	rank := func(field Field) int {
		if i := slices.Index(shownFirst, field); i >= 0 || field == "" {
			return i
		}
		return len(shownFirst)
	}
	return cmp.Or(cmp.Compare(rank(f), rank(g)), cmp.Compare(f, g))
}

// HoldsLabels reports whether the map is one of labels, and not of annotations.
func (f Field) HoldsLabels() bool { return strings.HasSuffix(string(f), string(FieldLabels)) }

// Repeats reports whether the field stands for a map in each of several blocks, as "disk[].labels" does.
func (f Field) Repeats() bool { return strings.Contains(string(f), "[]") }

// At turns "disk[].labels" into the field of one block, such as "disk[0].labels".
func (f Field) At(index int) Field {
	return Field(strings.Replace(string(f), "[]", "["+strconv.Itoa(index)+"]", 1))
}

// Unindexed turns "disk[0].labels" into "disk[].labels", which is how the catalog names it.
func (f Field) Unindexed() Field {
	before, rest, indexed := strings.Cut(string(f), "[")
	if !indexed {
		return f
	}
	_, after, _ := strings.Cut(rest, "]")
	return Field(before + "[]" + after)
}
