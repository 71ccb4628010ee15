package clitest

import (
	"os/exec"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// Commit commits all that a directory holds, at a time. It makes the directory a repository if it is none.
func Commit(t testing.TB, dir string, at time.Time) {
	t.Helper()
	git, date := testenv.Tool(t, "git"), at.Format(time.RFC3339)
	settings := []string{"-c", "user.name=dev", "-c", "user.email=dev@example.com", "-c", "maintenance.auto=false"}
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "--allow-empty", "-m", "Change labels"}} {
		cmd := exec.CommandContext(t.Context(), git, append(settings, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args[0], err, out)
		}
	}
}
