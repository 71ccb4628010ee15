package pulumi_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/iactest"
)

const (
	urnPrefix   = "urn:pulumi:prod::shop::"
	providerURN = urnPrefix + "pulumi:providers:gcp::default_9_0_0"
	topicToken  = "gcp:pubsub/topic:Topic"
	topicName   = "//pubsub.googleapis.com/projects/p/topics/t"
	signature   = `"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270"`
	unknown     = `"04da6b54-80e4-46f7-96ec-b56ff0331ba9"`

	provider = `{"urn": "` + providerURN + `", "custom": true, "type": "pulumi:providers:gcp",
		"inputs": {"project": "p", "defaultLabels": "{\"team\": \"core\", \"blank\": \"\"}"}}`
)

func plaintext(value string) string  { return fmt.Sprintf(`{%s, "plaintext": %q}`, signature, value) }
func ciphertext(value string) string { return fmt.Sprintf(`{%s, "ciphertext": %q}`, signature, value) }

func deployment(resources ...string) string {
	return `{"manifest": {"time": "2026-01-05T11:00:00.5Z"}, "resources": [` + strings.Join(append([]string{provider}, resources...), ",") + `]}`
}

func export(resources ...string) string {
	return `{"version": 3, "deployment": ` + deployment(resources...) + `}`
}

func resource(token, name, members string) string {
	return fmt.Sprintf(`{"urn": "%s%s::%s", "custom": true, "type": %[2]q, "provider": "%[4]s::1", %[5]s}`, urnPrefix, token, name, providerURN, members)
}

func topic(members string) string {
	return resource(topicToken, "r", `"id": "projects/p/topics/t", `+members)
}

func twins(merged, effective string) string {
	return `"outputs": {"pulumiLabels": ` + merged + `, "effectiveLabels": ` + effective + `}`
}

func preview(steps ...string) string {
	return `{"config": {"gcp:project": "p"}, "steps": [` + strings.Join(steps, ",") + `], "changeSummary": {}}`
}

func step(op, states string) string { return `{"op": "` + op + `", ` + states + `}` }

var hiddenTopic = topic(`"inputs": {"name": "t", "labels": {"env": "dev"}}, ` + twins(`"[secret]"`, `"[secret]"`))

var documents = []struct {
	name, text string
	want       []string
}{
	{
		"the provider's blanket secrecy marks nothing",
		export(topic(`"inputs": {"labels": {"costCentre": "7", "__defaults": []}}, ` +
			twins(plaintext(`{"costCentre": "7", "blank": "", "goog-pulumi-provisioned": "true"}`), plaintext(`{"costCentre": "7", "blank": "", "foreign": ""}`)))),
		[]string{topicName, "  labels: blank=(platform) costCentre=7 goog-pulumi-provisioned=true(client) seen[blank costCentre foreign]"},
	},
	{
		"the user's secret is sensitive, however deep it is wrapped",
		export(topic(`"inputs": {"labels": {"s": ` + plaintext(`"x"`) + `}}, ` + twins(plaintext(`{"s": `+plaintext(`"x"`)+`}`), plaintext(`{"s": "x"}`)))),
		[]string{topicName, "  labels: s=x seen[s] sensitive[s]"},
	},
	{
		"encrypted outputs give way to the inputs and the provider's defaults",
		export(topic(`"inputs": {"labels": {"team": "mine", "s": ` + ciphertext("a") + `}}, ` + twins(ciphertext("b"), ciphertext("c")))),
		[]string{topicName, "  labels: blank=(platform) s=? team=mine sensitive[s]"},
	},
	{
		"encrypted inputs are unknown",
		export(topic(`"inputs": {"labels": ` + ciphertext("a") + `}, ` + twins(ciphertext("b"), ciphertext("c")))),
		[]string{topicName, "  labels: unknown sensitive[*]"},
	},
	{
		"an old provider is authoritative and has no defaults",
		export(topic(`"inputs": {"labels": {"env": "prod"}}, "outputs": {"labels": {"env": "prod", "foreign": "x"}}`)),
		[]string{topicName, "  labels: authoritative env=prod seen[env foreign]"},
	},
	{
		"nested maps are in camel case",
		export(resource("gcp:sql/databaseInstance:DatabaseInstance", "r",
			`"id": "db", "inputs": {"settings": {"userLabels": {"a_b": "1"}}}, "outputs": {"project": "p", "name": "db", "settings": {"userLabels": {"a_b": "1"}}}`)),
		[]string{"//cloudsql.googleapis.com/projects/p/instances/db", "  labels: authoritative a_b=1 seen[a_b]"},
	},
	{
		"what is read, replaced or already deleted claims nothing",
		export(topic(`"external": true`), topic(`"pendingReplacement": true`), topic(`"delete": true, "inputs": {"labels": {"a": "old"}}`), topic(`"outputs": {}`)),
		[]string{topicName},
	},
	{
		"Kubernetes",
		export(
			resource("kubernetes:apps/v1:Deployment", "r", `"inputs": {"metadata": {"labels": {"a": "1"}}},
				"outputs": {"metadata": {"name": "web", "namespace": "shop", "uid": "u1", "labels": {"a": "1", "b": "2"}}}`),
			resource("kubernetes:core/v1:NamespacePatch", "r", `"inputs": {"metadata": {"name": "shop", "annotations": {"a": "1"}}}`),
			resource("kubernetes:core/v1:ConfigMap", "r", `"inputs": {"metadata": {"labels": {"a": "1"}}}`),
		),
		[]string{
			"namespaces/shop/apps/deployments/web u1", "  labels: a=1 seen[a b]",
			"namespaces/shop", "  annotations: partial a=1",
			"unsupported kubernetes:core/v1:ConfigMap 1",
		},
	},
	{
		"a preview's outcome comes from its inputs",
		preview(step("update", `"oldState": `+hiddenTopic+`, "newState": `+topic(`"inputs": {"labels": {"env": "prod", "at": `+unknown+`, "s": "[secret]"}}`))),
		[]string{"keep " + topicName, "  labels: at=? env=prod s=? sensitive[s]"},
	},
	{
		"a preview names a new resource from the stack's configuration",
		preview(step("create", `"newState": `+resource(topicToken, "r", `"inputs": {"name": "t", "labels": `+unknown+`}`))),
		[]string{"create " + topicName, "  labels: unknown"},
	},
	{
		"a replacement counts once",
		preview(
			step("create-replacement", `"oldState": `+hiddenTopic+`, "newState": `+hiddenTopic),
			step("replace", `"oldState": `+hiddenTopic+`, "newState": `+resource(topicToken, "r", `"inputs": {"name": "u"}`)),
			step("delete-replaced", `"oldState": `+hiddenTopic),
		),
		[]string{"delete " + topicName, "create //pubsub.googleapis.com/projects/p/topics/u"},
	},
	{
		"a token that changed case is a rename",
		preview(
			step("create", `"newState": `+resource("gcp:serviceaccount/account:Account", "ci", `"inputs": {"accountId": "ci"}`)),
			step("delete", `"oldState": `+resource("gcp:serviceAccount/account:Account", "ci", `"outputs": {"accountId": "ci", "project": "p"}`)),
		),
		[]string{`rename aliases: ["` + urnPrefix + `gcp:serviceAccount/account:Account::ci"]`},
	},
}

