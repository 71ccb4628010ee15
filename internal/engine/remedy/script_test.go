package remedy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/remedy"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func wrong(field label.Field, key string, expected label.Slot) engine.Finding {
	return engine.Finding{Verdict: engine.Verdict{
		Ref: label.Ref{Field: field, Key: key}, Kind: engine.Changed, Expected: expected, NextApply: engine.WillSet, Stack: "app", Address: "a.b",
	}}
}

func missing(key string, allowed ...string) engine.Finding {
	return engine.Finding{Verdict: engine.Verdict{
		Ref: label.Ref{Field: label.FieldLabels, Key: key}, Kind: engine.MissingLabel, Required: &engine.Required{Values: allowed, FixIn: engine.InCloud},
	}}
}

func scriptOf(t *testing.T, targets []remedy.Target) string {
	t.Helper()
	var lines []remedy.Line
	for _, target := range targets {
		lines = append(lines, remedy.Lines(target)...)
	}
	var script strings.Builder
	slices.SortStableFunc(lines, func(a, b remedy.Line) int { return strings.Compare(a.Order, b.Order) })
	if err := remedy.WriteScript(&script, stream.Of(lines...)); err != nil {
		t.Fatal(err)
	}
	return script.String()
}

// run runs a script in which gcloud and kubectl only print their arguments, and returns what they print.
func run(t *testing.T, script string) []string {
	t.Helper()
	const standIns = `gcloud() { printf '[%s]' "$@"; echo; }; kubectl() { gcloud "$@"; }` + "\n"
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "sh"), "-c", standIns+script)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH="}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s\n%s", err, out, script)
	}
	if _, err := os.Stat(filepath.Join(cmd.Dir, "ran")); err == nil {
		t.Errorf("a label's text ran:\n%s", script)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestAScriptHasOneCallForEachResource(t *testing.T) {
	const (
		labels, annotations = label.FieldLabels, label.FieldAnnotations
		deployment          = "//container.googleapis.com/projects/shop/locations/us-east1/clusters/main/k8s/namespaces/web/apps/deployments/api"
		command             = "$(: >ran)'; : >ran #"
	)
	script := scriptOf(t, []remedy.Target{
		{Resource: bucket, Findings: []engine.Finding{wrong(labels, "env", holding("prod")), wrong(labels, "tmp", absent), missing("tier", "gold"), missing("team")}},
		{Resource: secret, Findings: []engine.Finding{wrong(annotations, "a", holding(command)), wrong(annotations, "b", absent)}},
		{Resource: deployment, AssetType: "apps.k8s.io/Deployment", Findings: []engine.Finding{wrong(labels, "app", holding("api")), wrong(annotations, "old", absent)}},
		{Resource: service, Findings: []engine.Finding{wrong(annotations, "x\n: >ran", holding("1"))}},
	})

	want := []string{
		`[patch][deployment.apps][api][--context=gke_shop_us-east1_main][--namespace=web][--type=merge][--patch][{"metadata":{"annotations":{"old":null},"labels":{"app":"api"}}}]`,
		"[secrets][update][projects/123/secrets/key][--update-annotations=a=" + command + "]",
		"[secrets][update][projects/123/secrets/key][--remove-annotations=b]",
		"[storage][buckets][update][gs://invoices][--update-labels=env=prod,tier=gold][--remove-labels=tmp]",
	}
	if diff := cmp.Diff(want, run(t, script)); diff != "" {
		t.Errorf("calls (-want +got):\n%s", diff)
	}
	for _, comment := range []string{"labels team missing; it needs any value\n", "# Stack app needs a plan, an apply", "terraform apply -target=a.b\n"} {
		if !strings.Contains(script, comment) {
			t.Errorf("no %q in:\n%s", comment, script)
		}
	}
}

func TestAScriptSetsAFoundValueOnlyWhereNoCodeHasASay(t *testing.T) {
	unclaimed, claimed := missing("cost-center"), missing("cost-center")
	unclaimed.Required.Found = &engine.NearLabel{Key: "costcenter", Value: "cc-1"}
	claimed.Required.Found, claimed.Required.FixIn = unclaimed.Required.Found, engine.InResource
	script := scriptOf(t, []remedy.Target{
		{Resource: bucket + "-in-code", Findings: []engine.Finding{claimed}},
		{Resource: bucket, Findings: []engine.Finding{unclaimed}},
	})
	if diff := cmp.Diff([]string{"[storage][buckets][update][gs://invoices][--update-labels=cost-center=cc-1]"}, run(t, script)); diff != "" {
		t.Errorf("calls (-want +got):\n%s", diff)
	}
	if want := `-in-code: labels cost-center missing; the resource has "cc-1" under costcenter`; !strings.Contains(script, want) {
		t.Errorf("no %q in:\n%s", want, script)
	}
}

func TestAScriptHasItsCallsFirstAndSaysEachCommentOnce(t *testing.T) {
	one, two := wrong(label.FieldLabels, "a", holding("1")), wrong(label.FieldLabels, "b", holding("2"))
	script := scriptOf(t, []remedy.Target{
		{Resource: bucket + "-1", Findings: []engine.Finding{missing("team"), missing("tier")}},
		{Resource: service, Findings: []engine.Finding{one, two}},
		{Resource: bucket + "-2", Findings: []engine.Finding{missing("team"), one}},
	})
	const want = `status=0
gcloud storage buckets update gs://invoices-2 --update-labels=a=1 || status=1

# These are in no stack, and need someone to choose a value or to use the console:
#   To fix it, choose a value that the policy allows, and set the label in the cloud.
#     ` + bucket + `-1: labels team missing; it needs any value
#     ` + bucket + `-1: labels tier missing; it needs any value
#     ` + bucket + `-2: labels team missing; it needs any value

# Stack app needs a plan, an apply or a change to its code:
#   An apply puts these back.
#     ` + service + `: labels a changed (a.b)
#     ` + service + `: labels b changed (a.b)
#       terraform apply -target=a.b

exit`
	if !strings.Contains(script, want) {
		t.Errorf("got:\n%s\nwant:\n%s", script, want)
	}
}
