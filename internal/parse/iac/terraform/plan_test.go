package terraform_test

import (
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/iactest"
)

func plan(members ...string) string {
	return `{"format_version": "1.2", "planned_values": {}, ` + strings.Join(members, ",") + `}`
}

func changes(all ...string) string { return `"resource_changes": [` + strings.Join(all, ",") + `]` }

// change takes its actions joined by commas.
func change(address, actions, sides string) string {
	resourceType, _, _ := strings.Cut(address, ".")
	return `{"address": "` + address + `", "mode": "managed", "type": "` + resourceType + `",
		"change": {"actions": ["` + strings.ReplaceAll(actions, ",", `","`) + `"], ` + sides + `}}`
}

// code configures one resource, under a provider whose project is the given expression.
func code(project, address, expressions string) string {
	return `"configuration": {"provider_config": {"google": {"name": "google", "expressions": {"project": ` + project + `}}},
		"root_module": {"resources": [{"address": "` + address + `", "mode": "managed", "provider_config_key": "google", "expressions": {` + expressions + `}}]}}`
}

const (
	constantP = `{"constant_value": "p"}`
	oldTopic  = `"before": {` + topicID + `, "project": "p", "name": "t", "labels": {"a": "1"}}`
)

var (
	newTopic      = changes(change("google_pubsub_topic.r", "create", `"after": {"name": "t"}, "after_unknown": {"id": true, "project": true}`))
	emptiedBucket = changes(change("google_storage_bucket.r", "update", `"before": {"name": "b", "labels": {"a": "1"}}, "after": {"name": "b", "labels": {}}`))
	oldAccount    = change("google_service_account.old", "delete", `"before": {"account_id": "ci", "project": "p", "name": "projects/p/serviceAccounts/ci"}`)
)

