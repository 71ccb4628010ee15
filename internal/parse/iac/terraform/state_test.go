package terraform_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/iactest"
)

const (
	topicID   = `"id": "projects/p/topics/t"`
	topicName = "//pubsub.googleapis.com/projects/p/topics/t"
)

func state(resources ...string) string {
	return `{"version": 4, "serial": 7, "lineage": "l", "resources": [` + strings.Join(resources, ",") + `]}`
}

func resource(resourceType string, instances ...string) string {
	return `{"mode": "managed", "type": "` + resourceType + `", "name": "r", "instances": [` + strings.Join(instances, ",") + `]}`
}

func topic(attributes string) string {
	return resource("google_pubsub_topic", `{"attributes": {`+topicID+`, `+attributes+`}}`)
}

func recorded(t *testing.T, name string) *iac.Document {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return iactest.Read(t, string(text))
}

var states = []struct {
	name, resource string
	want           []string
}{
	{
		"each key has its owner, and none comes from the effective map",
		topic(`"labels": {"env": "prod", "dropped": null},
			"terraform_labels": {"env": "prod", "team": "core", "goog-terraform-provisioned": "true"},
			"effective_labels": {"env": "prod", "foreign": "x"}`),
		[]string{topicName, "  labels: env=prod goog-terraform-provisioned=true(client) team=core(platform) seen[env foreign]"},
	},
	{
		"an empty value is real only if the cloud has it",
		topic(`"labels": {"real": "", "gone": "", "kept": ""}, "terraform_labels": {"gone": "", "kept": "old"}, "effective_labels": {"real": "", "kept": "old"}`),
		[]string{topicName, "  labels: gone=(unsent) kept=old real= seen[kept real]"},
	},
	{
		"an import owns nothing",
		topic(`"labels": {}, "terraform_labels": {}, "effective_labels": {"env": "prod"}`),
		[]string{topicName + " imported", "  labels: seen[env]"},
	},
	{
		"a service's key is no sign of an import",
		topic(`"labels": null, "effective_labels": {"goog-managed-by": "x"}`),
		[]string{topicName, "  labels: seen[goog-managed-by]"},
	},
	{
		"without an effective map the provider is authoritative",
		topic(`"labels": {"flag": ""}`),
		[]string{topicName, "  labels: authoritative flag= seen[flag]"},
	},
	{
		"a sensitive mark reaches into a block",
		resource("google_sql_database_instance", `{"attributes": {"id": "db", "project": "p", "name": "db", "settings": [{"user_labels": {"a": "1", "s": "2"}}]},
			"sensitive_attributes": [[{"type": "get_attr", "value": "settings"}, {"type": "index", "value": {"value": 0, "type": "number"}},
				{"type": "get_attr", "value": "user_labels"}, {"type": "index", "value": {"value": "s", "type": "string"}}]]}`),
		[]string{"//cloudsql.googleapis.com/projects/p/instances/db", "  labels: authoritative a=1 s=2 seen[a s] sensitive[s]"},
	},
	{
		"a sensitive mark on the whole map",
		resource("google_pubsub_topic", `{"attributes": {`+topicID+`, "labels": {"a": "1"}}, "sensitive_attributes": [[{"type": "get_attr", "value": "labels"}]]}`),
		[]string{topicName, "  labels: authoritative a=1 seen[a] sensitive[*]"},
	},
	{
		"a deposed object yields to its namesake",
		resource("google_pubsub_topic", `{"deposed": "00000001", "attributes": {`+topicID+`, "labels": {"a": "old"}}}`, `{"attributes": {`+topicID+`, "labels": {"a": "new"}}}`),
		[]string{topicName, "  labels: authoritative a=new seen[a]"},
	},
	{
		"a data source owns nothing but reveals a number",
		`{"mode": "data", "type": "google_project", "name": "r", "instances": [{"attributes": {"project_id": "p", "number": "12", "labels": {"a": "1"}}}]}`,
		[]string{"project p 12"},
	},
	{
		"only Google's labelled types count as unsupported",
		strings.Join([]string{
			resource("google_new_thing", `{"attributes": {"labels": null}}`),
			resource("google_service_account", `{"attributes": {"account_id": "a"}}`),
			resource("kubernetes_config_map", `{"attributes": {"metadata": [{"labels": {}}]}}`),
			resource("docker_image", `{"attributes": {"labels": {"a": "1"}}}`),
		}, ","),
		[]string{"unsupported google_new_thing 1", "unsupported kubernetes_config_map 1"},
	},
	{
		"a name is never guessed",
		resource("google_dns_managed_zone", `{"attributes": {"id": "projects/p/managedZones/z", "project": "p", "name": "z"}}`),
		[]string{"unmatched google_dns_managed_zone.r: the state gives no managed_zone_id for it"},
	},
	{
		"a patch owns one map of another's object",
		`{"mode": "managed", "type": "kubernetes_labels", "name": "r", "provider": "provider[\"registry.terraform.io/hashicorp/kubernetes\"].eu",
			"instances": [{"attributes": {"api_version": "apps/v1", "kind": "Deployment", "labels": {"a": "1"}, "metadata": [{"name": "web", "namespace": "shop"}]}}]}`,
		[]string{"namespaces/shop/apps/deployments/web eu", "  labels: partial a=1"},
	},
}

