package declare

import (
	"cmp"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Change is what a plan does at one address. At least one of its instances is set.
type Change struct {
	// Action is Keep for a replacement, even one under another cloud name.
	Action ownership.Action
	// Stored is the instance in the state, Before is the same after the plan's refresh, and After is
	// the outcome. Each is nil where there is none; Stored may be nil where it equals Before.
	Stored, Before, After *Instance
	// Replaces is true when Before is destroyed or forgotten, and After is made anew.
	Replaces bool
	// Superseded is true for the deletion of an instance that an earlier apply replaced.
	Superseded bool
}

// Plan adds all of a plan's changes. fix returns the code that turns a delete and a create into a rename.
func (b *Builder) Plan(changes []Change, fix func(from, to *Instance) string) {
	b.doc.Plan = true
	b.doc.Resources, b.doc.Outcomes = slices.Grow(b.doc.Resources, len(changes)), slices.Grow(b.doc.Outcomes, len(changes))
	all := make([]Change, 0, len(changes))
	for _, c := range changes {
		all = append(all, c.ofEachObject(b.doc.Tool)...)
	}
	for _, c := range b.joinRenames(all, fix) {
		b.change(c)
	}
}

func (b *Builder) change(c Change) {
	subjectOf := func(in *Instance) *subject { return resolve(in, b.doc.Tool) }
	before, after := subjectOf(c.Before), subjectOf(c.After)
	stored := cmp.Or(subjectOf(c.Stored), before)
	old := cmp.Or(before, stored)

	latest := cmp.Or(c.After, c.Before, c.Stored)
	b.learnProject(cmp.Or(c.Before, latest))
	supported := old != nil || after != nil
	b.noteUnwatched(latest, supported)
	if !supported {
		return
	}
	if !c.Superseded {
		b.planInline(c.Action, stored, before, after)
	}

	// A recreated resource is the old one only if it has the same name. If its name is not known yet,
	// one that the refresh found deleted counts as the same, so that its deletion is still reported.
	createsNamed := c.Action == ownership.Create && after.located()
	recreated := c.Replaces || createsNamed
	differs := old.located() && !old.becomes(after)
	if recreated && differs {
		b.add(c, outcome(old, ownership.Delete, stored, nil, nil))
		c.Action = ownership.Create
		stored, before, old = nil, nil, nil
	}
	named := after
	if old.located() {
		named = old
	}
	if named == nil {
		return
	}
	d := outcome(named, c.Action, stored, before, after)
	switch {
	case named.located():
		b.add(c, d)
	case after.missing == "project":
		b.unmatched(after, "the plan gives no %s for it; set one on the resource or the provider, or use the state after the apply")
	default:
		b.unmatched(after, "its %s is known only after apply; use the state after the apply")
	}
	if after != nil {
		b.doc.Outcomes = append(b.doc.Outcomes, foresee(d, c, stored, before, after))
		b.foreseeInline(c, stored, before, after)
	} else if c.Action == ownership.Delete {
		if o, isPatch := foreseeRemovedPatch(d, named); isPatch {
			b.doc.Outcomes = append(b.doc.Outcomes, o)
		}
	}
}

func (b *Builder) add(c Change, d ownership.Declaration) {
	if c.Superseded {
		b.secondary = append(b.secondary, d)
	} else {
		b.doc.Resources = append(b.doc.Resources, d)
	}
}

// outcome declares what becomes of the named resource. stored, before and after may each be nil.
func outcome(named *subject, action ownership.Action, stored, before, after *subject) ownership.Declaration {
	d := named.declaration(action)
	d.Stored = stored.stored()
	if after == nil {
		return d
	}
	d.Address, d.Block, d.Project = after.Address, after.Block, after.attribute("project")
	mayHaveDefaultProject := after.Config != nil && after.object == nil
	if d.Project == "" && mayHaveDefaultProject {
		d.Project, _ = after.Config.Default("project")
	}
	for _, src := range after.sources {
		m := src.planned(after.Config)
		if was, ok := before.source(src.field); ok {
			m.Seen, m.Sensitive = was.seen(), union(m.Sensitive, was.sensitive())
		}
		for i := range d.Stored {
			if s := &d.Stored[i]; s.Field == m.Field {
				m.Sensitive = union(m.Sensitive, s.Sensitive)
				s.Sensitive = m.Sensitive
			}
		}
		d.Maps = append(d.Maps, m)
	}
	return d
}

func (s *subject) source(field label.Field) (source, bool) {
	if s != nil {
		for _, src := range s.sources {
			if src.field == field {
				return src, true
			}
		}
	}
	return source{}, false
}
