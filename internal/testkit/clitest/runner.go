// Package clitest plays recorded histories to the command line, in process. It knows the product
// only as a user does: by its arguments, its environment and its JSON.
package clitest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/cli"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
)

// Runner runs commands on a new SQLite store.
type Runner struct {
	// Env is all the environment that a command sees.
	Env map[string]string

	t   testing.TB
	dir string
}

// Notice is the part of a printed notice that a history is judged by.
type Notice struct {
	Type, Resource string
	Findings       []Finding
}

// Finding is the part of a printed finding that a history is judged by.
type Finding struct {
	Resource, Field, Key   string
	Kind, Severity, Status string
	NextApply              string `json:"next_apply"`
	// Expected and Actual are nil for an absent key.
	Expected, Actual *string
	Code             engine.CodePlace
}

// IsAlarm reports whether the finding calls someone to act on drift.
func (f Finding) IsAlarm() bool { return f.Severity == "drift" && f.Status == "open" }

// NewRunner returns a Runner on the default settings.
func NewRunner(t testing.TB) *Runner {
	dir := t.TempDir()
	return &Runner{t: t, dir: dir, Env: map[string]string{"DRIFT_STORE": "sqlite:" + filepath.Join(dir, "drift.db")}}
}

// Run runs a command that must succeed, and returns its output.
func (r *Runner) Run(args ...string) []byte {
	r.t.Helper()
	return r.run(args, 0)
}

// Try runs a command that may fail.
func (r *Runner) Try(args ...string) (status int, stdout []byte, stderr string) {
	var out, complaint bytes.Buffer
	status = cli.Run(r.t.Context(), args, cli.Process{
		Stdin: strings.NewReader(""), Stdout: &out, Stderr: &complaint,
		Getenv: func(name string) string { return r.Env[name] },
	})
	return status, out.Bytes(), complaint.String()
}

func (r *Runner) run(args []string, allowed ...int) []byte {
	r.t.Helper()
	status, stdout, stderr := r.Try(args...)
	if !slices.Contains(allowed, status) {
		r.t.Fatalf("%q exited with %d: %s", args, status, stderr)
	}
	return stdout
}

// File writes a file for a command to read, and returns its path.
func (r *Runner) File(name string, content []byte) string {
	r.t.Helper()
	path := filepath.Join(r.dir, name)
	must(r.t, os.WriteFile(path, content, 0o600))
	return path
}

// Replay delivers messages with the given flags of "replay", and returns the notices that they cause.
func (r *Runner) Replay(messages []json.RawMessage, flags ...string) (notices []Notice) {
	r.t.Helper()
	if len(messages) == 0 {
		return nil
	}
	var lines bytes.Buffer
	for _, message := range messages {
		must(r.t, json.NewEncoder(&lines).Encode(message))
	}
	args := append([]string{"replay", "--format", "json", r.File("messages.jsonl", lines.Bytes())}, flags...)
	for line := range bytes.Lines(r.Run(args...)) {
		var notice Notice
		must(r.t, json.Unmarshal(line, &notice))
		r.checkComplete(notice.Findings)
		notices = append(notices, notice)
	}
	return notices
}

// Findings returns what "status" lists.
func (r *Runner) Findings() []Finding {
	r.t.Helper()
	const fine, drifted = 0, 2
	var status struct{ Findings []Finding }
	must(r.t, json.Unmarshal(r.run([]string{"status", "--format", "json"}, fine, drifted), &status))
	r.checkComplete(status.Findings)
	return status.Findings
}

// checkComplete keeps a renamed field from passing for the absence of alarms.
func (r *Runner) checkComplete(findings []Finding) {
	r.t.Helper()
	for _, f := range findings {
		if slices.Contains([]string{f.Kind, f.Severity, f.Status}, "") {
			r.t.Fatalf("a finding lacks its kind, severity or status: %+v", f)
		}
	}
}

// JSON encodes a value.
func JSON(t testing.TB, value any) json.RawMessage {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	return data
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
