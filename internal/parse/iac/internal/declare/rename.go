package declare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
)

// joinRenames reports each delete and create of one cloud resource, and joins the two into the
// replacement that they amount to, so that the resource keeps its claim.
func (b *Builder) joinRenames(changes []Change, fix func(from, to *Instance) string) []Change {
	deletes := map[string][]int{}
	for i, c := range changes {
		deletesCurrent := c.Action == ownership.Delete && !c.Superseded
		if deletesCurrent && c.Before != nil {
			for _, key := range b.renameKeys(c.Before) {
				deletes[key] = append(deletes[key], i)
			}
		}
	}
	if len(deletes) == 0 {
		return changes
	}
	joined := map[int]bool{}
	for i, c := range changes {
		if c.Action != ownership.Create || c.After == nil {
			continue
		}
		var candidates []int
		for _, key := range b.renameKeys(c.After) {
			candidates = append(candidates, deletes[key]...)
		}
		at := slices.IndexFunc(candidates, func(j int) bool { return !joined[j] && b.same(changes[j].Before, c.After) })
		if at < 0 {
			continue
		}
		gone := changes[candidates[at]]
		joined[candidates[at]] = true
		changes[i] = Change{Action: ownership.Keep, Stored: gone.Stored, Before: gone.Before, After: c.After, Replaces: true}
		// Each object of a renamed release gives the same one.
		if rename := (iac.Rename{From: gone.Before.Address, To: c.After.Address, Fix: fix(gone.Before, c.After)}); !slices.Contains(b.doc.Renames, rename) {
			b.doc.Renames = append(b.doc.Renames, rename)
		}
	}
	kept := changes[:0]
	for i, c := range changes {
		if !joined[i] {
			kept = append(kept, c)
		}
	}
	return kept
}

// renameKeys returns keys of which two instances of one cloud resource share at least one.
func (b *Builder) renameKeys(in *Instance) []string {
	if s := resolve(in, b.doc.Tool); s != nil {
		// Deleting a patch deletes no object, and several may share one.
		if !s.located() || slices.ContainsFunc(s.sources, func(src source) bool { return src.traits.Partial }) {
			return nil
		}
		return []string{s.identity(), cmp.Or(s.plannedIdentity(), s.identity())}
	}
	// Pulumi's tokens changed case between releases.
	kind := strings.ToLower(in.Type) + " "
	if name := in.attribute("metadata", "name"); name != "" && isKubernetes(in.Type) {
		return []string{kind + in.Provider + " " + cmp.Or(in.attribute("metadata", "namespace"), "default") + "/" + name}
	}
	for _, attribute := range catalog.NamingAttributes {
		if name := in.attribute(attribute); name != "" {
			return []string{kind + name}
		}
	}
	return nil
}

// same reports whether two instances that share a key are one cloud resource. Without a catalog
// row, it takes every identifying attribute that the plan gives to agree, and none to be pending.
func (b *Builder) same(old, planned *Instance) bool {
	if s := resolve(old, b.doc.Tool); s != nil {
		return s.becomes(resolve(planned, b.doc.Tool))
	}
	for _, attribute := range slices.Concat(catalog.NamingAttributes, catalog.ScopingAttributes) {
		was, will := old.attribute(attribute), planned.attribute(attribute)
		if was == "" {
			continue
		}
		if will == "" && planned.Config != nil {
			value, unset := planned.Config.Default(attribute)
			if !unset {
				return false
			}
			will = value
		}
		if will != "" && catalog.ShortName(was) != catalog.ShortName(will) {
			return false
		}
	}
	return true
}
