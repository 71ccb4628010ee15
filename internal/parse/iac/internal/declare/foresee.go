package declare

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// foresee says what the cloud shows of a resource before and after a change. d is what outcome has made of after.
func foresee(d ownership.Declaration, c Change, stored, before, after *subject) iac.Outcome {
	o := iac.Outcome{Declaration: d, After: make(iac.Foreseen, len(after.sources))}
	was := cmp.Or(before, stored) // which a refresh may have found deleted
	isMadeAnew := before == nil || c.Replaces
	if was != nil {
		o.Before = make(iac.Foreseen, len(was.sources))
		for _, src := range was.sources {
			o.Before[src.field] = src.shown(was.Config)
		}
	}
	for i, src := range after.sources {
		planned := d.Maps[i]
		mayHaveMore := src.traits.Partial || src.inherits && isMadeAnew || src.additive && src.hasUnknownDefaults && !src.merged.Exists()
		if planned.Unknown {
			known, hasAllKeys := after.knownPart(src, isMadeAnew)
			planned, mayHaveMore = known.planned(nil), mayHaveMore || !hasAllKeys
			planned.Seen = d.Maps[i].Seen
		}
		if isMadeAnew {
			planned.Seen = nil
		}
		m := iac.ForeseenMap{Labels: afterApply(planned, d.Stored), MayHaveMore: mayHaveMore}
		if patch, isPatched := was.source(src.field); isPatched && src.traits.Partial && !planned.Unknown {
			for key := range patch.declared(nil).Keys {
				m.Released = append(m.Released, key)
			}
		}
		o.After[src.field] = m
	}
	return o
}

// shown returns the live map as the tool last read it, or else the keys that it owned.
func (src source) shown(config Config) iac.ForeseenMap {
	labels := src.seen()
	if labels != nil {
		return iac.ForeseenMap{Labels: labels, MayHaveMore: src.traits.Partial}
	}
	mayHaveMore := src.traits.Partial || src.user.Is(jsonwalk.Unknown) || src.hasUnknownDefaults
	return iac.ForeseenMap{Labels: afterApply(src.declared(config), nil), MayHaveMore: mayHaveMore}
}

// knownPart returns what can be told of a map that the plan leaves to the apply, and whether that is all its keys.
func (s *subject) knownPart(src source, isMadeAnew bool) (_ source, hasAllKeys bool) {
	known := source{field: src.field, path: src.path, traits: src.traits}
	hasOwnKeys := !src.user.Is(jsonwalk.Unknown) && src.user.Kind == jsonwalk.Object
	switch {
	case hasOwnKeys:
		known.user, known.defaults = src.user, src.providerDefaults
		return known, !src.hasUnknownDefaults
	case isMadeAnew && s.omits(src):
		known.defaults = src.providerDefaults
		return known, !src.hasUnknownDefaults
	}
	known.traits.Authoritative, known.user.Marks = false, jsonwalk.Unknown
	return known, false
}

// omits reports whether a map is unknown only because the code leaves it out. A plan's configuration lacks
// dynamic blocks too, but their keys are then known to be there.
func (in *Instance) omits(src source) bool {
	if in.Config == nil {
		return false
	}
	for depth := 1; depth <= len(src.path); depth++ {
		isSet, isUnknown := in.Config.Sets(src.path[:depth], src.position), in.Inputs.Get(src.path[:depth]...).Is(jsonwalk.Unknown)
		if !isSet || isUnknown {
			return !isSet && isUnknown
		}
	}
	return false
}

// afterApply returns a planned map as the cloud would show it. stored has the resource's maps in its state.
func afterApply(planned ownership.Declared, stored []ownership.Declared) label.Labels {
	labels := make(label.Labels, len(planned.Keys))
	if planned.Unknown {
		return labels
	}
	var owned map[string]ownership.Entry
	if i := slices.IndexFunc(stored, func(m ownership.Declared) bool { return m.Field == planned.Field }); i >= 0 {
		owned = stored[i].Keys
	}
	enforces := planned.Traits.Authoritative && (len(planned.Keys) > 0 || !planned.Traits.OnlyIfSet)
	for key, value := range planned.Seen {
		_, wasOwned := owned[key]
		isReleased := wasOwned && !planned.Traits.Authoritative
		isRemoved := isReleased || enforces && !planned.Traits.Hides(key)
		if !isRemoved || planned.Keys[key].Unsent {
			labels[key] = value
		}
	}
	for key, e := range planned.Keys {
		isNew := planned.Seen == nil && e.Value != ""
		switch {
		case e.Unknown:
			labels[key] = label.Unknown
		case !e.Unsent, isNew:
			labels[key] = e.Value
		}
	}
	return labels
}

