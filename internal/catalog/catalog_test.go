package catalog_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

func TestNames(t *testing.T) {
	for _, c := range []struct{ why, kind, attributes, want string }{
		{"a bucket has no project", "google_storage_bucket", "id=b name=b project=p", "//storage.googleapis.com/b"},
		{"a whole path in the id wins", "google_pubsub_topic", "id=projects/p/topics/t name=other", "//pubsub.googleapis.com/projects/p/topics/t"},
		{"Pulumi's tokens work too", "gcp:pubsub/topic:Topic", "project=p name=t", "//pubsub.googleapis.com/projects/p/topics/t"},
		{"the host is not the type's", "google_sql_database_instance", "id=db project=p name=db", "//cloudsql.googleapis.com/projects/p/instances/db"},
		{"the id is no path", "google_spanner_instance", "id=p/db project=p name=db", "//spanner.googleapis.com/projects/p/instances/db"},
		{
			"a zone goes by its number", "google_dns_managed_zone", "id=projects/p/managedZones/z project=p managed_zone_id=42",
			"//dns.googleapis.com/projects/p/managedZones/42",
		},
		{
			"the id is Knative's", "google_cloud_run_service", "id=locations/l/namespaces/p/services/s project=p location=l name=s",
			"//run.googleapis.com/projects/p/locations/l/services/s",
		},
		{
			"the parent is a path", "google_kms_crypto_key", "key_ring=projects/p/locations/l/keyRings/r name=k",
			"//cloudkms.googleapis.com/projects/p/locations/l/keyRings/r/cryptoKeys/k",
		},
		{
			"the zone is a self link", "google_compute_disk", "project=p name=d zone=https://www.googleapis.com/compute/v1/projects/p/zones/z",
			"//compute.googleapis.com/projects/p/zones/z/disks/d",
		},
		{"a zone stands in for a location", "google_container_cluster", "project=p zone=z name=c", "//container.googleapis.com/projects/p/locations/z/clusters/c"},
		{"a project names itself", "google_project", "project_id=p name=Production", "//cloudresourcemanager.googleapis.com/projects/p"},
		{"nothing is guessed", "google_pubsub_topic", "name=t", "lacks project"},
		{"a short parent is not completed", "google_kms_crypto_key", "key_ring=l/r name=k", "lacks id"},
	} {
		attributes := map[string]string{}
		for pair := range strings.FieldsSeq(c.attributes) {
			name, value, _ := strings.Cut(pair, "=")
			attributes[name] = value
		}
		r, _ := catalog.Type(c.kind)
		got, missing := r.Name(func(name string) string { return attributes[name] })
		if missing != "" {
			got += "lacks " + missing
		}
		if got != c.want {
			t.Errorf("%s: %s is %s, want %s", c.why, c.kind, got, c.want)
		}
	}
}

func TestANameNeedsOnlyTheListedAttributes(t *testing.T) {
	for _, r := range catalog.Resources() {
		name, missing := r.Name(func(attribute string) string {
			if !slices.Contains(r.Attributes, attribute) {
				return ""
			}
			if attribute == "id" {
				return "not-a-path"
			}
			return "projects/p"
		})
		if missing != "" || strings.ContainsAny(name, "{}") {
			t.Errorf("%s is named %q, and lacks %q", r.Terraform, name, missing)
		}
	}
}

func TestIdentity(t *testing.T) {
	for _, c := range []struct{ name, id, want string }{
		{"//h/projects/1234/secrets/s", "p", "//h/projects/p/secrets/s"},
		{"//h/projects/1234/secrets/s", "", "//h/projects/1234/secrets/s"},
		{"//h/projects/1234", "example.com:p", "//h/projects/example.com:p"},
		{"//h/projects/p/zones/z/clusters/c", "", "//h/projects/p/locations/z/clusters/c"},
		{"//h/projects/p/regions/r/clusters/c", "", "//h/projects/p/locations/r/clusters/c"},
		{"//h/projects/p/locations/l/lakes/k/zones/z", "", "//h/projects/p/locations/l/lakes/k/zones/z"},
		{"//storage.googleapis.com/projects", "p", "//storage.googleapis.com/projects"},
	} {
		if got := catalog.Identity(c.name, c.id); got != c.want {
			t.Errorf("Identity(%q, %q) is %q, want %q", c.name, c.id, got, c.want)
		}
	}
}

func TestOwners(t *testing.T) {
	for key, want := range map[string]struct{ undeclared, fromProvider label.Owner }{
		"team":                              {label.Foreign, label.Platform},
		"google-team":                       {label.Foreign, label.Platform},
		"notkubernetes.io/name":             {label.Foreign, label.Platform},
		"goog-gke-node":                     {label.Service, label.Platform},
		"deployment.kubernetes.io/revision": {label.Service, label.Platform},
		"deployment-tool":                   {label.Client, label.Platform},
		"goog-terraform-provisioned":        {label.Client, label.Client},
	} {
		if undeclared, fromProvider := catalog.OwnerOf(key), catalog.ProviderOwner(key); undeclared != want.undeclared || fromProvider != want.fromProvider {
			t.Errorf("%s belongs to %s, or %s if a provider adds it; want %v", key, undeclared, fromProvider, want)
		}
	}
}

