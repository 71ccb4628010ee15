package docs_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/cli"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/census"
)

// oldEstate is made-up buckets behind a Cloud Asset server on loopback, with a store that watches them.
type oldEstate struct {
	*testing.T
	cloud   *gcptest.Server
	buckets map[string]map[string]string // their labels, by name
	dir     string
}

func (e oldEstate) put(name string, labels map[string]string, at time.Time) {
	e.buckets[name] = labels
	e.cloud.Put(gcptest.Asset{
		Name: "//storage.googleapis.com/" + name, Type: synthetic.AssetType, Ancestors: synthetic.Bucket{}.Ancestors(), Time: at, Labels: maps.Clone(labels),
	})
}

// sentinel runs a command that must end with that status, and returns its output.
func (e oldEstate) sentinel(status int, stdin string, args ...string) string {
	e.Helper()
	env := map[string]string{
		"DRIFT_STORE": "sqlite:" + filepath.Join(e.dir, "estate.db"), "DRIFT_GRACE": "0s",
		app.AssetEndpoint: e.cloud.Addr, app.ResourceManagerEndpoint: e.cloud.Addr,
	}
	var stdout, stderr strings.Builder
	p := cli.Process{Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string { return env[name] }}
	if got := cli.Run(e.Context(), args, p); got != status {
		e.Fatalf("%q ended with %d, want %d:\n%s", args, got, status, &stderr)
	}
	return stdout.String()
}

// runFix runs a script in a real shell, with a gcloud that relabels the made-up buckets. It returns the number of calls.
func (e oldEstate) runFix(script string) (calls int) {
	path := filepath.Join(e.dir, "fix.sh")
	must(e.T, os.WriteFile(path, []byte("gcloud() { echo \"$*\"; }\n"+script), 0o600))
	shell := exec.CommandContext(e.Context(), "sh", path)
	shell.Env = []string{"PATH=" + e.dir} // so that no other program can run
	printed, err := shell.Output()
	must(e.T, err)
	for call := range strings.Lines(string(printed)) {
		var name, pairs string
		if _, err := fmt.Sscanf(call, "storage buckets update gs://%s --update-labels=%s\n", &name, &pairs); err != nil || e.buckets[name] == nil {
			e.Fatalf("gcloud %s is no update of a bucket's labels: %v", call, err)
		}
		for pair := range strings.SplitSeq(pairs, ",") {
			key, value, _ := strings.Cut(pair, "=")
			e.buckets[name][key] = value
		}
		e.put(name, e.buckets[name], time.Now())
		calls++
	}
	return calls
}

func (e oldEstate) expect(what string, got, want any) {
	e.Helper()
	if got != want {
		e.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// This takes the steps of guides/require-labels.md.
func TestTwentyThousandResourcesGoFromACensusToARequirement(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const all, inCode, byServices, unlabelled, misspelt = 20_000, 2000, 500, 300, 8600
	cloud, err := gcptest.Start()
	must(t, err)
	t.Cleanup(cloud.Close)
	cloud.AddProject(synthetic.Project, synthetic.ProjectNumber)
	e := oldEstate{t, cloud, map[string]map[string]string{}, t.TempDir()}

	spellings := []string{"cost-center", "costcenter", "cost-center", "cost_center"}
	belongsTo := map[string]string{}
	for i := range all {
		name, labels := synthetic.Applied(i).Name(), map[string]string{}
		switch {
		case i < inCode:
			labels = synthetic.Applied(i).Labels()
			belongsTo[name] = labels["cost-center"]
		case i < inCode+byServices:
			name += "_cloudbuild"
		case i >= inCode+byServices+unlabelled:
			belongsTo[name] = fmt.Sprint("cc-", i%499)
			labels[spellings[i%len(spellings)]] = belongsTo[name]
		}
		e.put(name, labels, synthetic.Created)
	}
	var state strings.Builder
	must(t, synthetic.WriteState(&state, inCode, 1))
	e.sentinel(0, state.String(), "sync", "--stack", "shop", "-")
	e.sentinel(0, "", "scan", "--scope", synthetic.Scope)

	var counted census.Census
	must(t, json.Unmarshal([]byte(e.sentinel(0, "", "labels", "--format", "json")), &counted))
	e.expect("resources", counted.Resources, all)
	e.expect("the commonest key", fmt.Sprint(counted.Keys[0].Key, counted.Keys[0].Similar), "cost-center[cost_center costcenter]")

	warning := e.sentinel(0, "", "config", "init")
	e.sentinel(0, warning, "config", "apply", "-")
	warnings := e.sentinel(0, "", "status", "--kind", "missing", "--format", "csv")
	e.expect("warnings", strings.Count(warnings, ",missing,"), misspelt+unlabelled)

	e.expect("calls of gcloud", e.runFix(e.sentinel(0, "", "fix", "--kind", "missing", "--severity", "info")), misspelt)
	for name, labels := range e.buckets {
		e.expect("the cost centre of "+name, labels["cost-center"], belongsTo[name])
	}
	e.sentinel(0, "", "scan", "--scope", synthetic.Scope)

	enforced := strings.Replace(warning, "    severity: info\n", "", 1)
	listed := e.sentinel(0, enforced, "config", "apply", "--dry-run", "--list", "-")
	_, changes, _ := strings.Cut(listed, "Would change in kind or severity")
	e.expect("changes in the dry run", strings.Count(changes, "//storage.googleapis.com/"), unlabelled)
	e.sentinel(0, enforced, "config", "apply", "-")
	violations := e.sentinel(2, "", "status", "--severity", "violation", "--format", "csv")
	e.expect("violations", strings.Count(violations, ",missing,"), unlabelled)
}
