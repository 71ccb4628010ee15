package tfcode

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

func labelled(labels string) string {
	return `resource "google_pubsub_topic" "r" {` + "\n  labels = " + labels + "\n}\n"
}

// describeLabels gives a line for each map: its address, and each key with its value and place. "?" is unknown, and
// "…" stands for further keys.
func describeLabels(top string, result *Result) (lines []string) {
	for _, address := range sortedKeys(result.Instances) {
		for field, m := range result.Instances[address].Maps {
			words := []string{strings.ReplaceAll(address, "google_pubsub_topic.", "")}
			if field != label.FieldLabels {
				words[0] += " " + string(field)
			}
			for _, name := range sortedKeys(m.Keys) {
				if k := m.Keys[name]; k.Certainty == ownership.Certain {
					words = append(words, fmt.Sprintf("%s=%s@%s:%d", name, k.Value, RelativePath(top, k.At.Path), k.At.Line))
				} else {
					words = append(words, name+"=?")
				}
			}
			if !m.hasAllKeys {
				words = append(words, "…")
			}
			if len(words) > 1 || field == label.FieldLabels {
				lines = append(lines, strings.Join(words, " "))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func evaluateAt(t *testing.T, top, dir string, env map[string]string) (*Root, *Result) {
	t.Helper()
	root, err := rootAt(t, top, dir, func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	result, err := root.Evaluate(t.Context(), Settings{Workspace: "prod"})
	if err != nil {
		t.Fatal(err)
	}
	return root, result
}

func expectLabels(t *testing.T, root *Root, result *Result, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, describeLabels(root.checkout.Top, result)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWhichLineSetsALabel(t *testing.T) {
	const passOn = "variable \"labels\" {\n  type    = map(string)\n  default = {}\n}\n"
	for name, tc := range map[string]struct {
		code files
		env  map[string]string
		want []string
	}{
		"the last argument of a merge": {
			code: files{"main.tf": labelled("merge(local.a, null, local.b)"), "l.tf": "locals {\n a = { x = 1, y = 2 }\n b = { y = true }\n}"},
			want: []string{"r x=1@l.tf:2 y=true@l.tf:3"},
		},
		"a template, and a function that makes a value": {
			code: files{"main.tf": labelled("{\n a = \"x-${terraform.workspace}\"\n b = lower(local.b)\n c = \"${local.b}\"\n}"), "l.tf": `locals { b = "B" }`},
			want: []string{"r a=x-prod@main.tf:3 b=b@main.tf:4 c=B@l.tf:1"},
		},
		"what a function chooses": {
			code: files{"main.tf": labelled("{\n a = lookup(local.m, \"k\", \"d\")\n b = try(local.m.no,\n \"t\")\n c = coalesce(\"\", local.m[\"k\"])\n}"), "l.tf": `locals { m = { k = "v" } }`},
			want: []string{"r a=v@l.tf:1 b=t@main.tf:5 c=v@l.tf:1"},
		},
		"nested loops": {
			code: files{"main.tf": "resource \"google_pubsub_topic\" \"r\" {\n for_each = { for t in flatten(values(local.teams)) : t.name => t }\n labels = each.value.labels\n}",
				"l.tf": "locals {\n teams = {\n x = [{ name = \"a\", labels = { n = 1 } }]\n y = [{ name = \"b\", labels = { n = 2 } }]\n }\n}"},
			want: []string{`r["a"] n=1@l.tf:3`, `r["b"] n=2@l.tf:4`},
		},
		"a module's count, and another's output": {
			code: files{
				"main.tf":   call("l", "./l") + "module \"m\" {\n source = \"./m\"\n count = 2\n labels = merge(module.l.labels, { i = count.index })\n}",
				"l/main.tf": `output "labels" { value = { a = "b" } }`, "m/main.tf": passOn + labelled("var.labels"),
			},
			want: []string{"module.m[0].r a=b@l/main.tf:1 i=0@main.tf:5", "module.m[1].r a=b@l/main.tf:1 i=1@main.tf:5"},
		},
		"the defaults of a provider that is passed": {
			code: files{
				"main.tf": "provider \"google\" { default_labels = { p = 1 } }\nprovider \"google\" {\n alias = \"b\"\n default_labels = { p = 2, own = 0 }\n}\n" +
					"module \"m\" {\n source = \"./m\"\n providers = { google = google.b }\n}\n" + labelled("null"),
				"m/main.tf": labelled("{ own = 1 }"),
			},
			want: []string{"module.m.r own=1@m/main.tf:2 p=2@main.tf:4", "r p=1@main.tf:1"},
		},
		"files of variables, and the environment": {
			code: files{
				"main.tf":          "variable \"a\" {}\nvariable \"b\" {}\nvariable \"c\" { default = 0 }\nvariable \"d\" {}\n" + labelled("{ a = var.a, b = var.b, c = var.c, d = var.d }"),
				"terraform.tfvars": "a = 1\nb = 1", "x.auto.tfvars.json": `{"b": "${2}"}`,
			},
			env:  map[string]string{"TF_VAR_a": "9", "TF_VAR_c": "3"},
			want: []string{"r a=1@terraform.tfvars:1 b=${2}@x.auto.tfvars.json:1 c=3@main.tf:6 d=?"},
		},
		"an override, and JSON": {
			code: files{
				"main.tf":          labelled("{ a = 1 }"),
				"override.tf.json": "{\"locals\": {\"x\": \"y\"},\n\"resource\": {\"google_pubsub_topic\": {\"r\": {\"labels\": {\n\"b\": \"${local.x}\",\n\"c\": \"c\"}}}}}",
			},
			want: []string{"r b=y@override.tf.json:1 c=c@override.tf.json:4"},
		},
		"nested and dynamic blocks": {
			code: files{"main.tf": "resource \"google_cloud_run_v2_service\" \"s\" {\n dynamic \"template\" {\n for_each = [{ a = 1 }]\n content { labels = template.value }\n }\n}"},
			want: []string{"google_cloud_run_v2_service.s", "google_cloud_run_v2_service.s template.labels a=1@main.tf:3"},
		},
		"a download of another version or ref": {
			code: files{
				"main.tf": "module \"a\" {\n source = \"acme/topic/google\"\n version = \"~> 2.0\"\n}\n" +
					call("b", "git::https://example.com/m.git?ref=v2") + call("c", "git::https://example.com/m.git?ref=v1"),
				".terraform/m/main.tf": labelled("{ a = 1 }"),
				".terraform/modules/modules.json": `{"Modules": [{"Key": "a", "Version": "1.0.0", "Dir": ".terraform/m"},
					{"Key": "b", "Source": "git::https://example.com/m.git?ref=v1", "Dir": ".terraform/m"},
					{"Key": "c", "Source": "git::https://example.com/m.git?ref=v1", "Dir": ".terraform/m"}]}`,
			},
			want: []string{"module.c.r a=1@.terraform/m/main.tf:2"},
		},
		"a module where TF_DATA_DIR has it": {
			code: files{
				"main.tf": call("m", "acme/topic/google"), "data/modules/m/main.tf": labelled("{ a = 1 }"),
				"data/modules/modules.json": `{"Modules": [{"Key": "m", "Dir": "data/modules/m"}]}`,
			},
			env:  map[string]string{"TF_DATA_DIR": "data"},
			want: []string{"module.m.r a=1@data/modules/m/main.tf:2"},
		},
		"a sensitive value": {
			code: files{"main.tf": "variable \"s\" {\n sensitive = true\n default = \"secret\"\n}\n" + labelled("tomap({ a = var.s, b = \"b\" })")},
			want: []string{"r a=(sensitive)@main.tf:3 b=b@main.tf:6"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			root, result := evaluateAt(t, write(t, tc.code), ".", tc.env)
			expectLabels(t, root, result, tc.want...)
		})
	}
}

func TestWhatCannotBeKnownIsUnknown(t *testing.T) {
	outside := write(t, files{"secret": "text"})
	for labels, want := range map[string]string{
		`{ a = data.x.y.z, b = 1 }`:                                                         "r a=? b=1@main.tf:2",
		`merge({ a = 1 }, data.x.y.z, { b = 2 })`:                                           "r a=? b=2@main.tf:2 …",
		`{ (data.x.y.z) = 1, b = 2 }`:                                                       "r …",
		`{ a = try(uuid(), "x"), b = try(provider::x::y(), 1) }`:                            "r a=? b=?",
		`{ a = try(file("missing"), "x"), b = fileexists("missing") }`:                      "r a=? b=?",
		`{ a = try(module.remote.out, "x"), b = try(local.broken, "x") }`:                   "r a=? b=?",
		`{ a = file("` + outside + `/secret"), b = file("link"), c = file(".git/config") }`: "r a=? b=? c=?",
		`{ a = local.cycle, b = path.cwd, c = format("%999999999s", "") }`:                  "r a=? b=? c=?",
		`local.merged`: "r a=1@l.tf:4 …",
	} {
		top := write(t, files{
			"main.tf": labelled(labels) + call("remote", "acme/x/google"), ".git/config": "token",
			"l.tf": "locals {\n cycle = local.cycle.x\n broken = 1 + \"a\"\n merged = merge(local.merged, { a = 1 })\n}",
		})
		if err := os.Symlink(filepath.Join(outside, "secret"), filepath.Join(top, "link")); err != nil {
			t.Fatal(err)
		}
		root, result := evaluateAt(t, top, ".", nil)
		expectLabels(t, root, result, want)
	}
}

func TestAModuleOutsideTheCheckoutIsNamed(t *testing.T) {
	top := write(t, files{"repo/main.tf": call("m", "../m"), "m/main.tf": labelled("{ a = 1 }")})
	root, result := evaluateAt(t, filepath.Join(top, "repo"), ".", nil)
	if len(result.Instances) > 0 || len(root.Warnings) != 1 || !strings.Contains(root.Warnings[0], "module.m is not installed") {
		t.Errorf("it has %d instances, and warns %q", len(result.Instances), root.Warnings)
	}
}

func TestEvaluationStopsAtItsLimits(t *testing.T) {
	doubling := "locals {\n t0 = \"0123456789abcdef\"\n"
	for i := range 40 {
		doubling += fmt.Sprintf(" t%d = \"${local.t%d}${local.t%[2]d}\"\n", i+1, i)
	}
	for limit, code := range map[string]string{
		"200,000 instances": "resource \"google_pubsub_topic\" \"r\" { count = 1e12 }",
		"16 MiB":            doubling + "}\n" + labelled("{ a = local.t40 }"),
		"million steps":     "locals { n = range(1000) }\n" + labelled("{ a = length([for a in local.n : [for b in local.n : [for c in local.n : c]]]) }"),
	} {
		root, err := rootAt(t, write(t, files{"main.tf": code}), ".", noEnvironment)
		if err == nil {
			_, err = root.Evaluate(t.Context(), Settings{})
		}
		if !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), limit) {
			t.Errorf("past %s, the error is %v", limit, err)
		}
	}
}

func TestAnInstanceIsFoundAtItsFormerAddress(t *testing.T) {
	const moves = "moved {\n from = google_pubsub_topic.first[0]\n to = google_pubsub_topic.second\n}\nmoved {\n from = google_pubsub_topic.second\n to = module.m.google_pubsub_topic.r\n}\n"
	_, result := evaluateAt(t, write(t, files{"main.tf": call("m", "./m") + moves, "m/main.tf": labelled("{}")}), ".", nil)
	if in := result.Find("google_pubsub_topic.first[0]"); in == nil || in.Address != "module.m.google_pubsub_topic.r" {
		t.Errorf("it is found as %+v", in)
	}
}

func TestWhatABackendNames(t *testing.T) {
	for settings, want := range map[string]Backend{
		"":                   {},
		`backend "local" {}`: {},
		"backend \"gcs\" {\n bucket = \"b\"\n prefix = \"/p/q/\"\n}":                      {Prefix: "b/p/q/"},
		`backend "gcs" { bucket = "b" }`:                                                  {Prefix: "b/", MayBePartial: true},
		`backend "gcs" { prefix = "p" }`:                                                  {WhyUnknown: "its backend's bucket is not in the code"},
		`backend "s3" {}`:                                                                 {WhyUnknown: `a backend of the type "s3" does not name its stacks`},
		"cloud {\n organization = \"o\"\n workspaces { name = \"w\" }\n}":                 {Stack: "o/w"},
		"cloud {\n organization = \"o\"\n workspaces { tags = [\"w\"] }\n}":               {WhyUnknown: "it does not give its organization and its workspace's name"},
		"backend \"remote\" {\n organization = \"o\"\n workspaces { prefix = \"w-\" }\n}": {Prefix: "o/w-", HidesWorkspace: true},
	} {
		if root, _ := evaluateAt(t, write(t, files{"main.tf": "terraform {\n" + settings + "\n}"}), ".", nil); root.Backend != want {
			t.Errorf("%s gives %+v, want %+v", settings, root.Backend, want)
		}
	}
	initialized := files{"main.tf": "terraform {\n backend \"gcs\" {}\n}", ".terraform/terraform.tfstate": `{"backend": {"type": "gcs", "config": {"bucket": "b", "prefix": "p"}}}`}
	if root, _ := evaluateAt(t, write(t, initialized), ".", nil); root.Backend.Prefix != "b/p/" {
		t.Errorf("after init it is %+v", root.Backend)
	}
}

func TestAResourceInADownloadIsAtItsCall(t *testing.T) {
	top := write(t, files{
		"main.tf": "\n" + call("m", "acme/topic/google"), ".terraform/m/main.tf": labelled("{}"),
		".terraform/modules/modules.json": `{"Modules": [{"Key": "m", "Dir": ".terraform/m"}]}`,
	})
	root, result := evaluateAt(t, top, ".", nil)
	if at := result.Instances["module.m.google_pubsub_topic.r"].At; root.checkout.Relative(at.Path) != "main.tf" || at.Line != 2 {
		t.Errorf("it is at %+v", at)
	}
}
