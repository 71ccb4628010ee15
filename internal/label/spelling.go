package label

import (
	"slices"
	"strings"
	"unicode"
)

// leastWithTypo is the length from which one wrong letter more likely makes a typo than another word.
const leastWithTypo = 7

// AreNearSpellings reports whether two keys, or two values, are probably one thing spelt differently: they differ
// in case and separators, or in one letter of a long word. Their digits must be the same.
func AreNearSpellings(a, b string) bool {
	x, y := []rune(BareSpelling(a)), []rune(BareSpelling(b))
	if a == b || len(x) == 0 || len(y) == 0 {
		return false
	}
	return slices.Equal(x, y) || min(len(x), len(y)) >= leastWithTypo && differByTypo(x, y)
}

// BareSpelling returns a text in lower case, with only its letters and digits. A separator between digits stays.
func BareSpelling(text string) string {
	var bare []rune
	wasSeparated := false
	for _, r := range strings.ToLower(text) {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			wasSeparated = true
			continue
		}
		followsDigit := len(bare) > 0 && unicode.IsDigit(bare[len(bare)-1])
		if wasSeparated && followsDigit && unicode.IsDigit(r) {
			bare = append(bare, '-')
		}
		bare, wasSeparated = append(bare, r), false
	}
	return string(bare)
}

// differByTypo reports whether a letter is added or left out, or two are swapped, or one within the word is changed.
func differByTypo(x, y []rune) bool {
	hasSameStart, hasSameEnd := x[0] == y[0], x[len(x)-1] == y[len(y)-1]
	for len(x) > 0 && len(y) > 0 && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	if !hasSameStart || slices.ContainsFunc(slices.Concat(x, y), func(r rune) bool { return !unicode.IsLetter(r) }) {
		return false
	}
	isSwap := len(x) == 2 && len(y) == 2 && x[0] == y[1] && x[1] == y[0]
	isChange := len(x) == 1 && len(y) == 1 && hasSameEnd // "cluster-a" and "cluster-b" are two things
	return isSwap || isChange || len(x)+len(y) == 1
}

// AreOneWord reports whether two spellings are near, and have the same letters. Any other near spelling
// may be another word, as "contract" is beside "contact".
func AreOneWord(a, b string) bool {
	return AreNearSpellings(a, b) && haveSameLetters(a, b)
}

func haveSameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]rune(BareSpelling(a)))), slices.Sorted(slices.Values([]rune(BareSpelling(b)))))
}