func TestTraitsDependOnTheModelAndTheTool(t *testing.T) {
	bucket, _ := catalog.Type("google_storage_bucket")
	m := &bucket.Maps[0]
	if old := m.Authoritative(hasAll); !old.Authoritative || !old.OnlyIfSet || !old.MissesLoneEmpty || !old.Hides("goog-dataplex-lake") {
		t.Errorf("a 4.x bucket has %+v", old)
	}
	if current := m.Additive(ownership.Terraform, hasAll); current.Authoritative || current.OnlyIfSet || !current.SkipsEmpty {
		t.Errorf("a current bucket has %+v", current)
	}
	if m.Additive(ownership.Pulumi, hasAll).SkipsEmpty {
		t.Error("Pulumi is said to skip empty values")
	}
}

func TestKubernetesKinds(t *testing.T) {
	for terraformType, want := range map[string]string{
		"kubernetes_namespace_v1":                      "namespaces/web",
		"kubernetes_service_account":                   "namespaces/default/serviceaccounts/web",
		"kubernetes_horizontal_pod_autoscaler_v2beta2": "namespaces/default/autoscaling/horizontalpodautoscalers/web",
		"kubernetes_ingress":                           "namespaces/default/extensions/ingresses/web",
		"kubernetes_ingress_v1":                        "namespaces/default/networking.k8s.io/ingresses/web",
		"kubernetes_persistent_volume":                 "persistentvolumes/web",
		"kubernetes_config_map_v1":                     "",
		"kubernetes_secret_v1_data":                    "",
	} {
		var got string
		if kind, ok := catalog.TerraformKind(terraformType); ok {
			got = kind.Path("", "web")
		}
		if got != want {
			t.Errorf("%s is at %q, want %q", terraformType, got, want)
		}
	}
	for apiVersion, want := range map[string]bool{"v1": true, "core/v1": true, "serving.knative.dev/v1": false} {
		if _, got := catalog.KindOf(apiVersion, "Service"); got != want {
			t.Errorf("a Service of %s is listed: %t, want %t", apiVersion, got, want)
		}
	}
}

func TestServiceMadeResources(t *testing.T) {
	const vm, bucket = "compute.googleapis.com/Instance", "storage.googleapis.com/Bucket"
	for _, tc := range []struct {
		what, assetType, name, key string
		want                       bool
	}{
		{"a GKE node", vm, "//compute.googleapis.com/projects/p/zones/z/instances/n", "goog-gke-node", true},
		{"a VM with an agent", vm, "//compute.googleapis.com/projects/p/zones/z/instances/n", "goog-ops-agent-policy", false},
		{"a Dataproc worker", vm, "//compute.googleapis.com/projects/p/zones/z/instances/n", "goog-dataproc-cluster-name", true},
		{"the Dataproc cluster itself", "dataproc.googleapis.com/Cluster", "//dataproc.googleapis.com/projects/p/regions/r/clusters/c", "goog-dataproc-cluster-name", false},
		{"a function's sources", bucket, "//storage.googleapis.com/gcf-v2-sources-1-us-east1", "env", true},
		{"a bucket", bucket, "//storage.googleapis.com/invoices", "env", false},
	} {
		got := catalog.IsServiceMade(tc.assetType, tc.name, []string{tc.key})
		if got != tc.want {
			t.Errorf("%s: %t, want %t", tc.what, got, tc.want)
		}
	}
}

func TestServiceMadeNames(t *testing.T) {
	const compute, objects = "//compute.googleapis.com/projects/p/", "//container.googleapis.com/projects/p/locations/l/clusters/c/k8s/"
	for name, want := range map[string]bool{
		compute + "regions/r/forwardingRules/a0123456789abcdef0123456789abcde":   true,
		compute + "regions/r/forwardingRules/api":                                false,
		compute + "global/forwardingRules/k8s2-fr-uid01234-web-shop-cysix1wq":    true,
		compute + "global/forwardingRules/k8s-api":                               false,
		compute + "zones/z/disks/pvc-01234567-89ab-cdef-0123-456789abcdef":       true,
		compute + "zones/z/disks/pvc-backup":                                     false,
		compute + "zones/z/disks/gke-main-default-pool-0123abcd-x7k2":            true,
		compute + "zones/z/instances/gke-bastion":                                false,
		compute + "global/instanceTemplates/gke-main-default-pool-0123abcd":      true,
		compute + "regions/r/addresses/nat-auto-ip-1234567-1-1700000000000000":   true,
		objects + "namespaces/default":                                           true,
		objects + "namespaces/default/services/kubernetes":                       true,
		objects + "namespaces/default/services/web":                              false,
		objects + "namespaces/shop/serviceaccounts/default":                      true,
		objects + "namespaces/kube-system/apps/deployments/kube-dns":             true,
		objects + "namespaces/kube-prometheus":                                   false,
		objects + "rbac.authorization.k8s.io/clusterrolebindings/system:node":    true,
		objects + "rbac.authorization.k8s.io/clusterroles/cluster-admin":         true,
		objects + "rbac.authorization.k8s.io/clusterrolebindings/ops-team-admin": false,
	} {
		if got := catalog.IsServiceMade("any.googleapis.com/Type", name, nil); got != want {
			t.Errorf("%s: %t, want %t", name, got, want)
		}
	}
}

// hasAll describes an instance from the newest provider.
func hasAll(string) bool { return true }