// foreseeInline adds the outcomes of a resource's blocks that describe other assets. A state also has such blocks
// for what is declared elsewhere, so one of an existing resource counts only if it has keys.
func (b *Builder) foreseeInline(c Change, stored, before, after *subject) {
	if after == nil {
		return
	}
	r, isGoogles := catalog.Type(after.Type)
	if !isGoogles || len(r.Inline) == 0 {
		return
	}
	blocks := slices.Clone(r.Inline)
	if isMadeAnew := before == nil || c.Replaces; isMadeAnew {
		for i, block := range blocks {
			blocks[i] = block.OfNew()
		}
	}
	named := *after
	named.Instance = after.withStandInNames(blocks)
	named.name = cmp.Or(after.name, "//unnamed/resource/of/"+after.Address)
	storedAll, beforeAll := stored.inline(b.doc.Tool), before.inline(b.doc.Tool)
	for _, block := range preferChanged(named.inBlocks(blocks, b.doc.Tool), beforeAll) {
		wasStored, was := among(storedAll, block), among(beforeAll, block)
		isNew := was == nil || c.Replaces
		isInCode := block.hasKeys() || was != nil && was.hasKeys() || isNew && block.isWritten()
		if !isInCode {
			continue
		}
		d := outcome(block, c.Action, wasStored, was, block)
		if after.name == "" || strings.Contains(d.Name, standInName) {
			d.Name = ""
		}
		b.inlineOutcomes = append(b.inlineOutcomes, foresee(d, c, wasStored, was, block))
	}
}

const standInName = "(unnamed)"

// withStandInNames returns the instance with a name for itself, and for each of its repeated blocks, where the plan has none.
func (in *Instance) withStandInNames(blocks []*catalog.Inline) *Instance {
	withName := func(n jsonwalk.Node, index int) jsonwalk.Node {
		if n.Is(jsonwalk.Unknown) || !n.Get("name").Is(jsonwalk.Unknown) {
			return n
		}
		return n.With("name", jsonwalk.Node{Kind: jsonwalk.String, Text: standInName + strconv.Itoa(index)})
	}
	named := *in
	named.Inputs = withName(in.Inputs, 0)
	for _, block := range blocks {
		if list := in.Inputs.Get(block.Block); block.Repeats && list.Kind == jsonwalk.Array {
			list.Children = slices.Clone(list.Children)
			for i, element := range list.Children {
				list.Children[i] = withName(element, i)
			}
			named.Inputs = named.Inputs.With(block.Block, list)
		}
	}
	if in.Outputs.Exists() && !in.Outputs.Is(jsonwalk.Unknown) { // Terraform's, which are its inputs
		named.Outputs = named.Inputs
	}
	return &named
}

// foreseeRemovedPatch says that the plan does not tell which labels an object keeps once a patch is gone.
func foreseeRemovedPatch(d ownership.Declaration, patch *subject) (o iac.Outcome, isPatch bool) {
	o = iac.Outcome{Declaration: d, After: iac.Foreseen{}}
	for _, src := range patch.sources {
		if src.traits.Partial {
			o.After[src.field] = iac.ForeseenMap{MayHaveMore: true}
		}
	}
	return o, len(o.After) > 0
}

// joinPatches makes one outcome of an object's own and those of its patches.
func joinPatches(outcomes []iac.Outcome) []iac.Outcome {
	joined, positions := outcomes[:0], map[string]int{}
	for _, o := range outcomes {
		if o.Object == nil {
			joined = append(joined, o)
			continue
		}
		id := identity(o.Name, o.UID, o.Object)
		i, isRepeated := positions[id]
		if !isRepeated {
			positions[id], joined = len(joined), append(joined, o)
			continue
		}
		object, patch := joined[i], o
		if object.After[label.FieldLabels].MayHaveMore || len(patch.After) > len(object.After) {
			object, patch = patch, object
		}
		object.Before, object.After = object.Before.PatchedBy(patch.Before), object.After.PatchedBy(patch.After)
		joined[i] = object
	}
	return joined
}

// isWritten reports whether the code describes an inline block's asset, and does not only name one that exists.
func (s *subject) isWritten() bool {
	path := s.sources[0].path
	holder := s.Inputs.Get(path[:len(path)-1]...)
	isKnownBlock := !holder.Is(jsonwalk.Unknown) && (holder.Kind == jsonwalk.Object || len(holder.Children) > 0)
	return isKnownBlock || s.isImplied
}
