package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Inline is a block of a resource that describes another asset, such as a cluster's node pool.
type Inline struct {
	Block string
	// Repeats means that each of the resource's blocks of this name is an asset.
	Repeats bool
	Asset   *AssetType
	// Maps has paths from the root of the resource.
	Maps []Map
	// Attributes lists the dotted paths of all that Name may ask for.
	Attributes []string

	// IsImplied means that a new resource makes the asset even if its code lacks the block.
	IsImplied bool

	name          string
	when, whenNew []condition
}

type condition struct {
	attribute string
	pattern   label.Pattern
	negated   bool
}

// Embedded says where an asset repeats other assets, as a cluster does its node pools.
type Embedded struct {
	// List is the member of resource.data that holds them, and their collection in asset names.
	List  string
	Asset *AssetType
}

func (t *tables) readInline() {
	for row := range rows("inline.tsv") {
		for terraformType := range strings.FieldsSeq(row[0]) {
			r, in := t.byType[terraformType], parseInline(row)
			in.Asset = t.assets[row[2]]
			for spec := range strings.FieldsSeq(row[4]) {
				m := parseMapSpec(spec).codeMap()
				m.readTraits(terraformType, t.traits)
				in.Maps = append(in.Maps, m)
			}
			r.Inline = append(r.Inline, in)
			if list := row[6]; list != "" {
				r.Asset.Embedded = append(r.Asset.Embedded, Embedded{list, in.Asset})
			}
		}
	}
}

func parseInline(row []string) *Inline {
	in := &Inline{name: row[3]}
	in.Block, in.Repeats = strings.CutSuffix(row[1], "[]")
	if choices, ok := placeholder(path.Base(in.name)); ok {
		in.Attributes = strings.Split(choices, "|")
	}
	in.when, in.whenNew = parseConditions(row[5]), parseConditions(row[7])
	for _, c := range slices.Concat(in.when, in.whenNew) {
		in.Attributes = append(in.Attributes, c.attribute)
	}
	return in
}

func parseConditions(cell string) (conditions []condition) {
	for text := range strings.FieldsSeq(cell) {
		attribute, pattern, _ := strings.Cut(text, "=")
		attribute, negated := strings.CutSuffix(attribute, "!")
		conditions = append(conditions, condition{attribute, label.Pattern(pattern), negated})
	}
	return conditions
}

// OfNew returns the block as it is in the plan of a new resource.
func (in *Inline) OfNew() *Inline {
	if in.whenNew == nil {
		return in
	}
	planned := *in
	planned.when, planned.IsImplied = in.whenNew, true
	return &planned
}

// Name returns the name of the block's asset, given the resource's own. It is empty if the block
// names none, or if the user cannot have declared it, as when GKE made it.
func (in *Inline) Name(resource string, attribute func(path string) string) string {
	unmet := func(c condition) bool { return c.pattern.Match(attribute(c.attribute)) == c.negated }
	if slices.ContainsFunc(in.when, unmet) {
		return ""
	}
	collection, last := path.Split(in.name)
	if choices, ok := placeholder(last); ok {
		last = ""
		for choice := range strings.SplitSeq(choices, "|") {
			last = ShortName(attribute(choice))
			if last != "" {
				break
			}
		}
	}
	if last == "" {
		return ""
	}
	return "/" + path.Join(resource, collection) + "/" + last // Join leaves one of the leading slashes
}
