// Package plural counts things in words.
package plural

import "strconv"

// Of returns a number with its noun, such as "1 finding" or "2 findings".
func Of(n int, noun string) string { return strconv.Itoa(n) + " " + Noun(n, noun) }

// Noun returns the form of a noun that follows a number.
func Noun(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}
