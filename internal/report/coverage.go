package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/estate"
	"github.com/driftsentinel/drift-sentinel/internal/iac"
)

// coverage is how much of the estate the findings cover.
type coverage struct {
	Watched, Unmatched, Unclaimed int
	// Nameless resources are in a state under no known cloud name, so they are not in the list.
	Nameless    int
	Unsupported int
	Types       []bar // the unsupported ones
	// Unwatched maps are named by their type in code, and Unjudged ones by their asset type.
	Unwatched, Unjudged iac.Unwatched
	Stale               int
	Stacks              []estate.Stack // the stale ones first
}

func coverageOf(e *estate.Estate) coverage {
	kinds := map[estate.Coverage]int{}
	var unjudged iac.Unwatched
	for _, r := range e.Resources {
		kinds[r.Coverage]++
		for _, field := range engine.Unjudged(r.Keys) {
			unjudged.Add(iac.UnwatchedMap{Type: r.AssetType, Map: string(field), Resources: 1})
		}
	}
	c := coverage{Watched: kinds[estate.Watched], Unmatched: kinds[estate.Unmatched], Unclaimed: kinds[estate.Unclaimed], Unjudged: unjudged}

	types := map[string]int{}
	for _, s := range e.Stacks {
		c.Nameless += s.UnmatchedCount
		c.Unwatched.Add(s.Unwatched...)
		for name, n := range s.Unsupported {
			types[name] += n
			c.Unsupported += n
		}
		if s.Stale {
			c.Stacks = slices.Insert(c.Stacks, c.Stale, s)
			c.Stale++
		} else {
			c.Stacks = append(c.Stacks, s)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		c.Types = append(c.Types, bar{Label: name, Count: types[name]})
	}
	slices.SortStableFunc(scaled(c.Types), func(a, b bar) int { return cmp.Compare(b.Count, a.Count) })
	return c
}
