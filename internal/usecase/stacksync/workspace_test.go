package stacksync_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/hostedtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
)

func TestEachStacksApplySelectsItsWorkspace(t *testing.T) {
	r := rig.New(t)
	states, hcp := r.AddBucket(), hostedtest.NewHCP(t, r.Now)
	r.UseHosted(hcp)
	r.ApplyPolicy("stacks: {states/billing/prod: {alias: billing}}")
	r.Must(r.Ingest.Process(t.Context(), states.Write("billing/prod.tfstate", r.State(rig.Declared(), "shared"))))
	hcp.Start("network", hostedtest.Apply).Finish(strings.Replace(r.State(rig.Declared(), "shared"), `"lineage": "l"`, `"lineage": "other"`, 1))
	r.SyncURL("hcp://acme")
	r.Pass(time.Hour)
	r.Edit("shared", "team", "data")
	r.Wait(time.Hour, time.Hour)

	for stack, workspace := range map[label.Pattern]string{"billing": "prod", "acme/network": "network"} {
		findings, err := r.Query.Findings(t.Context(), policy.Matcher{Stack: label.Patterns{stack}})
		r.Must(err)
		want := "TF_WORKSPACE=" + workspace + " terraform apply -target=google_storage_bucket.shared"
		if len(findings) != 1 || findings[0].Fix.Apply != want {
			t.Errorf("stack %s has %+v, want one finding with %q", stack, findings, want)
		}
	}
}
