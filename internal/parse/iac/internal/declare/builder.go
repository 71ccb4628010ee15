package declare

import (
	"fmt"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
)

// Builder gathers one file's instances into a document.
type Builder struct {
	doc      iac.Document
	projects map[ownership.ProjectAlias]bool
	// secondary declarations count only where no resource of the file has the same cloud name.
	secondary      []ownership.Declaration
	inlineOutcomes []iac.Outcome // likewise
}

// NewBuilder returns a Builder for a file that the tool wrote.
func NewBuilder(tool ownership.Tool) *Builder {
	return &Builder{doc: iac.Document{Tool: tool}, projects: map[ownership.ProjectAlias]bool{}}
}

// NoteManaged says that the file manages a resource, of whatever type.
func (b *Builder) NoteManaged() { b.doc.HasResources = true }

// State adds an instance that a state manages.
func (b *Builder) State(in *Instance) {
	if objects := in.objects(); objects != nil {
		for _, object := range objects {
			b.State(object)
		}
		return
	}
	if s := b.locate(in); s != nil {
		resource := s.state()
		for _, inline := range onePerAsset(s.inline(b.doc.Tool), (*subject).hasKeys) {
			block := inline.state()
			b.secondary = append(b.secondary, block)
			for i := range resource.Maps {
				traits := &resource.Maps[i].Traits
				traits.BlockReplaces = traits.BlockReplaces || slices.ContainsFunc(block.Maps, driftMayReplace)
			}
		}
		b.doc.Resources = append(b.doc.Resources, resource)
	}
}

func driftMayReplace(m ownership.Declared) bool {
	return len(m.Keys) > 0 && (m.Traits.Replaces || m.Traits.MayReplace)
}

// Superseded adds an instance that a state keeps only until it can be deleted. It claims nothing
// if its replacement has the same cloud name.
func (b *Builder) Superseded(in *Instance) {
	if s := b.locate(in); s != nil {
		b.secondary = append(b.secondary, s.state())
	}
}

// Unmanaged adds an instance that the file only reads. It owns nothing, but may reveal a project's number.
func (b *Builder) Unmanaged(in *Instance) { b.learnProject(in) }

// Document returns what was gathered. The Builder must not be used afterwards.
func (b *Builder) Document() *iac.Document {
	if len(b.secondary)+len(b.inlineOutcomes) > 0 {
		live := make(map[string]bool, len(b.doc.Resources))
		for _, d := range b.doc.Resources {
			live[identity(d.Name, d.UID, d.Object)] = true
		}
		b.doc.Resources = append(b.doc.Resources, slices.DeleteFunc(b.secondary, func(d ownership.Declaration) bool {
			return live[identity(d.Name, d.UID, d.Object)]
		})...)
		b.doc.Outcomes = append(b.doc.Outcomes, slices.DeleteFunc(b.inlineOutcomes, func(o iac.Outcome) bool {
			return o.Name != "" && live[identity(o.Name, o.UID, o.Object)]
		})...)
	}
	b.doc.Outcomes = joinPatches(b.doc.Outcomes)
	return &b.doc
}

// locate ties a state's instance to its cloud resource. If it cannot, it reports why and returns nil.
func (b *Builder) locate(in *Instance) *subject {
	b.learnProject(in)
	s := resolve(in, b.doc.Tool)
	b.noteUnwatched(in, s != nil)
	if s != nil && !s.located() && in.isRendered() {
		b.unmatched(s, "one of its objects has a %s that is sensitive or missing")
		return nil
	} else if s != nil && !s.located() {
		b.unmatched(s, "the state gives no %s for it; refresh the state with a current provider")
		return nil
	}
	return s
}

func (b *Builder) learnProject(in *Instance) {
	if alias, ok := in.alias(); ok && !b.projects[alias] {
		b.projects[alias] = true
		b.doc.Projects = append(b.doc.Projects, alias)
	}
}

// noteUnwatched reports the instance's maps that are not watched, and its type if that is why.
func (b *Builder) noteUnwatched(in *Instance, supported bool) {
	if in.isRendered() {
		b.noteUnwatchedObject(in, supported)
		return
	}
	paths := in.unwatchedMaps()
	for _, path := range paths {
		b.doc.Unwatched.Add(iac.UnwatchedMap{Type: in.Type, Map: path, Resources: 1})
	}
	if supported {
		return
	}
	hasMaps := len(paths) > 0 || in.Type == manifestType || in.hasLabels()
	if !hasMaps {
		return
	}
	if b.doc.Unsupported == nil {
		b.doc.Unsupported = map[string]int{}
	}
	b.doc.Unsupported[in.Type]++
}

// unmatched reports a subject that has no name. The reason has a %s for the missing attribute.
func (b *Builder) unmatched(s *subject, reason string) {
	b.doc.Unmatched = append(b.doc.Unmatched, iac.Unmatched{Address: s.Address, Reason: fmt.Sprintf(reason, s.missing)})
}
