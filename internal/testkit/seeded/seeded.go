// Package seeded runs property tests.
package seeded

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Check tries the same cases on every run, unless -rapid.seed asks for others.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
