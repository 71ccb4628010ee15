package catalog_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

const notInProvider = "the release that the tests use lacks the type or its map"

// unplannable lists the types of which the provider plans no label change here, and why.
var unplannable = map[string]string{
	"google_agent_identity_auth_provider":          notInProvider,
	"google_api_gateway_api":                       notInProvider,
	"google_api_gateway_api_config":                notInProvider,
	"google_api_gateway_gateway":                   notInProvider,
	"google_bigquery_reservation":                  notInProvider,
	"google_compute_instance_from_machine_image":   notInProvider,
	"google_config_deployment":                     notInProvider,
	"google_dataflow_flex_template_job":            notInProvider,
	"google_dataform_repository":                   notInProvider,
	"google_network_security_authorization_policy": notInProvider,
	"google_network_services_agent_gateway":        notInProvider,
	"google_network_services_service_lb_policies":  notInProvider,
	"google_saas_runtime_release":                  notInProvider,
	"google_saas_runtime_rollout_kind":             notInProvider,
	"google_saas_runtime_saas":                     notInProvider,
	"google_saas_runtime_tenant":                   notInProvider,
	"google_saas_runtime_unit":                     notInProvider,
	"google_saas_runtime_unit_kind":                notInProvider,
	"google_tpu_v2_vm":                             notInProvider,
}

// alsoRequired lists what a type needs beyond what its schema requires, as when it takes one of several blocks.
var alsoRequired = map[string]string{
	"google_bigtable_instance":                             "cluster",
	"google_certificate_manager_certificate":               "managed",
	"google_certificate_manager_certificate_map_entry":     "hostname",
	"google_compute_instance":                              "boot_disk.source",
	"google_compute_resource_policy":                       "snapshot_schedule_policy.schedule.daily_schedule",
	"google_compute_snapshot":                              "source_disk",
	"google_compute_vpn_tunnel":                            "shared_secret",
	"google_database_migration_service_connection_profile": "mysql",
	"google_database_migration_service_private_connection": "vpc_peering_config",
	"google_dataplex_datascan":                             "data.resource data_profile_spec execution_spec.trigger.on_demand",
	"google_dataplex_task":                                 "notebook",
	"google_dataproc_batch":                                "pyspark_batch",
	"google_dataproc_job":                                  "pyspark_config",
	"google_datastream_connection_profile":                 "bigquery_profile",
	"google_datastream_private_connection":                 "vpc_peering_config",
	"google_datastream_stream":                             "backfill_none",
	"google_gke_backup_restore_plan":                       "restore_config.all_namespaces",
	"google_gke_hub_scope_rbac_role_binding":               "user role.custom_role",
	"google_gkeonprem_bare_metal_cluster":                  "network_config.island_mode_cidr",
	"google_monitoring_uptime_check_config":                "monitored_resource",
	"google_network_connectivity_policy_based_route":       "next_hop_ilb_ip",
	"google_network_security_mirroring_endpoint_group":     "mirroring_deployment_group",
	"google_network_services_edge_cache_keyset":            "public_key",
	"google_notebooks_instance":                            "container_image",
	"google_privateca_certificate":                         "pem_csr",
	"google_privateca_certificate_authority":               "key_spec.algorithm",
	"google_secret_manager_secret":                         "replication.auto",
	"google_spanner_instance":                              "num_nodes",
	"google_vertex_ai_feature_online_store":                "optimized",
}

type object = map[string]any

// blockSchema is a block in the output of "providers schema -json".
type blockSchema struct {
	Attributes map[string]struct{ Required bool }
	BlockTypes map[string]struct {
		Block    blockSchema
		MinItems int `json:"min_items"`
	} `json:"block_types"`
}

type resourceSchema struct {
	Version int
	Block   blockSchema
}

// at returns the block that a path leads to, which is empty if there is none.
func (b blockSchema) at(path []string) blockSchema {
	for _, name := range path {
		b = b.BlockTypes[name].Block
	}
	return b
}

