package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

func TestTheSuggestedPlanResolvesAnAdoptedValueWithRealTerraform(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cloud := terraformtest.NewCloud()
	defer cloud.Close()
	w, err := terraformtest.NewWorkdir(t.TempDir(), testenv.Tool(t, "terraform"), testenv.Plugins(t), cloud)
	must(err)
	shell, path := testenv.Tool(t, "sh"), filepath.Dir(w.Program)+string(os.PathListSeparator)+os.Getenv("PATH")
	sh := func(script string) string {
		t.Helper()
		var complaint strings.Builder
		cmd := exec.CommandContext(t.Context(), shell, "-ec", script)
		cmd.Dir, cmd.Stderr = w.Dir, &complaint
		cmd.Env = slices.Concat(w.Env, []string{"PATH=" + path, "DRIFT_STORE=sqlite:drift.db", "DRIFT_GRACE=0s"})
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s%s", script, err, out, &complaint)
		}
		return string(out)
	}
	apply := func(costCenter string) {
		t.Helper()
		must(w.Write("main.tf", fmt.Sprintf(`resource "google_storage_bucket" "logs" {
			name     = "logs"
			location = "US"
			labels   = { cost-center = %q }
		}`, costCenter)))
		sh("TF_WORKSPACE=prod terraform apply -auto-approve; drift-sentinel sync --stack billing terraform.tfstate.d/prod/terraform.tfstate")
	}
	must(w.Init(t.Context()))
	apply("cc-1000")

	must(cloud.SetLabel("logs", "cost-center", "cc-2000"))
	must(w.Write("edit.json", fmt.Sprintf(`{"asset": {"name": "//storage.googleapis.com/logs", "assetType": "storage.googleapis.com/Bucket", "updateTime": %q,
		"resource": {"data": {"labels": {"cost-center": "cc-2000", "goog-terraform-provisioned": "true"}}}}}`, time.Now().UTC().Format(time.RFC3339Nano))))
	sh("drift-sentinel replay edit.json")
	apply("cc-2000")

	var status query.Status
	must(json.Unmarshal([]byte(sh("drift-sentinel status --format json || test $? = 2")), &status))
	if len(status.Findings) != 1 || status.Findings[0].Fix.Direct() != "" {
		t.Fatalf("want one finding with no direct fix, got %+v", status.Findings)
	}
	sh(status.Findings[0].Fix.Plan)
	if got := sh("drift-sentinel status --all"); got != "No drift.\n" {
		t.Errorf("after the plan:\n%s", got)
	}
}
