//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/clitest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// applied is a root module that real Terraform has applied, and a sentinel that has heard of it.
type applied struct {
	*testing.T
	cloud *terraformtest.Cloud
	work  *terraformtest.Workdir
	cli   *clitest.Runner

	mu      sync.Mutex
	unheard []json.RawMessage
}

func applyCode(t *testing.T, files map[string]string, flags ...string) *applied {
	t.Helper()
	a := &applied{T: t, cloud: terraformtest.NewCloud(), cli: clitest.NewRunner(t)}
	t.Cleanup(a.cloud.Close)
	a.cloud.OnChange(func(c terraformtest.Change) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.unheard = append(a.unheard, c.Message())
	})
	var err error
	a.work, err = terraformtest.NewWorkdir(t.TempDir(), testenv.Tool(t, "terraform"), testenv.Plugins(t), a.cloud)
	a.must(err)
	for name, text := range files {
		a.must(os.MkdirAll(filepath.Dir(a.path(name)), 0o700))
		a.must(a.work.Write(name, strings.ReplaceAll(text, " #<", "")))
	}
	a.must(a.work.Init(t.Context()))
	a.terraform(append([]string{"apply", "-auto-approve", "-parallelism=50"}, flags...)...)
	return a
}

func (a *applied) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a *applied) path(name string) string { return filepath.Join(a.work.Dir, name) }

func (a *applied) terraform(args ...string) []byte {
	a.Helper()
	out, err := a.work.Run(a.Context(), args...)
	a.must(err)
	return out
}

func (a *applied) hear() {
	a.cli.Replay(a.unheard)
	a.unheard = nil
}

func (a *applied) text(files map[string]string) (all string) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		text, err := os.ReadFile(a.path(name))
		a.must(err)
		all += string(text)
	}
	return all
}

// expectNothingPlanned fails if the real plan would change a label in the cloud, or make or destroy anything.
func (a *applied) expectNothingPlanned(flags ...string) {
	a.Helper()
	a.terraform(append([]string{"plan", "-out=plan", "-parallelism=50"}, flags...)...)
	type side struct {
		Labels map[string]string `json:"effective_labels"`
	}
	var plan struct {
		Changes []struct {
			Address string
			Change  struct {
				Actions       []string
				Before, After side
			}
		} `json:"resource_changes"`
	}
	a.must(json.Unmarshal(a.terraform("show", "-json", "plan"), &plan))
	for _, c := range plan.Changes {
		if slices.Contains(c.Change.Actions, "create") || slices.Contains(c.Change.Actions, "delete") || !maps.Equal(c.Change.Before.Labels, c.Change.After.Labels) {
			a.Errorf("the real plan would %v %s, from %v to %v", c.Change.Actions, c.Address, c.Change.Before.Labels, c.Change.After.Labels)
		}
	}
}

func (l layout) markedLine() (place string) {
	for name, text := range l.files {
		if before, _, isMarked := strings.Cut(text, " #<"); isMarked {
			place = fmt.Sprint(name, ":", 1+strings.Count(before, "\n"))
		}
	}
	return place
}

func TestAdoptLeavesTheRealPlanNothingToChange(t *testing.T) {
	for name, l := range layouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var flags, codeFlags []string
			if l.varFile != "" {
				flags, codeFlags = []string{"-var-file=" + l.varFile}, []string{"--var-file", l.varFile}
			} else if l.applyFlag != "" {
				flags = []string{l.applyFlag}
			}
			a := applyCode(t, l.files, flags...)
			codeFlags = append(codeFlags, "--stack", "s", "--code", a.work.Dir)
			a.cli.Run(append([]string{"sync", a.path("terraform.tfstate")}, codeFlags...)...)
			a.hear()
			a.cli.Run(append([]string{"sync", "--applied"}, codeFlags...)...)
			a.editByHand(l.edits)
			for _, f := range a.cli.Findings() {
				if want := l.markedLine(); want != "" && fmt.Sprint(f.Code.File, ":", f.Code.Line) != want {
					t.Errorf("the finding is at %+v, and not at %s", f.Code, want)
				}
			}

			before := a.text(l.files)
			status, _, complaint := a.cli.Try(append([]string{"adopt", "--write"}, codeFlags...)...)
			after := a.text(l.files)
			if l.refusal != "" {
				if status != 1 || !strings.Contains(complaint, l.refusal) || after != before {
					t.Errorf("adopt exits with %d, says %q, and leaves:\n%s", status, complaint, after)
				}
				return
			}
			if status != 0 || !strings.Contains(after, l.want) {
				t.Fatalf("adopt exits with %d, says %q, and leaves no %q in:\n%s", status, complaint, l.want, after)
			}
			a.expectNothingPlanned(flags...)
			a.cli.Run(append([]string{"sync"}, codeFlags...)...)
			if left := a.cli.Findings(); len(left) > 0 {
				t.Errorf("after a sync, there are still %+v", left)
			}
		})
	}
}

func (a *applied) editByHand(edits map[string]map[string]string) {
	if edits == nil {
		edits = onA("env", "dev")
	}
	for bucket, labels := range edits {
		for key, value := range labels {
			if value == "-" {
				a.must(a.cloud.RemoveLabel(bucket, key))
			} else {
				a.must(a.cloud.SetLabel(bucket, key, value))
			}
		}
	}
	a.hear()
	if found := a.cli.Findings(); len(found) != len(edits) {
		a.Fatalf("%d findings, want %d", len(found), len(edits))
	}
}

func TestOneLineAdoptsARenamedCostCentre(t *testing.T) {
	t.Parallel()
	const buckets = 200
	a := applyCode(t, map[string]string{
		"main.tf":   fmt.Sprintf("resource \"google_storage_bucket\" \"b\" {\n  count    = %d\n  name     = \"b-${count.index}\"\n  location = \"US\"\n  labels   = local.labels\n}\n", buckets),
		"labels.tf": "locals {\n  labels = {\n    cost-center = \"cc-1000\"\n    team        = \"billing\"\n  }\n}\n",
	})
	a.cli.Run("sync", "--repo", a.work.Dir, a.path("terraform.tfstate"))
	a.hear()
	renames := map[string]map[string]string{}
	for i := range buckets {
		renames[fmt.Sprint("b-", i)] = map[string]string{"cost-center": "cc-2000"}
	}
	a.editByHand(renames)
	if place := a.cli.Findings()[0].Code; place.SharedBy != buckets {
		t.Errorf("a finding is at %+v", place)
	}

	patch := a.cli.Run("adopt", "--key", "cost-center", "--repo", a.work.Dir, "--write")
	changed := regexp.MustCompile(`(?m)^[-+] .*`).FindAllString(string(patch), -1)
	if want := []string{`-    cost-center = "cc-1000"`, `+    cost-center = "cc-2000"`}; !slices.Equal(changed, want) {
		t.Errorf("the patch is:\n%s", patch)
	}
	a.cli.Run("sync", "--repo", a.work.Dir)
	if left := a.cli.Findings(); len(left) > 0 {
		t.Errorf("%d findings are left", len(left))
	}
	if out := a.terraform("plan", "-parallelism=50"); !bytes.Contains(out, []byte("No changes.")) {
		t.Errorf("the real plan is not empty:\n%.2000s", out)
	}
}
