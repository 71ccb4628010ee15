package census_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/census"
)

type labels = map[string]string

func asset(name, assetType, day string, data any) string {
	text, _ := json.Marshal(map[string]any{
		"name": name, "assetType": assetType, "updateTime": "2026-01-" + day + "T00:00:00Z", "ancestors": []string{"projects/1234"},
		"resource": map[string]any{"data": data},
	})
	return string(text)
}

func bucket(name string, l labels) string {
	return asset("//storage.googleapis.com/"+name, "storage.googleapis.com/Bucket", "01", map[string]any{"name": name, "labels": l})
}

func buckets(each ...labels) (lines []string) {
	for i, l := range each {
		lines = append(lines, bucket(fmt.Sprint("b", i), l))
	}
	return lines
}

func service(name string, l labels) string {
	return asset("//container.googleapis.com/projects/shop/locations/us/clusters/main/k8s/namespaces/web/services/"+name,
		"k8s.io/Service", "01", map[string]any{"metadata": map[string]any{"name": name, "labels": l}})
}

func take(t *testing.T, m policy.Matcher, lines ...string) *census.Census {
	t.Helper()
	read := func(a *census.Assets) error { return a.Read(strings.NewReader(strings.Join(lines, "\n"))) }
	c, err := census.OfAssets(read, m, policy.Default(), time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAResourceCountsOnceAsItLastWas(t *testing.T) {
	topic := func(project, name, day, env string) string {
		return asset("//pubsub.googleapis.com/projects/"+project+"/topics/"+name, "pubsub.googleapis.com/Topic", day, map[string]any{"labels": labels{"env": env}})
	}
	lines := []string{
		topic("shop", "orders", "01", "old"), topic("1234", "orders", "02", "new"), topic("other", "orders", "01", "new"),
		topic("shop", "gone", "01", "old"), `{"deleted": true, "asset": ` + topic("shop", "gone", "02", "old") + "}",
		asset("//cloudresourcemanager.googleapis.com/projects/1234", "cloudresourcemanager.googleapis.com/Project", "01",
			map[string]any{"projectId": "shop", "projectNumber": "1234"}),
		`{"name": "//storage.googleapis.com/bare", "assetType": "storage.googleapis.com/Bucket"}`,
		asset("//example.googleapis.com/w", "example.googleapis.com/Widget", "01", nil),
	}
	for range 2 {
		c := take(t, policy.Matcher{}, lines...)
		equal(t, []census.Value{{Value: "new", Resources: 2}}, c.Keys[0].Values)
		equal(t, []int{3, 1, 1}, []int{c.Resources, c.Unknown, c.Unsupported["example.googleapis.com/Widget"]})
		equal(t, "66%", c.Keys[0].Percent())
		slices.Reverse(lines)
	}
}

func TestCountsAreExactAmongManyValues(t *testing.T) {
	const n, keys = 5000, 5 // more values than a batch holds, and than are compared
	var each []labels
	for i := range n {
		l := labels{}
		for k := range keys {
			l[fmt.Sprint("id", k)] = fmt.Sprint("v", i)
		}
		if i%1000 == 999 {
			l["id0"] = "zz"
		}
		each = append(each, l)
	}
	k := take(t, policy.Matcher{}, buckets(each...)...).Keys[0]
	equal(t, []census.Value{{Value: "zz", Resources: 5}, {Value: "v0", Resources: 1}}, k.Commonest(2))
	equal(t, n-4, k.DistinctValues)
}

func TestWhatIsSimilar(t *testing.T) {
	for pair, isSimilar := range map[[2]string]bool{
		{"cost-center", "costcenter"}: true, {"cost-center", "cost_centre"}: true, {"env", "environment"}: true,
		{"app-name", "application_name"}: true, {"prod", "production"}: true, {"workload", "worklaod"}: true,
		{"team", "term"}: false, {"cc-1042", "cc-1043"}: false, {"prod", "preprod"}: false, {"owner", "owner-email"}: false,
		{"-", "_"}: false, {"v1-2", "v12"}: false,
	} {
		asKeys := take(t, policy.Matcher{}, buckets(labels{pair[0]: ""}, labels{pair[1]: ""})...)
		asValues := take(t, policy.Matcher{}, buckets(labels{"k": pair[0]}, labels{"k": pair[1]})...)
		if got := []bool{len(asKeys.Keys[0].Similar) > 0, len(asValues.Keys[0].SimilarValues) > 0}; slices.Contains(got, !isSimilar) {
			t.Errorf("%q are similar as keys and as values: %v, want %v", pair, got, isSimilar)
		}
	}
}

func TestAKeyThatIsAskedForKeepsItsCoverageAndItsSpellings(t *testing.T) {
	c := take(t, policy.Matcher{Key: label.Patterns{"team"}}, buckets(labels{"team": "a"}, labels{"teams": "a"})...)
	equal(t, 1, len(c.Keys))
	equal(t, 0.5, c.Keys[0].Coverage)
	equal(t, []string{"teams"}, c.Keys[0].Similar)
}

func TestTheFirstPolicy(t *testing.T) {
	const hostile = "x\"\n\u2028\u0085strict: true #"
	node := labels{"goog-gke-node": "", "pool": "a"}
	for name, c := range map[string]struct {
		assets []string
		want   [][]string // the keys of each requirement
		says   string
	}{
		"spellings add up, and the commonest wins": {
			assets: buckets(labels{"cost-center": "a"}, labels{"cost-center": "a"}, labels{"costcenter": "b"}, labels{"rare": ""}, labels{}, labels{}, labels{}, labels{}, labels{}),
			want:   [][]string{{"cost-center"}}, says: `{values: ["a", "b"]}`,
		},
		"nothing of services and tools": {
			assets: buckets(labels{"env": "a", "goog-terraform-provisioned": "true", "deployment-tool": "cli"}, node, node, node, node, node),
			want:   [][]string{{"env"}}, says: "the 5 resources that services made",
		},
		"each API has its own keys": {
			assets: append(buckets(labels{"env": "a"}), service("s", labels{"example.com/Team": "A"})),
			want:   [][]string{{"env"}, {"example.com/Team"}},
		},
		"text stays text": {
			assets: buckets(labels{"null": hostile, "no": "~", hostile: "a", "x-strict-true": "a", "Upper": "a"}),
			want:   [][]string{{"no", "null", "x-strict-true"}},
		},
		"a loose spelling":  {assets: buckets(labels{"env": "a"}, labels{"environment": "a"}), want: [][]string{{"env"}}, says: "will not copy"},
		"another letter":    {assets: buckets(labels{"contact": "a"}, labels{"contract": "a"}), want: [][]string{{"contact"}}, says: "will not copy"},
		"no key is common":  {assets: buckets(labels{"env": "a"}, labels{}, labels{}, labels{}, labels{}), says: `"env": {}`},
		"there are no keys": {assets: buckets(labels{}), says: "none is required yet"},
	} {
		t.Run(name, func(t *testing.T) {
			text := take(t, policy.Matcher{}, c.assets...).FirstPolicy()
			p, err := policy.Parse([]byte(text))
			if err != nil || p.Strict || !strings.Contains(text, c.says) {
				t.Fatalf("want a valid policy that says %q, got %v:\n%s", c.says, err, text)
			}
			var got [][]string
			for _, r := range p.Require {
				got = append(got, slices.Sorted(maps.Keys(r.Labels)))
				equal(t, "info", r.Severity)
			}
			equal(t, c.want, got)
		})
	}
}