var plans = []struct {
	name, plan string
	want       []string
}{
	{
		"an unknown map is not an empty one",
		plan(changes(change("google_pubsub_topic.r", "update", `"before": {`+topicID+`, "effective_labels": {"a": "1"}}, "after": {`+topicID+`},
			"after_unknown": {"labels": true, "terraform_labels": true, "effective_labels": true}`))),
		[]string{"keep " + topicName, "  labels: unknown seen[a]"},
	},
	{
		"one unknown value, and one sensitive",
		plan(changes(change("google_pubsub_topic.r", "update", oldTopic+`, "after": {"labels": {"a": "1"}},
			"after_unknown": {"labels": {"b": true}}, "after_sensitive": {"labels": {"a": true}}`))),
		[]string{"keep " + topicName, "  labels: authoritative a=1 b=? seen[a] sensitive[a]"},
	},
	{
		"a redacted plan hides a sensitive value",
		`{"plan_format_version": "1.2", ` + changes(change("google_pubsub_topic.r", "update", oldTopic+`,
			"after": {"labels": {"a": "digest", "b": "2"}}, "after_sensitive": {"labels": {"a": true}}`)) + `}`,
		[]string{"keep " + topicName, "  labels: authoritative a=? b=2 seen[a] sensitive[a]"},
	},
	{
		"a redacted plan hides a sensitive map",
		plan(changes(change("google_pubsub_topic.r", "update", oldTopic+`,
			"after": {"labels": "digest", "terraform_labels": {"a": "1"}}, "after_sensitive": {"labels": true}`)), `"provider_schemas": {}`),
		[]string{"keep " + topicName, "  labels: authoritative unknown seen[a] sensitive[*]"},
	},
	{
		"a redacted plan hides a sensitive name",
		plan(`"provider_schemas": {}`, changes(change("google_pubsub_topic.r", "create", `"after": {"project": "p", "name": "digest"}, "after_sensitive": {"name": true}`))),
		[]string{"unmatched google_pubsub_topic.r: its name is known only after apply"},
	},
	{
		"an empty value is never sent",
		plan(changes(change("google_pubsub_topic.r", "update", `"before": {`+topicID+`, "effective_labels": {"live": "x", "kept": "old"}},
			"after": {"labels": {"new": "", "live": "", "kept": ""}, "terraform_labels": {"kept": "old"}, "effective_labels": {"live": "x", "kept": "old"}},
			"after_unknown": {"terraform_labels": {"new": true, "live": true}, "effective_labels": {"new": true}}`))),
		[]string{"keep " + topicName, "  labels: kept=old live=(unsent) new=(unsent) seen[kept live]"},
	},
	{
		"a bucket emptied by an expression is unknown",
		plan(emptiedBucket, code(constantP, "google_storage_bucket.r", `"labels": {}`)),
		[]string{"keep //storage.googleapis.com/b", "  labels: authoritative unknown seen[a]"},
	},
	{
		"a bucket emptied by a constant is empty",
		plan(emptiedBucket, code(constantP, "google_storage_bucket.r", `"labels": {"constant_value": {}}`)),
		[]string{"keep //storage.googleapis.com/b", "  labels: authoritative seen[a]"},
	},
	{
		"the provider supplies the project",
		plan(newTopic, code(constantP, "google_pubsub_topic.r", "")),
		[]string{"create " + topicName},
	},
	{
		"a variable supplies the provider's project",
		plan(`"variables": {"project_id": {"value": "p"}}`, newTopic, code(`{"references": ["var.project_id"]}`, "google_pubsub_topic.r", "")),
		[]string{"create " + topicName},
	},
	{
		"a variable that may be part of a template does not",
		plan(`"variables": {"env": {"value": "p"}}`, newTopic, code(`{"references": ["var.env"]}`, "google_pubsub_topic.r", "")),
		[]string{"unmatched google_pubsub_topic.r: the plan gives no project for it"},
	},
	{
		"the provider does not stand in for a project that the code sets",
		plan(newTopic, code(constantP, "google_pubsub_topic.r", `"project": {"references": ["google_project.new"]}`)),
		[]string{"unmatched google_pubsub_topic.r: the plan gives no project for it"},
	},
	{
		"a replacement under a name not yet known",
		plan(changes(change("google_pubsub_topic.r", "delete,create", oldTopic+`, "after": {"project": "p"}, "after_unknown": {"name": true}`))),
		[]string{"delete " + topicName, "unmatched google_pubsub_topic.r: its name is known only after apply"},
	},
	{
		"a rename keeps the resource",
		plan(changes(
			change("google_pubsub_topic.new", "create", `"after": {"project": "p", "name": "t", "labels": {"a": "1"}}`),
			change("google_pubsub_topic.old", "delete", oldTopic),
		)),
		[]string{"keep " + topicName, "  labels: authoritative a=1 seen[a]", "rename moved { from = google_pubsub_topic.old to = google_pubsub_topic.new }"},
	},
	{
		"a rename of a type without labels",
		plan(changes(oldAccount, change("google_service_account.new", "create", `"after": {"account_id": "ci"}, "after_unknown": {"name": true, "project": true}`)),
			code(constantP, "google_service_account.new", "")),
		[]string{"rename moved { from = google_service_account.old to = google_service_account.new }"},
	},
	{
		"the same name in another project is no rename",
		plan(changes(oldAccount, change("google_service_account.new", "create", `"after": {"account_id": "ci", "project": "q"}`))),
		nil,
	},
	{
		"a rename to another type needs an import",
		plan(changes(
			change("kubernetes_namespace.r", "delete", `"before": {"id": "shop", "metadata": [{"name": "shop"}]}`),
			change("kubernetes_namespace_v1.r", "create", `"after": {"metadata": [{"name": "shop"}]}`),
		)),
		[]string{"keep namespaces/shop", `rename removed { from = kubernetes_namespace.r lifecycle { destroy = false } } import { to = kubernetes_namespace_v1.r id = "shop" }`},
	},
}

func TestPlan(t *testing.T) {
	for _, tt := range plans {
		t.Run(tt.name, func(t *testing.T) { iactest.Expect(t, iactest.Read(t, tt.plan), tt.want...) })
	}
}

