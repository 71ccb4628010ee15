package tfcode

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// coder writes random code that Terraform accepts.
type coder struct {
	*rand.Rand
	// texts and maps are the references that may be used.
	texts, maps []string
}

func (c *coder) pick(from ...string) string { return from[c.IntN(len(from))] }
func (c *coder) key() string                { return c.pick("a", "b", "c", "d") }

// fill replaces each placeholder of one of some forms: T is a text, M a map, B a boolean and K a key.
func (c *coder) fill(depth int, forms ...string) string {
	var out strings.Builder
	for _, r := range c.pick(forms...) {
		switch r {
		case 'T':
			out.WriteString(c.text(depth - 1))
		case 'M':
			out.WriteString(c.mapOfTexts(depth - 1))
		case 'B':
			out.WriteString(c.fill(depth-1, "true", "false", "(T == T)", "(length(M) > 1)", `contains(keys(M), "K")`, `can(M["K"])`, `startswith(T, "x")`,
				`anytrue([for v in M : v == ""])`, `alltrue([T != "x", true])`, `(length(T) > 1)`))
		case 'K':
			out.WriteString(c.key())
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (c *coder) text(depth int) string {
	if depth <= 0 {
		return c.pick(append([]string{`"x"`, `"Y-1"`, `""`, `"z_z"`, `tostring(7)`, `tostring(1.50)`, `tostring(true)`, "terraform.workspace", "basename(path.module)"}, c.texts...)...)
	}
	return c.fill(depth, "T", "lower(T)", "upper(T)", `"${T}-${T}"`, "(B ? T : T)", `coalesce(T, T, "none")`, `lookup(M, "K", T)`, `try(M["K"], T)`,
		`replace(T, "/[x-y]/", "$0_")`, `replace(T, "-", "")`, `join("_", values(M))`, `format("%s%03d", T, length(M))`, "substr(T, 1, 3)", "substr(md5(T), 0, 4)",
		`element(split("-", T), 3)`, `trimsuffix(T, "1")`, "one([T])", `"%{if B}y%{else}n%{endif}"`, `join("", sort(distinct(compact([T, T]))))`, "title(T)",
		"base64decode(base64encode(T))", "urlencode(T)", `tostring(index([T, "x", ""], "x"))`, "tostring(sum([length(M), pow(2, 3)]))",
		`templatefile("${path.root}/t/one.tpl", { v = T, m = M })`, `join("_", fileset("${path.root}/t", "**/*.tpl"))`, "nonsensitive(sensitive(T))", `[for v in [T, T] : v][1]`, `([{ n = T }][*].n)[0]`)
}

func (c *coder) mapOfTexts(depth int) string {
	if depth <= 0 {
		return c.pick(append([]string{"{}", `{ a = "x", b = "y" }`, `{ c = "1" }`}, c.maps...)...)
	}
	return c.fill(depth, "M", "{ K = T }", `{ K = T, "K" = T, ("K") = T }`, "merge(M, M)", "merge(M, null, M, M)", "merge([M, M]...)", "(B ? tomap(M) : tomap(M))",
		"{ for k, v in M : k => T if B }", `{ for k, v in M : "${k}-x" => lower(v) }`, `zipmap(["a", "d"], [T, T])`, "jsondecode(jsonencode(M))", "yamldecode(yamlencode(M))",
		`lookup({ prod = M }, terraform.workspace, M)`, `{ for k in toset(["K", "K"]) : k => T }`)
}

// buckets writes resources with each kind of repetition.
func (c *coder) buckets(count int, providers ...string) (code string) {
	for i := range count {
		inner, repetition := *c, ""
		switch c.IntN(4) {
		case 0:
			repetition, inner.texts = "count = 2", append([]string{"tostring(count.index)"}, c.texts...)
		case 1:
			repetition = "for_each = { one = " + c.mapOfTexts(1) + `, "t.w\"o" = {} }`
			inner.texts, inner.maps = append([]string{"each.key"}, c.texts...), append([]string{"each.value"}, c.maps...)
		}
		labels := inner.fill(3, "M", "M", "M", "merge(M, { K = null })", "merge(M, { K = 10, n = false })", "null")
		code += fmt.Sprintf("resource \"google_storage_bucket\" \"b%d\" {\n name = \"bucket\"\n location = \"US\"\n provider = %s\n %s\n labels = %s\n}\n",
			i, c.pick(providers...), repetition, labels)
	}
	return code
}

func (c *coder) root() files {
	module := coder{c.Rand, []string{"var.settings.team", "var.strict"}, []string{"var.labels"}}
	code := files{"m/main.tf": `variable "labels" { type = map(string) }
variable "settings" { type = object({ team = optional(string, "core") }) }
variable "strict" {
  nullable = false
  default  = "fallback"
}
terraform {
  required_providers {
    google = { source = "registry.terraform.io/hashicorp/google" }
  }
}
output "labels" { value = ` + module.mapOfTexts(2) + " }\n" + module.buckets(4, "google")}
	code["t/one.tpl"], code["t/sub/two.tpl"] = "${upper(v)}%{ for k, _ in m }-${k}%{ endfor }", ""
	code["variables.tf"] = "variable \"plain\" { default = \"p\" }\nvariable \"given\" { default = \"weak\" }\nvariable \"labels\" {\n type = map(string)\n default = { a = \"weak\" }\n}\n"
	code["terraform.tfvars"], code["z.auto.tfvars.json"] = "given = \"g\"\nlabels = { b = 2 }", `{"given": "auto"}`
	c.texts, c.maps = []string{"var.plain", "var.given"}, []string{"var.labels"}
	defaults := c.mapOfTexts(1)
	code["provider_override.tf"] = "provider \"google\" {\n default_labels = " + defaults + "\n}\n"
	code["alias.tf"] = "provider \"google\" {\n alias = \"other\"\n project = \"p\"\n access_token = \"dummy\"\n default_labels = " + c.mapOfTexts(1) + "\n}\n"
	main := "resource \"terraform_data\" \"made\" {\n input = { a = \"made\" }\n}\n"
	c.texts, c.maps = append(c.texts, "terraform_data.made.output.a"), append(c.maps, "terraform_data.made.output")
	for i := range 6 {
		main += fmt.Sprintf("locals {\n text%d = %s\n map%[1]d = %[3]s\n}\n", i, c.text(2), c.mapOfTexts(2))
		c.texts, c.maps = append(c.texts, fmt.Sprint("local.text", i)), append(c.maps, fmt.Sprint("local.map", i))
	}
	for i, repetition := range []string{"", "providers = { google = google.other }", `for_each = toset(["x", "y"])`} {
		main += fmt.Sprintf("module \"m%d\" {\n source = \"./m\"\n %s\n labels = %s\n settings = %s\n strict = %s\n}\n",
			i, repetition, c.mapOfTexts(2), c.fill(2, "{}", "{ team = T, extra = 1 }"), c.fill(2, "null", "T"))
	}
	c.maps = append(c.maps, "module.m0.labels", `module.m2["y"].labels`)
	code["main.tf"] = main + c.buckets(60, "google", "google.other")
	return code
}

// plannedLabels returns what the provider would send for each bucket. A first apply makes all that they refer to.
func plannedLabels(t *testing.T, dir, program string) map[string]map[string]string {
	cloud := terraformtest.NewCloud()
	defer cloud.Close()
	w, err := terraformtest.NewWorkdir(dir, testenv.Tool(t, program), testenv.Plugins(t), cloud)
	if err == nil {
		err = w.Init(t.Context())
	}
	var out []byte
	for _, args := range [][]string{{"workspace", "new", "prod"}, {"apply", "-auto-approve", "-target=terraform_data.made"}, {"plan", "-out=plan"}, {"show", "-json", "plan"}} {
		if err == nil {
			out, err = w.Run(t.Context(), args...)
		}
	}
	var plan struct {
		Changes []struct {
			Address, Type string
			Change        struct {
				After struct {
					Labels map[string]string `json:"terraform_labels"`
				}
			}
		} `json:"resource_changes"`
	}
	if err := errors.Join(err, json.Unmarshal(out, &plan)); err != nil {
		t.Fatal(err)
	}
	planned := map[string]map[string]string{}
	for _, c := range plan.Changes {
		if c.Type == "google_storage_bucket" {
			delete(c.Change.After.Labels, "goog-terraform-provisioned")
			planned[c.Address] = c.Change.After.Labels
		}
	}
	return planned
}

var roots = flag.Uint64("roots", 3, "how many random roots to plan")

func TestAnEvaluatedLabelIsWhatTheRealPlanHas(t *testing.T) {
	for seed := range *roots {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dir := write(t, (&coder{Rand: rand.New(rand.NewPCG(seed, 0))}).root())
			planned := plannedLabels(t, dir, []string{"terraform", "terraform", "tofu"}[seed%3])
			_, result := evaluateAt(t, dir, ".", nil)
			if diff := cmp.Diff(sortedKeys(planned), sortedKeys(result.Instances)); diff != "" {
				t.Fatalf("the addresses differ (-planned +evaluated):\n%s", diff)
			}
			keys, known := 0, 0
			for address, labels := range planned {
				m := result.Instances[address].Maps[label.FieldLabels]
				for _, key := range slices.Concat(sortedKeys(labels), sortedKeys(m.Keys)) {
					value, isPlanned := labels[key]
					want, isKnown := m.Wants(key)
					keys++
					if isKnown {
						known++
					}
					// The provider plans nothing for a key whose value is "".
					if isKnown && (want.Value != label.ValueOf(value) || isPlanned && !want.Present) {
						t.Errorf("%s has %s=%v, and the plan has %q (%v)", address, key, want, value, isPlanned)
					}
				}
			}
			t.Logf("%d buckets; %d of %d keys are known", len(planned), known, keys)
			if known*5 < keys {
				t.Error("too few keys are known for the comparison to mean much")
			}
		})
	}
}
