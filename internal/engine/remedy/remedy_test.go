package remedy_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/remedy"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

const (
	bucket   = "//storage.googleapis.com/invoices"
	instance = "//compute.googleapis.com/projects/shop/zones/europe-west1-b/instances/web"
	secret   = "//secretmanager.googleapis.com/projects/123/secrets/key"
	service  = "//run.googleapis.com/projects/shop/locations/europe-west1/services/api"
)

var absent label.Slot

func holding(text string) label.Slot { return label.Holding(label.ValueOf(text)) }

func TestGcloud(t *testing.T) {
	const labels, annotations = label.FieldLabels, label.FieldAnnotations
	const onBucket, onSecret = "gcloud storage buckets update gs://invoices ", "gcloud secrets update projects/123/secrets/key "
	for _, tc := range []struct {
		name, resource string
		field          label.Field
		key            string
		expected       label.Slot
		want           string
	}{
		{"restore", bucket, labels, "env", holding("prod"), onBucket + "--update-labels=env=prod"},
		{"restore an empty value", bucket, labels, "env", holding(""), onBucket + "--update-labels=env="},
		{"remove", instance, labels, "tmp", absent, "gcloud compute instances update web --zone=europe-west1-b --project=shop --remove-labels=tmp"},
		{"commas", secret, annotations, "to", holding("a:1,b=2"), onSecret + "--update-annotations='^;^to=a:1,b=2'"},
		{"a key that looks like a delimiter", secret, annotations, "^a^", absent, onSecret + "--remove-annotations='^:^^a^'"},
		{"shell syntax", secret, annotations, "k", holding("$(id)'"), onSecret + `--update-annotations='k=$(id)'"'"''`},
		{"no free delimiter", secret, annotations, "k", holding(",:;@#~%|+"), ""},
		{"a key that gcloud would split", secret, annotations, "a=b", holding("c"), ""},
		{"a sensitive value", bucket, labels, "env", holding("prod").Redacted(), ""},
		{"a value kept only in part", secret, annotations, "k", holding(strings.Repeat("x", 2000)), ""},
		{"a map that gcloud cannot edit", bucket, annotations, "k", absent, ""},
		{"a command that would change other keys", service, labels, "env", holding("prod"), ""},
		{"a name that looks like a flag", "//pubsub.googleapis.com/projects/shop/topics/--help", labels, "env", absent, ""},
		{"an unknown type", "//example.googleapis.com/things/one", labels, "env", absent, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, ok := remedy.Gcloud(tc.resource, "", tc.field, tc.key, tc.expected)
			if got != tc.want || ok != (tc.want != "") {
				t.Errorf("got %q, %t; want %q", got, ok, tc.want)
			}
		})
	}
}

func TestConsoleURL(t *testing.T) {
	for _, tc := range []struct{ name, assetType, want string }{
		{bucket, "storage.googleapis.com/Bucket", "storage/browser/invoices;tab=configuration"},
		{instance, "", "compute/instancesDetail/zones/europe-west1-b/instances/web?project=shop"},
		{"//container.googleapis.com/projects/shop/zones/us-east1-b/clusters/main", "", "kubernetes/clusters/details/us-east1-b/main/details?project=shop"},
		{"//bigquery.googleapis.com/projects/example.com:shop/datasets/a&b", "", "bigquery?p=example.com%3Ashop&d=a%26b&page=dataset&project=example.com%3Ashop"},
		{"//example.googleapis.com/projects/shop/things/a b?", "example.googleapis.com/Thing", "search;q=a%20b%3F?project=shop"},
		{"//example.googleapis.com/projects", "", "search;q=projects"},
	} {
		if got, want := remedy.ConsoleURL(tc.name, tc.assetType), "https://console.cloud.google.com/"+tc.want; got != want {
			t.Errorf("ConsoleURL(%q) = %s, want %s", tc.name, got, want)
		}
	}
}