func TestRecordedActions(t *testing.T) {
	got := map[string]ownership.Action{}
	for _, d := range recorded(t, "moves.plan.json").Resources {
		got[catalog.ShortName(d.Name)] = d.Action
	}
	for name, want := range map[string]ownership.Action{
		"mv": ownership.Keep, "taint": ownership.Keep, "impblock": ownership.Import, "forget": ownership.Forget,
		"gone": ownership.Create, "undeletable": ownership.Delete, "replacement": ownership.Create,
	} {
		if got[name] != want {
			t.Errorf("%s: action %q, want %q", name, got[name], want)
		}
	}
}

func TestStoredIsFromBeforeTheRefresh(t *testing.T) {
	const refreshed = `{` + topicID + `, "labels": {"a": "drifted"}}`
	drift := `"resource_drift": [` + change("google_pubsub_topic.r", "update", oldTopic+`, "after": `+refreshed) + `]`
	prior := `"prior_state": {"values": {"root_module": {"resources": [
		{"address": "google_pubsub_topic.r", "mode": "managed", "type": "google_pubsub_topic", "values": ` + refreshed + `}]}}}`
	for name, tt := range map[string]struct {
		plan string
		maps int
	}{
		"full":         {plan(drift, changes(change("google_pubsub_topic.r", "no-op", `"before": `+refreshed+`, "after": `+refreshed)), prior), 1},
		"refresh-only": {plan(drift, prior), 0},
	} {
		got := iactest.Read(t, tt.plan).Resources
		if len(got) != 1 || len(got[0].Maps) != tt.maps || got[0].Stored[0].Keys["a"].Value != "1" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestComplete(t *testing.T) {
	for name, tt := range map[string]struct {
		plan string
		want bool
	}{
		"it says so":                 {plan(newTopic, `"complete": true`), true},
		"targeted":                   {plan(newTopic, `"complete": false`), false},
		"errored":                    {plan(newTopic, `"complete": true`, `"errored": true`), false},
		"refresh-only":               {plan(`"complete": true`), false},
		"silent, and lists all code": {plan(newTopic, code(constantP, "google_pubsub_topic.r", "")), true},
		"silent, and omits a block":  {plan(newTopic, code(constantP, "google_pubsub_topic.other", "")), false},
	} {
		got := iactest.Read(t, tt.plan).Complete
		if got != tt.want {
			t.Errorf("%s: Complete = %v", name, got)
		}
	}
}

func TestMayBeComplete(t *testing.T) {
	const topic = `{"address": "google_pubsub_topic.r", "mode": "managed"}`
	const other = `{"address": "google_pubsub_topic.other", "mode": "managed"}`
	inModule := func(name, repetition string) string {
		return `"` + name + `": {"module": {"resources": [` + other + `]}` + repetition + `}`
	}
	counted := inModule("m", `, "count_expression": {"constant_value": 0}`)
	for root, want := range map[string]bool{
		`"resources": [` + topic + `, {"address": "a.b", "mode": "managed", "for_each_expression": {"references": ["var.a"]}}]`: true,
		`"resources": [` + topic + `, ` + other + `]`:                                                 false,
		`"resources": [` + topic + `], "module_calls": {` + counted + `}`:                             true,
		`"resources": [` + topic + `], "module_calls": {` + counted + `, ` + inModule("m2", "") + `}`: false,
	} {
		got := iactest.Read(t, plan(newTopic, `"configuration": {"root_module": {`+root+`}}`))
		if got.MayBeComplete != want || got.Complete {
			t.Errorf("%s: MayBeComplete = %v, Complete = %v", root, got.MayBeComplete, got.Complete)
		}
	}
}

func FuzzPlan(f *testing.F) {
	var seeds []string
	for _, tt := range plans {
		seeds = append(seeds, tt.plan)
	}
	iactest.Fuzz(f, seeds...)
}
