package declare

import (
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/iac/internal/jsonwalk"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// inline returns a subject for each other asset that the subject's blocks describe.
func (s *subject) inline(tool ownership.Tool) (subjects []*subject) {
	if s == nil || s.name == "" {
		return nil
	}
	r, _ := catalog.Type(s.Type)
	for _, block := range r.Inline {
		for _, in := range s.withEach(block) {
			name := block.Name(s.name, func(path string) string { return in.attribute(strings.Split(path, ".")...) })
			if name == "" {
				continue
			}
			in.Block = InlineBlock(s.Block, block.Block)
			found := &subject{Instance: in, assetType: block.Asset.Name, name: name, isInline: true, sources: in.sources(block.Maps, tool)}
			if i := slices.IndexFunc(subjects, found.sameResource); i < 0 {
				subjects = append(subjects, found)
			} else if !subjects[i].hasKeys() {
				subjects[i] = found
			}
		}
	}
	return subjects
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
	storedAll, beforeAll, afterAll := stored.inline(tool), before.inline(tool), after.inline(tool)
	var done []*subject
	for _, s := range slices.Concat(storedAll, beforeAll, afterAll) {
		if slices.ContainsFunc(done, s.sameResource) {
			continue
		}
		among := func(all []*subject) *subject {
			if i := slices.IndexFunc(all, s.sameResource); i >= 0 {
				return all[i]
			}
			return nil
		}
		done = append(done, s)
		b.secondary = append(b.secondary, outcome(s, action, among(storedAll), among(beforeAll), among(afterAll)))
	}
}
