package testenv_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	skipped, failed bool
}

func (r *recorder) Skip(...any)           { r.skipped = true }
func (r *recorder) Fatalf(string, ...any) { r.failed = true }

func TestAMissingToolFailsOnlyInCI(t *testing.T) {
	if testing.Short() {
		t.Skip("-short looks for no tool")
	}
	for ci, fails := range map[string]bool{"": false, "true": true} {
		t.Setenv("CI", ci)
		r := &recorder{TB: t}
		testenv.Tool(r, "no-such-program")
		if r.failed != fails || !fails && !r.skipped {
			t.Errorf("with CI=%q the test failed: %t, and was skipped: %t", ci, r.failed, r.skipped)
		}
	}
}

func TestBuildCompilesOnceFromAnyDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	program := testenv.Build(t, "./internal/testkit/testenv/testdata/hello")
	if _, err := exec.LookPath(program); err != nil {
		t.Error(err)
	}
	if again := testenv.Build(t, "./internal/testkit/testenv/testdata/hello"); again != program {
		t.Errorf("built %s and then %s", program, again)
	}
}
