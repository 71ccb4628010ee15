//go:build unix

// Package e2e tests Drift Sentinel as its users meet it: the built programs, with real Terraform and
// Google's emulators. Everything stays on loopback.
package e2e

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	// Several tests mostly wait for a digest or a retry, so more can run than there are cores.
	if err := flag.Set("test.parallel", "5"); err != nil {
		panic(err)
	}
	os.Exit(testenv.Main(m))
}

// patience bounds a wait for what should take a moment. Only a failing test uses it up.
const patience = 3 * time.Minute

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	within(t, patience, what, holds)
}

func within(t *testing.T, limit time.Duration, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(limit)
	for pause := 10 * time.Millisecond; !holds(); pause = min(2*pause, time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect ends the test at a difference, since the rest of a story depends on its beginning.
func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// mentions checks that a text has each of the phrases, in this order.
func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest := text
	for _, phrase := range phrases {
		var found bool
		_, rest, found = strings.Cut(rest, phrase)
		if !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", phrase, text)
		}
	}
}
