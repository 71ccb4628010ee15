package policy

import (
	"maps"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Moves gives the present name of each stack that has moved, by its former name.
type Moves map[string]string

// With returns the moves after one more.
func (m Moves) With(from, to string) Moves {
	next := Moves{from: to}
	for former, present := range m {
		if present == from {
			present = to
		}
		if former != from && former != to {
			next[former] = present
		}
	}
	return next
}

// Inherited is a part of the policy that applies to a stack only through a former name.
type Inherited struct {
	Place    string // such as "routes[1]"
	From, To string
}

// Follow makes what the policy says of a stack's former name hold for its present one, and
// returns the parts that this has changed.
func (p *Policy) Follow(moves Moves) (inherited []Inherited) {
	for _, from := range slices.Sorted(maps.Keys(moves)) {
		to := moves[from]
		note := func(place string) { inherited = append(inherited, Inherited{place, from, to}) }
		entry, hasEntry := p.Stacks[from]
		if _, hasOwn := p.Stacks[to]; hasEntry && !hasOwn {
			delete(p.Stacks, from)
			p.Stacks[to] = entry
			note("stacks." + from)
		}
		for place, m := range p.matchers() {
			if m.Follow(p, from, to) {
				note(place)
			}
		}
	}
	return inherited
}

// Follow makes a matcher that selects a stack by its former name select it by its present one too.
// It reports whether that changed the matcher.
func (m *Matcher) Follow(p *Policy, from, to string) bool {
	selects := func(stack string) bool { return m.Stack.Match(stack) || m.Stack.Match(p.Alias(stack)) }
	if len(m.Stack) == 0 || !selects(from) || selects(to) {
		return false
	}
	m.Stack = append(slices.Clip(m.Stack), label.Pattern(to))
	return true
}
