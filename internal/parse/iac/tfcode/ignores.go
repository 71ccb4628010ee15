package tfcode

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
)

// ignoreReader gathers what a root's modules say to ignore: lifecycle.ignore_changes, and the Kubernetes
// provider's ignore_labels and ignore_annotations. No state has them.
type ignoreReader struct {
	ignores  ownership.Ignores
	moves    []move
	warnings []string
	diags    hcl.Diagnostics
}

func readIgnores(root *node) (_ ownership.Ignores, warnings []string, _ error) {
	r := ignoreReader{ignores: ownership.Ignores{}}
	root.visit(r.read)
	followMoves(r.ignores, r.moves)
	return r.ignores, r.warnings, describe(r.diags)
}

func (r *ignoreReader) read(n *node) {
	prefix := n.prefix()
	for _, mv := range n.moves {
		r.moves = append(r.moves, move{prefix + declare.BlockOf(mv.from), prefix + declare.BlockOf(mv.to)})
	}
	for _, name := range sortedKeys(n.resources) {
		resource := n.resources[name]
		resourceType := resource[0].Labels[0]
		if ignored := r.ignoreChanges(resource); len(ignored) > 0 {
			r.add(prefix+name, resourceType, ignored)
		}
		if _, isTyped := catalog.TerraformKind(resourceType); isTyped {
			provider, _ := n.findProvider(providerOf(resource))
			r.addProviders(prefix+name, provider)
		}
	}
}

// ignoreChanges returns a resource's ignored paths. Terraform does not let an override empty the list.
func (r *ignoreReader) ignoreChanges(resource block) (ignored [][]string) {
	for _, part := range resource {
		for _, lifecycle := range (block{part}).nested("lifecycle") {
			if setting := (block{lifecycle}).rawAttribute("ignore_changes"); setting != nil {
				paths, diags := ignoredPaths(setting)
				r.diags = r.diags.Extend(diags)
				if len(paths) > 0 {
					ignored = paths
				}
			}
		}
	}
	return ignored
}

func (r *ignoreReader) add(block, resourceType string, ignored [][]string) {
	for _, m := range declare.MapPaths(resourceType) {
		keep := func(block string, field label.Field, index int) {
			at := declare.Position{Depth: m.ListDepth, Index: index}
			if ignore := declare.Ignoring(ignored, m.Path, at, func(step, attribute string) bool { return step == attribute }); !ignore.IsZero() {
				r.edit(block, field, func(to *ownership.Ignore) { *to = ignore })
			}
		}
		const anyOther = -1
		keep(declare.InlineBlock(block, m.Inline), m.Field, anyOther)
		for _, index := range declare.Indexes(ignored, m.ListDepth) {
			indexedBlock, field := m.At(block, index)
			keep(indexedBlock, field, index)
		}
	}
}

// addProviders adds what the Kubernetes provider of a typed resource ignores.
func (r *ignoreReader) addProviders(address string, provider block) {
	for _, field := range []label.Field{label.FieldLabels, label.FieldAnnotations} {
		setting := provider.rawAttribute(declare.ProviderIgnores[field])
		if setting == nil {
			continue
		}
		expressions, areConstant := constantStrings(setting)
		r.edit(address, field, func(ignore *ownership.Ignore) { ignore.Undeclared = expressions })
		warning := fmt.Sprintf("%v: %s is not a list of constants, so it is not fully known; ignore those keys with a rule in the policy",
			setting.Range(), declare.ProviderIgnores[field])
		if !areConstant && !slices.Contains(r.warnings, warning) {
			r.warnings = append(r.warnings, warning)
		}
	}
}

// constantStrings returns the constants of a list, and whether it has nothing else.
func constantStrings(expr hcl.Expression) (texts []string, whole bool) {
	elements, diags := hcl.ExprList(expr)
	for _, element := range elements {
		if text, ok := constantString(element); ok {
			texts = append(texts, text)
		}
	}
	return texts, !diags.HasErrors() && len(texts) == len(elements)
}

func (r *ignoreReader) edit(block string, field label.Field, edit func(*ownership.Ignore)) {
	if r.ignores[block] == nil {
		r.ignores[block] = map[label.Field]ownership.Ignore{}
	}
	ignore := r.ignores[block][field]
	edit(&ignore)
	r.ignores[block][field] = ignore
}