func TestDocuments(t *testing.T) {
	for _, tt := range documents {
		t.Run(tt.name, func(t *testing.T) { iactest.Expect(t, iactest.Read(t, tt.text), tt.want...) })
	}
}

func TestEnvelopes(t *testing.T) {
	written := time.Date(2026, 1, 5, 11, 0, 0, 5e8, time.UTC).UnixNano()
	tests := []struct {
		text, lineage string
		serial        int64
		interrupted   bool
	}{
		{export(), "shop/prod", written, false},
		{`{"version": 4, "checkpoint": {"stack": "prod", "latest": ` + deployment() + `}}`, "shop/prod", written, false},
		{`{"version": 3, "checkpoint": {"stack": "organization/shop/prod"}}`, "shop/prod", 0, false},
		{`{"version": 3, "deployment": {"manifest": {"time": "0001-01-01T00:00:00Z"}, "pending_operations": [{"type": "creating"}]}}`, "", 0, true},
	}
	for i, tt := range tests {
		doc := iactest.Read(t, tt.text)
		if doc.Tool != ownership.Pulumi || doc.Plan || doc.Lineage != tt.lineage || doc.Serial != tt.serial || doc.Interrupted != tt.interrupted {
			t.Errorf("%d: got %+v", i, doc)
		}
	}
}

func TestIgnoreChanges(t *testing.T) {
	for paths, want := range map[string]ownership.Ignore{
		`"name"`:                          {},
		`"labels"`:                        {Keys: label.Patterns{"*"}},
		`"labels[*]"`:                     {Keys: label.Patterns{"*"}},
		`"labels.env", "labels[\"a.b\"]"`: {Keys: label.Patterns{"env", "a.b"}},
		`"pulumiLabels"`:                  {All: true},
		`"*"`:                             {All: true},
	} {
		got := iactest.Read(t, export(topic(`"ignoreChanges": [`+paths+`]`))).Resources[0].Maps[0].Ignore
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", paths, diff)
		}
	}
}

func TestSeenMarkFollowsTheCiphertext(t *testing.T) {
	mark := func(effective string) string {
		return iactest.Read(t, export(topic(twins(ciphertext("a"), ciphertext(effective))))).Resources[0].Maps[0].SeenMark
	}
	if first, same, other := mark("b"), mark("b"), mark("c"); first == "" || first != same || first == other {
		t.Errorf("marks = %q, %q, %q", first, same, other)
	}
}

func FuzzPulumi(f *testing.F) {
	seeds := []string{export(topic(`"ignoreChanges": ["labels[\"a.b\"]", "*"]`))}
	for _, tt := range documents {
		seeds = append(seeds, tt.text)
	}
	iactest.Fuzz(f, seeds...)
}
