package ownership

import (
	"cmp"
	"maps"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Blocks has the name of the block at each position of a list, such as "logs" at disk[1].labels. It is only for
// a list that an API may return in another order. A block that has no name has "".
type Blocks map[label.Field]string

// Reorder returns maps whose blocks are at other positions, with each moved to the position that its name has in b.
func (b Blocks) Reorder(given map[label.Field]label.Labels, from Blocks) map[label.Field]label.Labels {
	if len(b) == 0 || len(from) == 0 || len(given) == 0 {
		return given
	}
	moved := maps.Clone(given)
	for field := range from {
		delete(moved, field)
	}
	for field, to := range b.positionsOf(from) {
		if labels, isKnown := given[field]; isKnown {
			moved[to] = labels
		}
	}
	return moved
}

// positionsOf says where each block goes. Those whose names b lacks fill the positions that are left, in order.
func (b Blocks) positionsOf(from Blocks) map[label.Field]label.Field {
	named := map[string]label.Field{}
	for field, name := range b {
		named[name] = field
	}
	positions, isTaken := map[label.Field]label.Field{}, map[label.Field]bool{}
	var others []label.Field
	for i := range len(from) {
		field := from.list().At(i)
		if to, isNamed := named[from[field]]; isNamed && from[field] != "" && !isTaken[to] {
			positions[field], isTaken[to] = to, true
		} else {
			others = append(others, field)
		}
	}
	for i := 0; len(others) > 0; i++ {
		if to := from.list().At(i); !isTaken[to] {
			positions[others[0]], others = to, others[1:]
		}
	}
	return positions
}

// list returns the field without a position.
func (b Blocks) list() label.Field {
	for field := range b {
		return field.Unindexed()
	}
	return ""
}

// inOwnOrder returns an observation with its blocks at the ledger's positions.
func (r *Ledger) inOwnOrder(o Observation) Observation {
	if len(r.Blocks) == 0 || len(r.Claims) == 0 && len(o.Blocks) > 0 && r.Live.isDeleted() {
		r.Blocks = o.Blocks
	}
	o.Maps, o.Prior = r.Blocks.Reorder(o.Maps, o.Blocks), r.Blocks.Reorder(o.Prior, o.Blocks)
	return o
}

// takeOrderOf gives the blocks the positions that they have in a file, in all that the cloud has shown since the
// resource was last made. A plan gives those of its state, and only if nothing else claims the resource.
func (r *Ledger) takeOrderOf(f File) {
	declared := Blocks{}
	for _, d := range f.Declarations {
		present := d.Maps
		if len(d.Stored) > 0 {
			present = d.Stored
		}
		for _, m := range present {
			if m.Field != m.Field.Unindexed() {
				declared[m.Field] = m.BlockName
			}
		}
	}
	hasNames := slices.ContainsFunc(slices.Collect(maps.Values(declared)), func(name string) bool { return name != "" })
	if !hasNames || maps.Equal(declared, r.Blocks) || f.IsPlan() && len(r.Claims) > 0 {
		return
	}
	former := r.Blocks
	r.Blocks = maps.Clone(declared)
	for field, to := range declared.positionsOf(former) {
		r.Blocks[to] = cmp.Or(declared[to], former[field])
	}
	defer r.Fold()
	for _, e := range slices.Backward(r.Log) {
		switch o := e.Observed; {
		case o == nil:
		case o.Deleted:
			return
		default:
			o.Maps = declared.Reorder(o.Maps, former)
		}
	}
	if r.Base.Live != nil {
		live := *r.Base.Live
		live.Maps = declared.Reorder(live.Maps, former)
		r.Base.Live = &live
	}
}
