//go:build unix

package apply_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/cli/apply"
)

// standIn returns a command line whose program is a shell script.
func standIn(t *testing.T, line, script string) *apply.Command {
	t.Helper()
	args := strings.Fields(line)
	args[0] = filepath.Join(t.TempDir(), args[0])
	if err := os.WriteFile(args[0], []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	return apply.Parse(args, noEnv)
}

func TestRunGivesTheStatusThatAShellWould(t *testing.T) {
	for _, test := range []struct {
		name    string
		command *apply.Command
		status  int
		fails   bool
	}{
		{"success", standIn(t, "terraform apply", "true"), 0, false},
		{"failure", standIn(t, "terraform apply", "exit 3"), 3, false},
		{"killed", standIn(t, "terraform apply", "kill -s KILL $$"), 137, false},
		{"not found", apply.Parse([]string{filepath.Join(t.TempDir(), "terraform")}, noEnv), 127, true},
		{"not a program", apply.Parse([]string{t.TempDir()}, noEnv), 126, true},
	} {
		if status, err := test.command.Run(nil, io.Discard, io.Discard); status != test.status || (err != nil) != test.fails {
			t.Errorf("%s: got status %d and error %v, want %d", test.name, status, err, test.status)
		}
	}
}

func TestStateIsAskedOfTheStackThatWasApplied(t *testing.T) {
	const export = "stack export --show-secrets --non-interactive"
	for line, want := range map[string]string{
		"terraform -chdir=infra apply -var a=b": "-chdir=infra state pull",
		"pulumi up":                             export,
		"pulumi up --stack=prod -C infra":       export + " --stack prod --cwd infra",
		"pulumi up -s=prod":                     export + " --stack prod",
		"pulumi up -sprod":                      export + " --stack prod",
		"pulumi up -ys prod":                    export + " --stack prod",
		"pulumi up -m -sneaky":                  export,
		"pulumi up -mfixes":                     export,
	} {
		_, err := standIn(t, line, `echo "asked for: $*." >&2; exit 1`).State(t.Context())
		if err == nil || !strings.Contains(err.Error(), "asked for: "+want+".") {
			t.Errorf("%s: got %v, want a failure of %q", line, err, want)
		}
	}
}

func TestNoOutputIsNotAnEmptyState(t *testing.T) {
	if doc, err := standIn(t, "terraform apply", "true").State(t.Context()); err == nil {
		t.Errorf("got %+v, want an error", doc)
	}
}

func TestASavedPlanThatCannotBeShownIsNotIntent(t *testing.T) {
	if isFullApply(t, standIn(t, "terraform apply stale.tfplan", "exit 1")) {
		t.Error("isFullApply = true")
	}
}