func TestState(t *testing.T) {
	for _, tt := range states {
		t.Run(tt.name, func(t *testing.T) {
			doc := iactest.Read(t, state(tt.resource))
			iactest.Expect(t, doc, tt.want...)
			if doc.Plan || doc.Lineage != "l" || doc.Serial != 7 {
				t.Errorf("Plan, Lineage, Serial = %v, %q, %d", doc.Plan, doc.Lineage, doc.Serial)
			}
		})
	}
}

func TestAddresses(t *testing.T) {
	doc := iactest.Read(t, state(`{"module": "module.m[\"a.b[\\\"c\\\"]\"]", "mode": "managed", "type": "google_pubsub_topic", "name": "r", "instances": [
		{"index_key": 0, "attributes": {`+topicID+`}}, {"index_key": "0", "attributes": {`+topicID+`}}]}`))
	var got []string
	for _, d := range doc.Resources {
		got = append(got, d.Address, d.Block)
	}
	want := []string{
		`module.m["a.b[\"c\"]"].google_pubsub_topic.r[0]`, "module.m.google_pubsub_topic.r",
		`module.m["a.b[\"c\"]"].google_pubsub_topic.r["0"]`, "module.m.google_pubsub_topic.r",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShowAgreesWithRawState(t *testing.T) {
	for name, count := range map[string]int{"deposed": 15, "kubernetes": 5} {
		raw, shown := recorded(t, name+".tfstate"), recorded(t, name+".show.json")
		if len(raw.Resources) != count {
			t.Errorf("%s: %d resources, want %d", name, len(raw.Resources), count)
		}
		if diff := cmp.Diff(raw.Resources, shown.Resources, iactest.AnyOrder); diff != "" {
			t.Errorf("%s (-raw +shown):\n%s", name, diff)
		}
	}
}

func FuzzState(f *testing.F) {
	seeds := []string{`{"format_version": "1.0", "values": {"root_module": {"child_modules": [{"resources": [{"address": "a[0]", "mode": "managed",
		"type": "google_pubsub_topic", "values": {` + topicID + `, "labels": {"a": "1"}}, "sensitive_values": {"labels": {"a": true}}}]}]}}}`}
	for _, tt := range states {
		seeds = append(seeds, state(tt.resource))
	}
	iactest.Fuzz(f, seeds...)
}

func BenchmarkState(b *testing.B) {
	const bucket = `{"index_key": %[1]d, "schema_version": 3, "attributes": {
		"autoclass": [], "cors": [], "custom_placement_config": [], "default_event_based_hold": false,
		"effective_labels": {"env": "prod", "goog-terraform-provisioned": "true", "owner": "team-%[2]d", "tier": "gold"},
		"enable_object_retention": false, "encryption": [], "force_destroy": false, "hierarchical_namespace": [{"enabled": false}],
		"id": "bucket-%[1]d", "labels": {"env": "prod", "owner": "team-%[2]d"},
		"lifecycle_rule": [{"action": [{"storage_class": "", "type": "Delete"}], "condition": [{"age": 30, "matches_prefix": [], "with_state": "ANY"}]}],
		"location": "EU", "logging": [], "name": "bucket-%[1]d", "project": "demo", "project_number": 123456789012,
		"public_access_prevention": "inherited", "requester_pays": false, "retention_policy": [], "rpo": "DEFAULT",
		"self_link": "https://www.googleapis.com/storage/v1/b/bucket-%[1]d",
		"soft_delete_policy": [{"effective_time": "2026-01-05T11:00:00Z", "retention_duration_seconds": 604800}], "storage_class": "STANDARD",
		"terraform_labels": {"env": "prod", "goog-terraform-provisioned": "true", "owner": "team-%[2]d", "tier": "gold"},
		"timeouts": null, "uniform_bucket_level_access": true, "url": "gs://bucket-%[1]d", "versioning": [], "website": []},
		"sensitive_attributes": [], "private": "eyJzY2hlbWFfdmVyc2lvbiI6IjMifQ=="}`
	for _, size := range []int{1_000, 100_000} {
		b.Run(fmt.Sprint(size, " buckets"), func(b *testing.B) {
			instances := make([]string, size)
			for i := range instances {
				instances[i] = fmt.Sprintf(bucket, i, i%50)
			}
			text := state(resource("google_storage_bucket", instances...))
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if doc, err := reader.Read(strings.NewReader(text)); err != nil || len(doc.Resources) != size {
					b.Fatalf("not every bucket was read: %v", err)
				}
			}
		})
	}
}
