package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

func parse(t *testing.T, text string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

type badFile struct{ text, want string }

// malformed files are refused by the schema too.
var malformed = []badFile{
	{"# a comment\nstrickt: true", `line 2: strickt: unknown key; did you mean "strict"?`},
	{"rules:\n  - ignore: true\n    match:\n      asset-type: x", `line 4: rules[0].match.asset-type: unknown key; did you mean "asset_type"?`},
	{"grouping:\n  intervall: 1m", `line 2: grouping.intervall: unknown key; did you mean "interval"?`},
	{"- strict", `line 1: the policy: must be a mapping`},
	{"strict: yes", "line 1: strict: must be true or false"},
	{"rules: {ignore: true}", "line 1: rules: must be a list"},
	{"rules:\n  -\n  - ignore: true", "line 2: rules[0]: has no value"},
	{"rules:\n  - match: {key: env}", "line 2: rules[0]: does nothing"},
	{"rules:\n  - ignore: true\n    match:\n      key:", "line 4: rules[0].match.key: has no value"},
	{"rules:\n  - {ignore: true, match: {key: []}}", "line 2: rules[0].match.key: is an empty list"},
	{"rules:\n  - {ignore: true, match: {owner: platfor}}", `no owner matches "platfor"; did you mean "platform"?`},
	{"rules:\n  - {ignore: true, match: {field: [labels, label]}}", `no field matches "label"; did you mean "labels"?`},
	{"rules:\n  - {ignore: true, match: {severity: info}}", "only routes can match on it"},
	{"rules:\n  - severity: inf", `line 2: rules[0].severity: "inf" is no severity; did you mean "info"?`},
	{"require:\n  - match: {project: shop}", `line 2: require[0]: needs "labels"`},
	{"require:\n  - {match: {key: env}, labels: {env: {}}}", "require[0].match.key: a requirement selects whole resources"},
	{"require:\n  - {severity: drift, labels: {env: {}}}", `require[0].severity: "drift" is no severity of a breach`},
	{"require:\n  - labels: {env: {values: []}}", "require[0].labels.env.values: is an empty list"},
	{"require:\n  - labels: {env: {values: [a], pattern: a}}", `takes "values" or "pattern", not both`},
	{"require:\n  - labels: {env: {value: [a]}}", `did you mean "values"?`},
	{"routes:\n  - match: {key: env}", `line 2: routes[0]: needs "to"`},
	{"destinations:\n  slack: {webhook_env: URL}", "line 2: destinations.slack: the environment defines this destination"},
	{"destinations:\n  a: {}", "needs exactly one of"},
	{"destinations:\n  a: {webhook_env: URL, slack_channel: C1}", "needs exactly one of"},
	{"destinations:\n  a: {webhook_env: URL, slack_token_env: TOKEN}", "goes only with slack_channel"},
	{"destinations:\n  a: {topic: projects/example/topics/}", "must be projects/PROJECT/topics/TOPIC"},
	{"destinations:\n  a:\n    webhook_env: https://hooks.example/s3cret", "line 3: destinations.a.webhook_env: must be the name of an environment variable"},
	{"stacks:\n  web/prod.eu:\n    cluster: main", "line 3: stacks.web/prod.eu.cluster: must be projects/"},
	{"stacks:\n  web:\n    clusters: {eu: main}", "line 3: stacks.web.clusters.eu: must be projects/"},
	{"\nlock_ttl: 3", `line 2: lock_ttl: "3" is not a positive duration`},
	{"history: 0d", `line 1: history: "0d" is not a positive duration`},
	{"history: [1d]", "must be a single value"},
	{"grouping: {burst: 0}", "must be at least 1"},
	{"grouping: {burst: many}", "must be a whole number"},
	{"flapping: {changes: 2}", "must be from 3 to 100"},
	{"reminder: {hour_utc: 24}", "must be from 0 to 23"},
}

// mistaken files have faults that a schema cannot see.
var mistaken = []badFile{
	{"strict: true\n\trules: []", "not valid YAML: line 2"},
	{"strict: true\nstrict: false", `line 2: mapping key "strict" already defined`},
	{"strict: true\n---\nrules: []", "one YAML document"},
	{"strict: true\n---\n---\nrules: []", "one YAML document"},
	{"rules:\n  - {ignore: true, match: {asset_type: storage.googleapis.com/bucket}}", `did you mean "storage.googleapis.com/Bucket"?`},
	{"rules:\n  - {ignore: true, match: {asset_type: blockchainnodeengine.googleapis.com/BlockchainNode}}", `nothing is spelled like it`},
	{"destinations:\n  billing: {slack_channel: C1}\nroutes:\n  - to: biling", `line 4: routes[0].to: no destination is named "biling"; did you mean "billing"?`},
	{"destinations:\n  a: {slack_channel: C1}\n  b: {slack_channel: C1}", `line 3: destinations.b: is the same place as "a"`},
	{"stacks:\n  a: {alias: web}\n  b: {alias: web}", `line 3: stacks.b.alias: "web" already names another stack`},
	{"require:\n  - labels: {CostCenter: {}}", "line 2: require[0].labels.CostCenter: Google would not accept this key"},
	{"require:\n  - labels: {app.kubernetes.io/name: {}}", "Google would not accept this key"},
	{"require:\n  - labels:\n      env: {values: [prod, Dev]}", `line 3: require[0].labels.env.values[1]: Google would not accept the value "Dev"`},
	{"require:\n  - labels: {env: {pattern: 'CC-[0-9]+'}}", "Google would not accept any value that matches this"},
	{"require:\n  - labels: {env: {pattern: '^CC-[0-9]+$'}}", "Google would not accept any value that matches this"},
	{"require:\n  - labels: {env: {pattern: '[A-Z]{2}-[0-9]+|n/a'}}", "Google would not accept any value that matches this"},
	{"require:\n  - {match: {asset_type: k8s.io/Namespace}, labels: {env: {values: [a-]}}}", `Kubernetes would not accept the value "a-"`},
	{"require:\n  - labels: {env: {pattern: 'a)|(b'}}", "line 2: require[0].labels.env.pattern: "},
	{"require:\n  - {match: {asset_type: k8s.io/Namespace}, labels: {-x: {}}}", "Kubernetes would not accept this key"},
	{"rules:\n  - {match: {kind: mising}, ignore: true}", `no kind matches "mising"; did you mean "missing"?`},
	{"rules:\n  - {match: {kind: added}, strict: true}", "apply before a key has a kind"},
	{"require:\n  - {match: {kind: missing}, labels: {env: {}}}", "require[0].match.kind: a requirement selects whole resources"},
	{"require:\n  - {match: {field: annotations}, labels: {env: {}}}", "annotations cannot be required"},
	{"require:\n  - {match: {field: template.labels, asset_type: storage.googleapis.com/Bucket}, labels: {env: {}}}", "names no map of labels that the matched types have"},
	{"require:\n  - {match: {field: template.labels}, labels: {app.kubernetes.io/name: {}}}", "Google would not accept this key"},
	{"require:\n  - {match: {field: node_config.labels}, labels: {-x: {}}}", "Kubernetes would not accept this key"},
	{"destinations:\n  a: {slack_channel: C1, slack_token_env: TFE_TOKEN}", "TFE_TOKEN can read states"},
	{"rules: &loop [*loop]", "must be a mapping"},
}

func TestAnErrorSaysWhereAndWhatToWrite(t *testing.T) {
	tooLarge := badFile{strings.Repeat("#", policy.MaxBytes+1), "larger than 256 KiB"}
	for _, files := range [][]badFile{malformed, mistaken, {tooLarge}} {
		for _, bad := range files {
			_, err := policy.Parse([]byte(bad.text))
			if err == nil || !strings.Contains(err.Error(), bad.want) || strings.Contains(err.Error(), "s3cret") {
				t.Errorf("%.80q\n got %v\nwant %s", bad.text, err, bad.want)
			}
		}
	}
}

func TestEveryMisspellingIsReportedAtOnce(t *testing.T) {
	_, err := policy.Parse([]byte("strickt: true\nlock_ttl: soon\nrule: []"))
	if err == nil || strings.Count(err.Error(), "line ") != 3 {
		t.Errorf("got %v, want three faults", err)
	}
}

func TestWhatAFileLeavesOutKeepsItsDefault(t *testing.T) {
	for _, text := range []string{"", "# nothing yet\n", "---\n", "strict: false\n---\n", "rules:\ngrouping:\nlock_ttl:\n"} {
		if diff := cmp.Diff(policy.Default(), parse(t, text)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
	want := policy.Default()
	want.Grouping.Wait, want.History = policy.Duration(90*time.Second), policy.Duration(7*24*time.Hour)
	if diff := cmp.Diff(want, parse(t, "grouping: {wait: 1m30s}\nhistory: 7d")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnchorsAndMerges(t *testing.T) {
	p := parse(t, `
rules:
  - {strict: true, match: &prod {project: prod-*}}
  - {strict: true, match: &env {key: env}}
  - {ignore: true, match: {<<: *prod, key: note}}
  - {ignore: true, match: {<<: [*prod, *env]}}
  - {ignore: true, match: {stack: &name web}}
stacks:
  web/prod: {alias: *name}`)
	for i, want := range []string{"project=prod-*", "key=env", "project=prod-* key=note", "project=prod-* key=env", "stack=web"} {
		if got := p.Rules[i].Match.String(); got != want {
			t.Errorf("rule %d matches %s, want %s", i, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(read(f, examplePath))
	for _, files := range [][]badFile{malformed, mistaken} {
		for _, bad := range files {
			f.Add([]byte(bad.text))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := policy.Parse(text)
		if err != nil {
			return
		}
		for _, to := range p.Route(envOfInvoices()) {
			if !p.Knows(to) {
				t.Errorf("a route leads to %q, which is no destination", to)
			}
		}
		if min(p.LockTTL, p.History, p.Grouping.Wait, p.Grouping.Interval, p.Flapping.Window, p.Flapping.Settle) <= 0 {
			t.Errorf("a duration is not positive: %+v", p)
		}
	})
}
