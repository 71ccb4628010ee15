package tfcode

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// labelMap is a map as far as it can be evaluated.
type labelMap struct {
	entries map[string]entry
	// hasAllKeys is false if something unknown may add keys. marks are those that decide which keys it has.
	hasAllKeys bool
	marks      cty.ValueMarks
	// unknowns are the sites that could not be evaluated.
	unknowns []site
}

// entry is the value of one key, which may be unknown or null.
type entry struct {
	value cty.Value
	from  site
}

// evaluateMap evaluates a map. Where HCL gives up on a whole merge() because one argument is unknown, the keys
// of the later arguments are still known.
func (s site) evaluateMap(depth int) labelMap {
	value, marks := s.value().Unmark()
	if isMap(value) || value.IsKnown() && value.IsNull() {
		return knownMap(element{value: value, from: s}, marks)
	}
	unknown := labelMap{unknowns: []site{s}}
	if depth > maxTraceDepth || s.isPart {
		return unknown
	}
	call, isCall := s.expr.(*hclsyntax.FunctionCallExpr)
	if next := s.stepWithoutChoice(); next.expr != nil {
		return next.evaluateMap(depth + 1)
	} else if !isCall || call.Name != "merge" || call.ExpandFinal {
		return unknown
	}
	merged := labelMap{hasAllKeys: true}
	for _, arg := range s.all(call.Args) {
		merged = merged.overriddenBy(arg.evaluateMap(depth + 1))
	}
	return merged
}

func knownMap(whole element, marks cty.ValueMarks) labelMap {
	m := labelMap{entries: map[string]entry{}, hasAllKeys: true, marks: marks}
	for _, e := range whole.elements() {
		m.entries[e.key] = entry{e.value, e.from}
		if !e.value.IsWhollyKnown() {
			m.unknowns = append(m.unknowns, e.from)
		}
	}
	return m
}

// stepWithoutChoice is step for the expressions that pass a map on whatever any variable is.
func (s site) stepWithoutChoice() site {
	switch expr := s.expr.(type) {
	case *hclsyntax.ParenthesesExpr, *hclsyntax.TemplateWrapExpr:
		return s.step()
	case *hclsyntax.ScopeTraversalExpr:
		f, root := s.scope.frame, expr.Traversal.RootName()
		_, isBound := s.scope.lookUp(root)
		if !isBound && len(expr.Traversal) == 2 && (root == "local" || root == "var" && f.passesMapOn(nameAt(expr.Traversal, 1))) {
			return s.step()
		}
	}
	return site{}
}

// passesMapOn reports whether a module's variable has its argument's keys and marks, and no others.
func (f *frame) passesMapOn(name string) bool {
	declaration := f.node.variables[name]
	if f.caller == nil || declaration == nil || markIfSensitive(cty.True, declaration).IsMarked() {
		return false
	}
	t := f.typeOf(declaration)
	return t.isValid && (t.Type == cty.DynamicPseudoType || t.Equals(cty.Map(cty.String)) || t.Equals(cty.Map(cty.DynamicPseudoType)))
}

// overriddenBy returns the two maps merged.
func (m labelMap) overriddenBy(later labelMap) labelMap {
	merged := labelMap{
		entries: make(map[string]entry, len(m.entries)+len(later.entries)), hasAllKeys: m.hasAllKeys && later.hasAllKeys,
		marks: cty.NewValueMarks(m.marks, later.marks), unknowns: slices.Concat(m.unknowns, later.unknowns),
	}
	for key, e := range m.entries {
		if !later.hasAllKeys {
			e.value, merged.unknowns = cty.DynamicVal, append(merged.unknowns, e.from)
		}
		merged.entries[key] = e
	}
	maps.Copy(merged.entries, later.entries)
	return merged
}
