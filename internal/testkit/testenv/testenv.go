// Package testenv gives tests the real programs that they run against, all on loopback. A test
// whose program is not installed is skipped, except in CI. With -short, as in "make quick", every
// test that asks for a program is skipped.
package testenv

import (
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
)

// shared is what outlives a single test.
var shared struct {
	sync.Mutex
	inMain   bool
	cleanups []func()
}

// Main runs the tests and then stops what they started. A package that uses Firestore, PubSub or
// Build needs:
//
//	func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }
func Main(m *testing.M) int {
	shared.inMain = true
	defer func() {
		shared.Lock()
		defer shared.Unlock()
		for _, cleanup := range slices.Backward(shared.cleanups) {
			cleanup()
		}
	}()
	return m.Run()
}

func needMain(t testing.TB) {
	t.Helper()
	if !shared.inMain {
		t.Fatal("nothing would clean up: add func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }")
	}
}

func atExit(cleanup func()) {
	shared.Lock()
	defer shared.Unlock()
	shared.cleanups = append(shared.cleanups, cleanup)
}

// Skip skips the test for want of something; what says which thing, and how to get it. With CI=true
// the test fails instead, so that a broken installation cannot pass for a green build.
func Skip(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI may not skip a test: %s", what)
	}
	t.Skip(what)
}

// Slow leaves a test out of "make quick". "make test" runs it.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// CollectLess spends memory to save time, in tests that make much garbage and keep little.
func CollectLess() { debug.SetGCPercent(400) }

// CollectLessEnv does the same for Terraform and its providers, as an environment variable.
const CollectLessEnv = "GOGC=400"

// needProgram skips the test under -short, which runs nothing but Go.
func needProgram(t testing.TB, name string) {
	t.Helper()
	if testing.Short() {
		t.Skipf("-short does not use %s", name)
	}
}
