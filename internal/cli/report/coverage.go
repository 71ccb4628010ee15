package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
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

func (c *coverage) addResource(r estate.Resource) {
	switch r.Coverage {
	case estate.Watched:
		c.Watched++
	case estate.Unmatched:
		c.Unmatched++
	case estate.Unclaimed:
		c.Unclaimed++
	}
	for _, field := range engine.Unjudged(r.Keys) {
		c.Unjudged.Add(iac.UnwatchedMap{Type: r.AssetType, Map: string(field), Resources: 1})
	}
}

func (c *coverage) addStacks(stacks []estate.Stack) {
	types := map[string]int{}
	for _, s := range stacks {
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
}
