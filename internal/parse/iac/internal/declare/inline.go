package declare

import (
	"maps"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// inline returns a subject for each of the subject's blocks that describes another asset.
func (s *subject) inline(tool ownership.Tool) []*subject {
	if s == nil || s.name == "" {
		return nil
	}
	r, isGoogles := catalog.Type(s.Type)
	if !isGoogles {
		return nil
	}
	return s.inBlocks(r.Inline, tool)
}

func (s *subject) inBlocks(blocks []*catalog.Inline, tool ownership.Tool) (subjects []*subject) {
	for _, block := range blocks {
		for i, in := range s.withEach(block) {
			found := &subject{Instance: in, assetType: block.Asset.Name, name: in.inlineName(block, s.name), isInline: true, isImplied: block.IsImplied || block.Repeats}
			if found.name == "" {
				continue
			}
			in.Block, found.sources = InlineBlock(s.Block, block.Block), in.sources(block.Maps, tool)
			if block.Repeats {
				in.Block, _ = MapPath{Inline: block.Block}.At(s.Block, i)
				for j := range found.sources {
					found.sources[j].position = Position{Depth: 1, Index: i}
				}
			}
			subjects = append(subjects, found)
		}
	}
	return subjects
}

func (in *Instance) inlineName(block *catalog.Inline, resource string) string {
	return block.Name(resource, func(path string) string { return in.attribute(strings.Split(path, ".")...) })
}

// onePerAsset chooses among blocks that describe the same asset, as a cluster's node_config and its
// default-pool do: the first that is preferred, and else the first.
func onePerAsset(all []*subject, preferred func(*subject) bool) (chosen []*subject) {
	for _, s := range all {
		if i := slices.IndexFunc(chosen, s.sameResource); i < 0 {
			chosen = append(chosen, s)
		} else if preferred(s) && !preferred(chosen[i]) {
			chosen[i] = s
		}
	}
	return chosen
}

// sameKeys reports whether two subjects declare the same keys and values.
func (s *subject) sameKeys(other *subject) bool {
	return slices.EqualFunc(s.stored(), other.stored(), func(a, b ownership.Declared) bool { return maps.Equal(a.Keys, b.Keys) })
}

func (s *subject) sameResource(other *subject) bool { return s.identity() == other.identity() }

func (s *subject) hasKeys() bool {
	return slices.ContainsFunc(s.sources, func(src source) bool { return len(src.user.Children) > 0 })
}

// withEach returns a copy of the instance for each of its blocks of a kind, which has that block only.
func (in *Instance) withEach(block *catalog.Inline) (copies []*Instance) {
	if !block.Repeats {
		return []*Instance{new(*in)}
	}
	inputs, outputs := in.Inputs.Get(block.Block).Elements(), in.Outputs.Get(block.Block).Elements()
	if len(outputs) == 0 {
		outputs = inputs
	}
	for i, output := range outputs {
		only := *in
		only.Inputs, only.Outputs = in.Inputs.With(block.Block, inputOf(inputs, output, i)), in.Outputs.With(block.Block, output)
		copies = append(copies, &only)
	}
	return copies
}

// inputOf finds the block of the inputs that an output came from: by name, or else by position.
func inputOf(inputs []jsonwalk.Node, output jsonwalk.Node, position int) jsonwalk.Node {
	name := func(n jsonwalk.Node) string { return n.Get("name").Text }
	if i := slices.IndexFunc(inputs, func(input jsonwalk.Node) bool { return name(input) == name(output) }); i >= 0 {
		return inputs[i]
	}
	if position < len(inputs) && name(inputs[position]) == "" {
		return inputs[position]
	}
	return jsonwalk.Node{}
}

// planInline adds what a change does to the assets that the resource's blocks describe.
func (b *Builder) planInline(action ownership.Action, stored, before, after *subject) {
	tool := b.doc.Tool
	storedAll, beforeAll := onePerAsset(stored.inline(tool), (*subject).hasKeys), onePerAsset(before.inline(tool), (*subject).hasKeys)
	afterAll := preferChanged(after.inline(tool), beforeAll)
	var done []*subject
	for _, s := range slices.Concat(storedAll, beforeAll, afterAll) {
		if slices.ContainsFunc(done, s.sameResource) {
			continue
		}
		done = append(done, s)
		b.secondary = append(b.secondary, outcome(s, action, among(storedAll, s), among(beforeAll, s), among(afterAll, s)))
	}
}

// preferChanged is onePerAsset for a plan, which changes the block that the code has, and leaves the provider's copy of it as it was.
func preferChanged(after, before []*subject) []*subject {
	return onePerAsset(after, func(s *subject) bool {
		unchanged := func(was *subject) bool { return s.sameResource(was) && s.sameKeys(was) }
		return s.hasKeys() && !slices.ContainsFunc(before, unchanged)
	})
}

// among returns the subject of the same asset as s, or nil.
func among(all []*subject, s *subject) *subject {
	if i := slices.IndexFunc(all, s.sameResource); i >= 0 {
		return all[i]
	}
	return nil
}
