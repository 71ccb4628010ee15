package declare

import (
	"cmp"
	"slices"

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
		o.After[src.field] = iac.ForeseenMap{Labels: afterApply(planned, d.Stored), MayHaveMore: mayHaveMore}
	}
	return o
}

// shown returns the live map as the tool last read it, or else the keys that it owned.
func (src source) shown(config Config) iac.ForeseenMap {
	labels := src.seen()
	if labels == nil {
		labels = afterApply(src.declared(config), nil)
	}
	return iac.ForeseenMap{Labels: labels, MayHaveMore: src.traits.Partial || src.user.Is(jsonwalk.Unknown)}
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
		if after.name == "" {
			d.Name = ""
		}
		b.inlineOutcomes = append(b.inlineOutcomes, foresee(d, c, wasStored, was, block))
	}
}

// isWritten reports whether the code describes an inline block's asset, and does not only name one that exists.
func (s *subject) isWritten() bool {
	path := s.sources[0].path
	holder := s.Inputs.Get(path[:len(path)-1]...)
	isKnownBlock := !holder.Is(jsonwalk.Unknown) && (holder.Kind == jsonwalk.Object || len(holder.Children) > 0)
	return isKnownBlock || s.isImplied
}