func (b blockSchema) has(attribute string) bool {
	_, ok := b.Attributes[attribute]
	return ok
}

// code returns a block with all that it requires, and all that the dotted paths name. Attributes that are
// not given are unknown until the apply, which passes every validation.
func (b blockSchema) code(given object, paths []string, prefix string) object {
	isNamed := func(name string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path+".", prefix+name+".") })
	}
	code := object{}
	for name, attribute := range b.Attributes {
		if value, ok := given[prefix+name]; ok {
			code[name] = value
		} else if attribute.Required || isNamed(name) {
			code[name] = "${terraform_data.unknown.output}"
		}
	}
	for name, nested := range b.BlockTypes {
		if nested.MinItems > 0 || isNamed(name) {
			code[name] = slices.Repeat([]object{nested.Block.code(given, paths, prefix+name+".")}, max(1, nested.MinItems))
		}
	}
	return code
}

// labelChange is one resource whose code changes one of its maps.
type labelChange struct {
	resourceType string
	schema       resourceSchema
	catalog.Map
}

func (c labelChange) name() string    { return strings.Join(c.Path, "-") }
func (c labelChange) address() string { return c.resourceType + "." + c.name() }
func (c labelChange) block() []string { return c.Path[:len(c.Path)-1] }

// attributes names the map, and those that the provider computes from it.
func (c labelChange) attributes() (names []string) {
	own := c.Path[len(c.Path)-1]
	computed := []string{"terraform_labels", "effective_labels"}
	if own == "annotations" {
		computed = []string{"effective_annotations"}
	}
	if !c.MayBeAdditive {
		computed = nil
	}
	return slices.DeleteFunc(append(computed, own), func(name string) bool { return !c.schema.Block.at(c.block()).has(name) })
}

func (c labelChange) code() object {
	path := strings.Join(c.Path, ".")
	body := c.schema.Block.code(object{path: object{"env": "new"}}, append(strings.Fields(alsoRequired[c.resourceType]), path), "")
	return object{"resource": object{c.resourceType: object{c.name(): body}}}
}

func (c labelChange) state() object {
	attributes := object{}
	for _, name := range c.attributes() {
		attributes[name] = object{"env": "old"}
	}
	for _, name := range slices.Backward(c.block()) {
		attributes = object{name: []object{attributes}}
	}
	attributes["id"] = "made-up"
	return object{
		"mode": "managed", "type": c.resourceType, "name": c.name(), "provider": `provider["registry.terraform.io/hashicorp/google"]`,
		"instances": []object{{"schema_version": c.schema.Version, "attributes": attributes}},
	}
}

// isBehind reports whether one of a plan's replace_paths leads to the map. The made-up state lacks other
// attributes, so they may force a replacement too.
func (c labelChange) isBehind(replacePath []any) bool {
	var names []string
	for _, step := range replacePath {
		if name, ok := step.(string); ok {
			names = append(names, name)
		}
	}
	return slices.ContainsFunc(c.attributes(), func(attribute string) bool {
		path := slices.Concat(c.block(), []string{attribute})
		return len(names) >= len(path) && slices.Equal(names[:len(path)], path)
	})
}

func (c labelChange) traits() ownership.Traits {
	if len(c.attributes()) > 1 {
		return c.Additive(ownership.Terraform, c.schema.Block.has)
	}
	return c.Authoritative(c.schema.Block.has)
}

