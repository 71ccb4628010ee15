//go:build shared

package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/cli"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/check"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// shared holds recorded plans and other projects' samples, which cannot be kept in this repository.
// .ci/run sets this file's build tag when the folder is there.
const shared = "../../../shared"

// eachShared runs a subtest for each match under shared. It fails if there is none.
func eachShared(t *testing.T, pattern string, test func(t *testing.T, path string)) {
	t.Helper()
	if _, err := os.Stat(shared); err != nil {
		t.Fatalf("the build tag \"shared\" needs that folder: %v", err)
	}
	paths, err := filepath.Glob(filepath.Join(shared, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			test(t, path)
		})
	}
}

type outcome struct {
	status         int
	stdout, stderr string
}

// newStore returns what runs commands on one new store.
func newStore(t *testing.T) func(args ...string) outcome {
	env := map[string]string{"DRIFT_STORE": "sqlite:" + filepath.Join(t.TempDir(), "drift.db")}
	return func(args ...string) outcome {
		var stdout, stderr strings.Builder
		status := cli.Run(t.Context(), args, cli.Process{Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string { return env[name] }})
		return outcome{status, stdout.String(), stderr.String()}
	}
}

func decode[T any](t *testing.T, o outcome) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &v); err != nil || o.status == 1 {
		t.Fatalf("%+v: %v", o, err)
	}
	return v
}

// recording is a history of states and events, and what the real plan then did.
type recording struct {
	Timeline  []string
	NextApply []struct{ Resource, Field, Key, Action string } `json:"next_apply"`
}

func TestCodeGivesThePlansAnswerWithoutThePlan(t *testing.T) {
	eachShared(t, "oracle/cases/*-ignore-*", func(t *testing.T, dir string) {
		var r recording
		text, err := os.ReadFile(filepath.Join(dir, "case.json"))
		if err == nil {
			err = json.Unmarshal(text, &r)
		}
		if err != nil {
			t.Fatal(err)
		}
		run := newStore(t)
		for _, name := range r.Timeline {
			command := []string{"sync", "--stack", "demo", "--code", dir}
			if filepath.Ext(name) == ".jsonl" {
				command = []string{"replay"}
			}
			if o := run(append(command, filepath.Join(dir, name))...); o.status != 0 {
				t.Fatalf("%s: %+v", name, o)
			}
		}

		var want, got []string
		for _, row := range r.NextApply {
			want = append(want, fmt.Sprintln(row.Resource, row.Field, row.Key, row.Action))
		}
		for _, f := range decode[query.Status](t, run("status", "--format", "json")).Findings {
			if f.Severity == engine.Drift || f.NextApply != engine.WillLeave {
				got = append(got, fmt.Sprintln(f.Resource, f.Field, f.Key, f.NextApply))
			}
		}
		slices.Sort(want)
		slices.Sort(got)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-plan +findings):\n%s", diff)
		}
	})
}

// causes lists the samples of which nothing can be watched or judged, and the cause that each must report.
var causes = map[string]string{
	"41-tofu-encrypted.tfstate":           "encrypted by OpenTofu",
	"30-k8s-create.plan.json":             "does not say which cluster",
	"driftctl-dns-zone.tfstate":           "gives no managed_zone_id",
	"full_container_cluster.plan.json":    "gives no project",
	"full_spanner_instance.plan.json":     "gives no project",
	"tgc-instance-iam.plan.json":          "known only after apply",
	"legacy-2018-type-names.jsonl":        "no longer names types this way",
	"bucket-create-envelope-only.json":    "without resource data",
	"bucket-update-envelope-only.json":    "without resource data",
	"firewall-create-1.json":              "unsupported asset type compute.googleapis.com/Firewall",
	"firewall-create-2.json":              "unsupported asset type compute.googleapis.com/Firewall",
	"subnetwork-2020-no-prior-state.json": "unsupported asset type compute.googleapis.com/Subnetwork",
}

func TestEverySampleIsReadOrRefusedWithItsCause(t *testing.T) {
	stateOrPlan := func(t *testing.T, path string) {
		o := newStore(t)("sync", "--stack", "sample", "--format", "json", path)
		if cause, ok := causes[filepath.Base(path)]; ok {
			if !strings.Contains(o.stderr, cause) {
				t.Errorf("got %+v, want the cause %q", o, cause)
			}
		} else if result := decode[struct{ Synced []stacksync.Report }](t, o); result.Synced[0].Watched == 0 {
			t.Errorf("nothing is watched: %+v", o)
		}
	}
	assets := func(t *testing.T, path string) {
		o := newStore(t)("check", "--from", "../../testdata/billing/billing.tfstate", "--assets", path)
		cause, warns := causes[filepath.Base(path)]
		if o.status != 0 || !strings.Contains(o.stderr, cause) || strings.Contains(o.stderr, path) != warns {
			t.Errorf("got %+v, want it read, with the warning %q", o, cause)
		}
	}
	eachShared(t, "samples/iac/*/*", func(t *testing.T, path string) {
		if strings.HasSuffix(path, ".cai.json") {
			assets(t, path)
		} else {
			stateOrPlan(t, path)
		}
	})
	eachShared(t, "samples/assets/export/*", assets)
	eachShared(t, "samples/assets/feed/*", assets)
}

func TestEachPlanMeetsItsAsset(t *testing.T) {
	eachShared(t, "samples/iac/pairs/*.plan.json", func(t *testing.T, plan string) {
		asset := strings.TrimSuffix(plan, ".plan.json") + ".cai.json"
		got := decode[check.Result](t, newStore(t)("check", "--from", plan, "--assets", asset, "--all", "--format", "json"))
		checked, unmatched := 1, 0
		if _, nameless := causes[filepath.Base(plan)]; nameless {
			checked, unmatched = 0, 1
		}
		if len(got.Findings) > 0 || got.Checked != checked || len(got.Unmatched) != unmatched {
			t.Errorf("got %+v, want no findings, %d checked and %d unmatched", got, checked, unmatched)
		}
	})
}

func TestRecordedPlansAreHeldToRequiredLabels(t *testing.T) {
	for _, tc := range []struct {
		plan, key string
		status    int
	}{{"7-released", "env", 2}, {"7-released", "team", 0}, {"7-unknown-map-update", "env", 0}} {
		eachShared(t, "oracle/cases/"+tc.plan, func(t *testing.T, dir string) {
			file := filepath.Join(t.TempDir(), "policy.yaml")
			text := "require: [{match: {asset_type: storage.googleapis.com/Bucket}, labels: {" + tc.key + ": {}}}]"
			if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			o := newStore(t)("check", "--from", filepath.Join(dir, "plan.json"), "--config", file)
			if o.status != tc.status || !strings.Contains(o.stdout, "Checked") || strings.Contains(o.stdout, "Checked 0") {
				t.Errorf("requiring %s: %+v, want status %d", tc.key, o, tc.status)
			}
		})
	}
}
