//go:build shared

package cli_test

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/usecase/check"
)

// TestReportedInputs holds each situation that users have reported to its right answer.
func TestReportedInputs(t *testing.T) {
	answers := map[string][]string{
		"boot-disk-in-place":      {"vm changed, set"},
		"built-in-objects":        {"control changed, set", "stray missing, none"},
		"label-replaces-resource": {"p changed, create"},
		"plan-errored":            {"refused"},
		"plan-inline-blocks":      {"control missing, none", "spare missing, none", "vm missing, none"},
		"plan-project-unknown":    {"control missing, none", "google_storage_bucket.reports unknown"},
		"plan-without-labels":     {"control missing, none", "orders missing, none", "spare missing, none", "web missing, none"},
		"preview-default-labels":  {"control invalid, none"},
		"template-disk-order":     {"control changed, set"},
	}
	for name, want := range answers {
		eachShared(t, "reported/"+name, func(t *testing.T, dir string) { expectAnswer(t, dir, want) })
	}
}

func expectAnswer(t *testing.T, dir string, want []string) {
	t.Helper()
	args := []string{"check", "--stack", "main", "--format", "json"}
	for file, flag := range map[string]string{"state.json": "--from", "plan.json": "--from", "preview.json": "--from", "assets.jsonl": "--assets", "policy.yaml": "--config"} {
		if _, err := os.Stat(filepath.Join(dir, file)); err == nil {
			args = append(args, flag, filepath.Join(dir, file))
		}
	}
	o, got := newStore(t)(args...), []string{"refused"}
	if o.status != 1 {
		got = describeResult(decode[check.Result](t, o))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s%s", diff, o.stderr)
	}
}

func describeResult(result check.Result) (lines []string) {
	for _, f := range result.Findings {
		lines = append(lines, fmt.Sprintf("%s %s, %s", path.Base(f.Resource), f.Kind, f.NextApply))
	}
	for _, u := range result.Unknown {
		lines = append(lines, u.Address+" unknown")
	}
	slices.Sort(lines)
	return lines
}
