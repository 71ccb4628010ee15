package tfcode

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
)

func (r *Result) addResources(f *frame) {
	if f.isHypothetical {
		return
	}
	for _, mv := range f.node.moves {
		r.moves = append(r.moves, move{f.address + mv.from, f.address + mv.to})
	}
	for _, name := range sortedKeys(f.node.resources) {
		resource := f.node.resources[name]
		paths := declare.MapPaths(resource[0].Labels[0])
		if len(paths) == 0 {
			continue
		}
		for _, each := range f.expand(resource) {
			if each.key.IsKnown() {
				address := f.address + name + instanceKey(each.key)
				r.Instances[address] = place{resource, each.scope}.instance(address, paths)
			}
		}
	}
}

// place is a block in the scope of one of its instances.
type place struct {
	block block
	scope *scope
}

// ownPosition returns where a block is, or if its module is a download, the call that the team has written.
func (p place) ownPosition() Position {
	b := p.block
	for f := p.scope.frame; f.node.isInstalled && f.caller != nil; f = f.caller.frame {
		b = f.call
	}
	return positionOf(b[0].DefRange)
}

// instance evaluates a resource's maps. Those of a block that repeats, or that describes another asset, are
// left unknown, since a state may have such blocks in another order, or without the code having them.
func (p place) instance(address string, paths []declare.MapPath) *Instance {
	in := &Instance{Address: address, At: p.ownPosition(), Maps: map[label.Field]*Map{}}
	_, isGoogles := catalog.Type(p.block[0].Labels[0])
	for _, path := range paths {
		if path.Inline != "" || path.ListDepth > 0 || in.Maps[path.Field] != nil {
			continue
		}
		m, own := p.findMap(path.Path)
		if m == nil {
			continue
		}
		defaults := labelMap{hasAllKeys: true}
		if isGoogles && path.Field == label.FieldLabels {
			defaults = p.scope.defaultLabels(providerOf(p.block))
		}
		m.fill(defaults, own)
		in.Maps[path.Field] = m
	}
	return in
}

// findMap returns nil if a block on the way to the map is not there, or is not known.
func (p place) findMap(path []string) (*Map, labelMap) {
	name := path[0]
	source := site{expr: p.block.attribute(name), scope: p.scope}
	switch {
	case source.expr != nil && len(path) > 1:
		return findInValue(source, path[1:])
	case source.expr != nil:
		return &Map{holder: p, name: name, source: source}, source.evaluateMap(0)
	case len(path) == 1:
		return &Map{holder: p, name: name}, labelMap{hasAllKeys: true}
	}
	if inner := p.nested(name); len(inner) == 1 {
		return inner[0].findMap(path[1:])
	}
	return nil, labelMap{}
}

// nested returns the blocks of a type, or none if it is not known which there are.
func (p place) nested(blockType string) (all []place) {
	for _, b := range p.block.nested(blockType) {
		all = append(all, place{block{b}, p.scope})
	}
	for _, dynamic := range p.block.dynamic(blockType) {
		if len(p.block) > 1 { // Terraform's rules for overriding a dynamic block are not followed here
			return nil
		}
		for _, each := range p.expandDynamic(dynamic) {
			if !each.key.IsKnown() {
				return nil
			}
			for _, content := range (block{dynamic}).nested("content") {
				all = append(all, place{block{content}, each.scope})
			}
		}
	}
	return all
}

func (p place) expandDynamic(dynamic *hcl.Block) []repetition {
	b, iterator := block{dynamic}, dynamic.Labels[0]
	if expr := b.rawAttribute("iterator"); expr != nil {
		iterator = hcl.ExprAsKeyword(expr)
	}
	return p.scope.expandEach(cmp.Or[hclsyntax.Expression](b.attribute("for_each"), unknownExpr), iterator)
}

// findInValue is findMap within an attribute: a manifest, or a block that is written in JSON.
func findInValue(source site, path []string) (*Map, labelMap) {
	at := element{value: source.value(), from: source}
	var marks []cty.ValueMarks
	for _, name := range path {
		children := at.elements()
		if value, _ := at.value.Unmark(); !isMap(value) && len(children) == 1 { // JSON may put a block in a list
			marks, at = append(marks, at.value.Marks()), children[0]
			children = at.elements()
		}
		i := slices.IndexFunc(children, func(e element) bool { return e.key == name })
		if i < 0 {
			return nil, labelMap{}
		}
		marks, at = append(marks, at.value.Marks()), children[i]
	}
	value, own := at.value.WithMarks(marks...).Unmark()
	if !isMap(value) {
		return nil, labelMap{}
	}
	return &Map{source: at.from}, knownMap(element{value: value, from: at.from}, own)
}

// defaultLabels returns the default_labels of the provider that the frame's module knows by a name.
func (f *frame) defaultLabels(provider string) labelMap {
	if defaults, isKept := f.defaults[provider]; isKept {
		return defaults
	}
	configuration, levelsUp := f.node.findProvider(provider)
	owner := f
	for range levelsUp {
		owner = owner.caller.frame
	}
	defaults := labelMap{hasAllKeys: configuration != nil || !owner.setsDefaultLabels()}
	switch expr := configuration.attribute("default_labels"); {
	case f.unit != nil && f.unit.hasUnknownFiles:
		defaults = labelMap{}
	case configuration.rawAttribute("for_each") != nil, provider == "":
		defaults = labelMap{}
	case expr != nil:
		defaults = site{expr: expr, scope: owner.top}.evaluateMap(0)
	}
	if f.defaults == nil {
		f.defaults = map[string]labelMap{}
	}
	f.defaults[provider] = defaults
	return defaults
}

// setsDefaultLabels reports whether any provider of the module does, under whatever name.
func (f *frame) setsDefaultLabels() bool {
	for _, provider := range f.node.providers {
		if provider.rawAttribute("default_labels") != nil {
			return true
		}
	}
	return false
}

// fill gives the map its keys: the resource's own, over the provider's defaults.
func (m *Map) fill(defaults, own labelMap) {
	merged := defaults.overriddenBy(own)
	m.Keys, m.hasAllKeys, m.unknowns = make(map[string]Key, len(merged.entries)), merged.hasAllKeys, merged.unknowns
	shaping := []cty.ValueMarks{merged.marks}
	for name, e := range merged.entries {
		_, isOwn := own.entries[name]
		_, hasDefault := defaults.entries[name]
		owner, marks := label.Platform, merged.marks
		if isOwn {
			owner, marks = label.User, own.marks
		}
		isLeftOut := e.value.IsKnown() && e.value.IsNull() && isOwn && !hasDefault && defaults.hasAllKeys
		if isLeftOut {
			shaping = append(shaping, e.value.Marks())
		} else if !catalog.MachineOnly(name) {
			m.Keys[name] = e.key(owner, marks)
		}
	}
	m.variables = variablesIn(shaping...)
}

// key returns an entry as a Key. mapMarks are those of the maps that could override it.
func (e entry) key(owner label.Owner, mapMarks cty.ValueMarks) Key {
	k := Key{from: e.from}
	k.Owner = owner
	text, isKnown := textOf(e.value)
	if !isKnown {
		k.Certainty = ownership.NotEvaluated
		return k
	}
	marks := e.value.Marks()
	k.Value, k.From, k.RestsOn = label.ValueOf(text), variablesIn(marks), variablesIn(marks, mapMarks)
	if marks.Has(sensitive) || mapMarks.Has(sensitive) {
		k.Value = k.Value.Redacted()
	}
	k.At = positionOf(e.from.origin().expr.Range())
	return k
}