func TestFor(t *testing.T) {
	env := label.Ref{Field: label.FieldLabels, Key: "env"}
	const accept = "drift-sentinel accept " + bucket
	const reverts = "The next apply will still revert the value, unless the code is changed."
	for _, tc := range []struct {
		name    string
		finding engine.Finding
		want    remedy.Commands
	}{
		{
			"changed",
			engine.Finding{Verdict: engine.Verdict{Ref: env, Kind: engine.Changed, Expected: holding("prod"), NextApply: engine.WillSet, Address: `google_storage_bucket.b["x"]`}},
			remedy.Commands{
				Apply:  `terraform apply -target='google_storage_bucket.b["x"]'`,
				Gcloud: "gcloud storage buckets update gs://invoices --update-labels=env=prod",
				Accept: accept + " env --reason 'intended'", AfterAccept: reverts,
			},
		},
		{
			"an apply would leave it",
			engine.Finding{Verdict: engine.Verdict{Ref: env, Kind: engine.Added, NextApply: engine.WillLeave, Address: "a.b"}},
			remedy.Commands{Gcloud: "gcloud storage buckets update gs://invoices --remove-labels=env", Accept: accept + " env --reason 'intended'"},
		},
		{
			"conflict",
			engine.Finding{Verdict: engine.Verdict{Ref: env, Kind: engine.Conflict, Expected: holding("prod"), NextApply: engine.WillSet, Address: "a.b"}},
			remedy.Commands{Advice: "To fix it, make the claims agree, or remove all but one.", Accept: accept + " env --reason 'intended'"},
		},
		{
			"deleted",
			engine.Finding{Verdict: engine.Verdict{Kind: engine.Deleted, NextApply: engine.WillCreate, Tool: ownership.Pulumi, Address: "urn:pulumi:p::s::a$b::c"}},
			remedy.Commands{
				Apply: "pulumi up --refresh --stack p --target 'urn:pulumi:p::s::a$b::c'", Accept: accept + " --reason 'intended'",
				AfterAccept: "The next apply will still create the resource again, unless the code is changed.",
			},
		},
		{
			"a key that looks like a flag",
			engine.Finding{Verdict: engine.Verdict{Ref: label.Ref{Field: label.FieldAnnotations, Key: "-x"}, Kind: engine.Added, NextApply: engine.WillRemove, Tool: ownership.OpenTofu, Address: "a.b"}},
			remedy.Commands{Apply: "tofu apply -target=a.b", Accept: "drift-sentinel accept --field annotations --reason 'intended' -- " + bucket + " -x", AfterAccept: reverts},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, remedy.For(bucket, "", tc.finding)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestTheBestFixDoesNoHarm(t *testing.T) {
	shared := wrong(label.FieldLabels, "env", holding("prod"))
	shared.Workspace, shared.Others = "prod", []engine.Concern{{Stack: "other", Address: "c.d", Tool: ownership.OpenTofu, Workspace: "a b"}}
	with := func(change func(*engine.Verdict)) engine.Finding {
		f := shared
		change(&f.Verdict)
		return f
	}
	for name, tc := range map[string]struct {
		resource string
		finding  engine.Finding
		want     string
	}{
		"a workspace":    {service, shared, "TF_WORKSPACE=prod terraform apply -target=a.b"},
		"a second stack": {service, engine.Finding{Verdict: shared.PerStack()[1]}, "TF_WORKSPACE='a b' tofu apply -target=c.d"},
		"a replacement": {service, with(func(v *engine.Verdict) { v.NextApply = engine.WillCreate }),
			"TF_WORKSPACE=prod terraform apply -target=a.b # This destroys and recreates"},
		"perhaps a replacement": {service, with(func(v *engine.Verdict) { v.NextApply = engine.Unknowable }), "An apply would fix it, but older providers destroy"},
		"a breach on labels that are fixed": {service, with(func(v *engine.Verdict) {
			v.Kind, v.Immutable, v.Required = engine.MissingLabel, true, &engine.Required{FixIn: engine.InResource}
		}), "To fix it, set the label in the resource's code, and apply. That apply can destroy"},
		"only refreshed": {bucket, with(func(v *engine.Verdict) { v.Absorbed, v.Unadopted = true, true }), "gcloud storage"},
		"in doubt": {bucket, with(func(v *engine.Verdict) { v.Absorbed = true }),
			"TF_WORKSPACE=prod terraform plan -out=drift.tfplan && TF_WORKSPACE=prod terraform show -json drift.tfplan | drift-sentinel sync --stack app - # The code may"},
		"in doubt in another stack": {bucket, with(func(v *engine.Verdict) {
			v.Adopter = &engine.Adopter{Stack: "web", Tool: ownership.Pulumi, Workspace: "acme/web/prod"}
		}), "pulumi preview --refresh --json --show-sames --show-secrets --stack acme/web/prod | drift-sentinel sync --stack web - # The code may"},
	} {
		if got := remedy.For(tc.resource, "", tc.finding).Best(); !strings.HasPrefix(got, tc.want) {
			t.Errorf("%s: got %q, want it to start with %q", name, got, tc.want)
		}
	}
}
