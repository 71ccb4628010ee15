package label

import (
	"slices"
	"strings"
)

// Pattern matches a whole string. "*" stands for any run of characters, "/" included, and nothing
// else is special, since keys and addresses are full of dots, slashes and brackets.
type Pattern string

// Match reports whether s matches the pattern.
func (p Pattern) Match(s string) bool {
	differAtOnce := p != "" && s != "" && p[0] != '*' && p[0] != s[0]
	if differAtOnce {
		return false // as most do, and this is much the quickest way to tell
	}
	literal, rest, wild := strings.Cut(string(p), "*")
	if !wild {
		return s == literal
	}
	s, ok := strings.CutPrefix(s, literal)
	for ok {
		literal, rest, wild = strings.Cut(rest, "*")
		if !wild {
			return strings.HasSuffix(s, literal)
		}
		_, s, ok = strings.Cut(s, literal)
	}
	return false
}

// Patterns matches what any of its members matches.
type Patterns []Pattern

// Match reports whether any pattern matches s.
func (ps Patterns) Match(s string) bool {
	return slices.ContainsFunc(ps, func(p Pattern) bool { return p.Match(s) })
}
