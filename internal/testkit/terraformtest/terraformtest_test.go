package terraformtest_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func TestABucketsLifeIsHeard(t *testing.T) {
	cloud := terraformtest.NewCloud()
	defer cloud.Close()
	heard := make(chan terraformtest.Change, 100)
	cloud.OnChange(func(c terraformtest.Change) { heard <- c })

	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	w, err := terraformtest.NewWorkdir(t.TempDir(), testenv.Tool(t, "terraform"), testenv.Plugins(t), cloud)
	must(err)
	run := func(command string) {
		t.Helper()
		_, err := w.Run(t.Context(), command, "-auto-approve")
		must(err)
	}
	must(w.Write("main.tf", `resource "google_storage_bucket" "logs" {
		name     = "logs"
		location = "US"
		labels   = { env = "prod" }
	}`))
	must(w.Init(t.Context()))

	run("apply")
	must(cloud.RemoveLabel("logs", "env"))
	run("apply")
	run("destroy")

	close(heard)
	var got []terraformtest.Change
	for c := range heard {
		got = append(got, c)
	}
	applied := map[string]string{"env": "prod", "goog-terraform-provisioned": "true"}
	edited := map[string]string{"goog-terraform-provisioned": "true"}
	want := []terraformtest.Change{
		{Bucket: "logs", After: applied},
		{Bucket: "logs", Before: applied, After: edited},
		{Bucket: "logs", Before: edited, After: applied},
		{Bucket: "logs", Before: applied},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(terraformtest.Change{}, "Time")); diff != "" {
		t.Errorf("changes (-want +got):\n%s", diff)
	}
	if refused := cloud.Refused(); len(refused) > 0 {
		t.Errorf("the provider tried to leave loopback: %q", refused)
	}
}

func TestAsAProxyItForwardsNothing(t *testing.T) {
	cloud := terraformtest.NewCloud()
	defer cloud.Close()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request got through") }))
	defer elsewhere.Close()

	proxy := func(*http.Request) (*url.URL, error) { return url.Parse(cloud.URL) }
	response, err := (&http.Client{Transport: &http.Transport{Proxy: proxy}}).Get(elsewhere.URL + "/storage/v1/b/logs")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusForbidden || len(cloud.Refused()) != 1 {
		t.Errorf("got %s %s with refusals %q, want one refusal", response.Status, body, cloud.Refused())
	}
}
