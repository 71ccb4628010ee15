//go:build unix

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/usecase/check"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

var (
	pullRequests = flag.Uint64("pull-requests", 2, "how many random changes of code to check and apply")
	requiredKeys = []string{"a", "b", "c"}
)

// randomCode writes buckets whose labels may be right, wrong, empty, left out, ignored or known only after apply.
// A change of location replaces one.
func randomCode(r *rand.Rand, buckets int, revision string) map[string]string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	someLabels := func(values ...string) (text string) {
		for _, key := range requiredKeys {
			if value := pick(values...); value != "" {
				text += key + " = " + value + ", "
			}
		}
		return "{ " + text + "}"
	}
	code := "resource \"terraform_data\" \"late\" {\n input = { right = \"ok\", wrong = \"no\" }\n triggers_replace = \"" + revision + "\"\n}\n"
	for i := range buckets {
		values := []string{"", "", "", `"ok"`, `"ok"`, `"no"`, `""`}
		if r.IntN(5) == 0 {
			values = append(values, "terraform_data.late.output.right", "terraform_data.late.output.wrong")
		}
		code += fmt.Sprintf("resource \"google_storage_bucket\" \"b%d\" {\n name = \"b%[1]d\"\n location = %q\n labels = %s\n lifecycle { ignore_changes = [%s] }\n}\n",
			i, pick("US", "US", "US", "US", "EU"), someLabels(values...), pick("", "", "", "", "labels", `labels["a"]`))
	}
	return map[string]string{"main.tf": code, "override.tf": "provider \"google\" {\n default_labels = " + someLabels("", "", "", `"ok"`, `"no"`) + "\n}\n"}
}

// catchUp brings each bucket's labels up to date with the cloud's changes.
func (a *applied) catchUp(live map[string]labels) {
	for _, message := range a.unheard {
		var m struct {
			Asset struct {
				Name     string
				Resource struct{ Data struct{ Labels labels } }
			}
		}
		a.must(json.Unmarshal(message, &m))
		live[m.Asset.Name] = m.Asset.Resource.Data.Labels
	}
	a.unheard = nil
}

func TestThePlanCheckSaysWhatARealApplyLeaves(t *testing.T) {
	const before, after = 50, 60 // buckets
	for seed := range *pullRequests {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, live := rand.New(rand.NewPCG(seed, 0)), map[string]labels{}
			a := applyCode(t, randomCode(r, before, "first"))
			for range before {
				editAtRandom(a, r, fmt.Sprint("b", r.IntN(before)))
			}
			a.catchUp(live)
			was := maps.Clone(live)
			for name, text := range randomCode(r, after, "second") {
				a.must(a.work.Write(name, text))
			}
			a.terraform("plan", "-out=plan", "-parallelism=50")
			a.must(a.work.Write("plan.json", string(a.terraform("show", "-json", "plan"))))
			a.must(a.work.Write("policy.yaml", "require: [{labels: {a: {values: [ok]}, b: {values: [ok]}, c: {values: [ok]}}}]"))
			_, printed, _ := a.cli.Try("check", "--from", a.path("plan.json"), "--config", a.path("policy.yaml"), "--format", "json")
			var result check.Result
			a.must(json.Unmarshal(printed, &result))
			a.terraform("apply", "-parallelism=50", "plan")
			a.catchUp(live)

			for i := range after {
				for _, key := range requiredKeys {
					expectForeseen(t, &result, fmt.Sprint("b", i), key, was, live)
				}
			}
			if len(result.Unknown) > after*len(requiredKeys)/3 {
				t.Errorf("%d labels are unknown, which is too many for the comparison to mean much", len(result.Unknown))
			}
		})
	}
}

func editAtRandom(a *applied, r *rand.Rand, bucket string) {
	key := requiredKeys[r.IntN(len(requiredKeys))]
	if r.IntN(3) == 0 {
		a.must(a.cloud.RemoveLabel(bucket, key))
	} else {
		a.must(a.cloud.SetLabel(bucket, key, []string{"ok", "hand"}[r.IntN(2)]))
	}
}

func expectForeseen(t *testing.T, result *check.Result, bucket, key string, was, is map[string]labels) {
	t.Helper()
	if slices.ContainsFunc(result.Unknown, func(u check.Unknown) bool { return strings.HasSuffix(u.Address, "."+bucket) && u.Key == key }) {
		return
	}
	name := "//storage.googleapis.com/" + bucket
	value, isThere := is[name][key]
	former, wasThere := was[name][key]
	_, existed := was[name]
	i := slices.IndexFunc(result.Findings, func(f query.ShownFinding) bool { return f.Resource == name && f.Key == key })
	if isBreach := value != "ok"; isBreach != (i >= 0) {
		t.Errorf("%s has %s=%q (%v) after the apply and had %q (%v); a breach was foreseen: %v", bucket, key, value, isThere, former, wasThere, i >= 0)
	} else if isOld := existed && former == value && wasThere == isThere; isBreach && result.Findings[i].Old != isOld {
		t.Errorf("%s has %s=%q (%v) after the apply and had %q (%v); it was called old: %v", bucket, key, value, isThere, former, wasThere, !isOld)
	}
}