func TestReplacesAgreesWithTheProvidersPlan(t *testing.T) {
	cloud := terraformtest.NewCloud()
	defer cloud.Close()
	w, err := terraformtest.NewWorkdir(t.TempDir(), testenv.Tool(t, "terraform"), testenv.Plugins(t), cloud)
	must(t, err)
	w.Env = append(w.Env, "GOOGLE_REGION=us-east1", "GOOGLE_ZONE=us-east1-b")
	must(t, w.Init(t.Context()))
	changes := labelChanges(t, w)
	replacePaths := planAll(t, w, changes)
	for _, c := range changes {
		paths, planned := replacePaths[c.address()]
		replaces, traits := slices.ContainsFunc(paths, c.isBehind), c.traits()
		switch {
		case !planned:
			t.Errorf("%s is not in the plan", c.address())
		case traits.Replaces != replaces, traits.MayReplace:
			t.Errorf("%s: the plan replaces it: %t; traits.tsv has %+v", c.address(), replaces, traits)
		}
	}
	t.Logf("planned a change to %d maps", len(changes))
	for _, name := range slices.Sorted(maps.Keys(unplannable)) {
		t.Logf("not planned: %s: %s", name, unplannable[name])
	}
}

// labelChanges returns a change for each map of each type that can be planned.
func labelChanges(t *testing.T, w *terraformtest.Workdir) (changes []labelChange) {
	t.Helper()
	var output struct {
		Providers map[string]struct {
			Resources map[string]resourceSchema `json:"resource_schemas"`
		} `json:"provider_schemas"`
	}
	text, err := w.Run(t.Context(), "providers", "schema", "-json")
	must(t, err)
	must(t, json.Unmarshal(text, &output))
	for _, r := range catalog.Resources() {
		if unplannable[r.Terraform] != "" {
			continue
		}
		all := slices.Clone(r.Maps)
		for _, inline := range r.Inline {
			all = append(all, inline.Maps...)
		}
		for _, m := range all {
			c := labelChange{r.Terraform, output.Providers["registry.terraform.io/hashicorp/google"].Resources[r.Terraform], m}
			if len(c.attributes()) == 0 {
				t.Errorf("cannot plan %s: the provider has no such map", c.address())
				continue
			}
			changes = append(changes, c)
		}
	}
	return changes
}

// planAll makes one plan of all the changes, and returns its replace_paths by address.
func planAll(t *testing.T, w *terraformtest.Workdir, changes []labelChange) map[string][][]any {
	t.Helper()
	write := func(name string, content object) {
		text, err := json.Marshal(content)
		must(t, err)
		must(t, w.Write(name, string(text)))
	}
	var resources []object
	for _, c := range changes {
		write(c.address()+".tf.json", c.code())
		resources = append(resources, c.state())
	}
	write("terraform.tfstate", object{"version": 4, "terraform_version": "1.0.0", "serial": 1, "lineage": "made-up", "resources": resources})
	must(t, w.Write("unknown.tf", `resource "terraform_data" "unknown" { input = jsondecode(timestamp()) }`))

	if log, err := w.Run(t.Context(), "plan", "-refresh=false", "-json", "-out=tfplan"); err != nil {
		t.Fatalf("%vThese cannot be planned; add what they lack to alsoRequired:\n%s", err, errorsIn(log))
	}
	var plan struct {
		Changes []struct {
			Address string
			Change  struct {
				ReplacePaths [][]any `json:"replace_paths"`
			}
		} `json:"resource_changes"`
	}
	text, err := w.Run(t.Context(), "show", "-json", "tfplan")
	must(t, err)
	must(t, json.Unmarshal(text, &plan))
	paths := map[string][][]any{}
	for _, c := range plan.Changes {
		paths[c.Address] = c.Change.ReplacePaths
	}
	return paths
}

// errorsIn returns a line for each error in the log of "plan -json".
func errorsIn(log []byte) string {
	var b strings.Builder
	for line := range bytes.Lines(log) {
		var entry struct {
			Diagnostic struct {
				Severity, Summary, Detail string
				Range                     struct{ Filename string }
			}
		}
		if json.Unmarshal(line, &entry) == nil && entry.Diagnostic.Severity == "error" {
			d := entry.Diagnostic
			fmt.Fprintf(&b, "%s: %s: %s\n", d.Range.Filename, d.Summary, d.Detail)
		}
	}
	return b.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
