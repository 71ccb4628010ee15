package tfcode

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

type (
	files  = map[string]string
	fields = map[label.Field]ownership.Ignore
)

var everything = ownership.Ignore{All: true}

func keys(patterns ...label.Pattern) ownership.Ignore { return ownership.Ignore{Keys: patterns} }

func ignoring(resourceType, changes string) string {
	return `resource "` + resourceType + `" "r" {` + "\n  name = var.name\n  lifecycle { ignore_changes = " + changes + " }\n}\n"
}

func topic(changes string) string { return ignoring("google_pubsub_topic", changes) }

func call(name, source string) string {
	return `module "` + name + `" { source = "` + source + "\" }\n"
}

func write(t *testing.T, code files) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range code {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func noEnvironment(string) string { return "" }

func rootAt(t *testing.T, top, dir string, getenv func(string) string) (*Root, error) {
	t.Helper()
	c, err := Open(top, getenv)
	if err != nil {
		t.Fatal(err)
	}
	return c.Root(t.Context(), filepath.Join(top, dir))
}

func readIgnoresOf(t *testing.T, dir string) (ownership.Ignores, []string, error) {
	t.Helper()
	root, err := rootAt(t, dir, ".", noEnvironment)
	if err != nil {
		return nil, nil, err
	}
	return root.Ignores, root.Warnings, nil
}

func TestIgnoredPaths(t *testing.T) {
	tests := []struct {
		resourceType, changes string
		want                  fields
	}{
		{"google_pubsub_topic", `[labels]`, fields{"labels": keys("*")}},
		{"google_pubsub_topic", `[labels["a.b"], labels.env, name]`, fields{"labels": keys("a.b", "env")}},
		{"google_pubsub_topic", `["labels.env"]`, fields{"labels": keys("env")}},
		{"google_pubsub_topic", `["*"]`, fields{"labels": everything}},
		{"google_pubsub_topic", `[terraform_labels]`, fields{"labels": everything}},
		{"google_pubsub_topic", `[name]`, nil},
		{"google_secret_manager_secret", `all`, fields{"labels": everything, "annotations": everything}},
		{"google_secret_manager_secret", `[effective_annotations]`, fields{"annotations": everything}},
		{"google_container_cluster", `[resource_labels["env"]]`, fields{"labels": keys("env")}},
		{"google_monitoring_notification_channel", `[labels]`, nil},
		{"google_sql_database_instance", `[settings]`, fields{"labels": keys("*")}},
		{"google_cloud_run_v2_service", `[template[0]]`, fields{"template.labels": keys("*"), "template.annotations": keys("*")}},
		{"google_cloud_run_service", `[template.0.metadata.0.annotations["a/b"]]`, fields{"template.annotations": keys("a/b")}},
		{"kubernetes_namespace_v1", `[metadata[0].labels]`, fields{"labels": keys("*")}},
		{"kubernetes_annotations", `[annotations["note"]]`, fields{"annotations": keys("note")}},
		{"kubernetes_manifest", `[manifest.metadata.labels.env]`, fields{"labels": keys("env")}},
		{"aws_s3_bucket", `all`, nil},
	}
	for _, tt := range tests {
		t.Run(tt.resourceType+" "+tt.changes, func(t *testing.T) {
			got, _, err := readIgnoresOf(t, write(t, files{"main.tf": ignoring(tt.resourceType, tt.changes)}))
			if err != nil || got == nil {
				t.Fatalf("Read() = %v, %v", got, err)
			}
			if diff := cmp.Diff(tt.want, got[tt.resourceType+".r"]); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestFilesAndModules(t *testing.T) {
	const block = "google_pubsub_topic.r"
	env := fields{"labels": keys("env")}
	tests := []struct {
		name     string
		code     files
		want     ownership.Ignores
		warnings []string
	}{
		{
			name: "JSON",
			code: files{"main.tf.json": `{"resource": {"google_pubsub_topic": {"r": {"lifecycle": {"ignore_changes": ["labels[\"env\"]"]}}}}}`},
			want: ownership.Ignores{block: env},
		},
		{
			name: "an override replaces the list",
			code: files{"main.tf": topic("[labels.team]"), "a_override.tf": topic("[labels.env]"), "override.tf": topic("[]")},
			want: ownership.Ignores{block: env},
		},
		{
			name: "a tofu file hides its namesake",
			code: files{"main.tf": "not read", "main.tofu": topic("[labels.env]"), ".#main.tf": "not read"},
			want: ownership.Ignores{block: env},
		},
		{
			name: "local and installed modules",
			code: files{
				"main.tf":                         call("a", "./m") + call("b", "acme/topic/google"),
				"m/main.tf":                       topic("[labels.env]"),
				".terraform/modules/modules.json": `{"Modules": [{"Key": "b", "Dir": ".terraform/modules/b"}]}`,
				".terraform/modules/b/main.tf":    call("c", "./c"),
				".terraform/modules/b/c/main.tf":  topic("[labels.env]"),
			},
			want: ownership.Ignores{"module.a." + block: env, "module.b.module.c." + block: env},
		},
		{
			name: "missing modules",
			code: files{"main.tf": call("a", "acme/topic/google") + call("b", "./gone")},
			want: ownership.Ignores{},
			warnings: []string{
				"module.a is not installed, so its labels and ignore_changes are not known; run `terraform init` or `terraform get` first",
				"module.b is not installed, so its labels and ignore_changes are not known; check that its source directory is in this checkout",
			},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, warnings, err := readIgnoresOf(t, write(t, tt.code))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tt.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if !slices.Equal(warnings, tt.warnings) {
				t.Errorf("warnings = %q, want %q", warnings, tt.warnings)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	for want, code := range map[string]files{
		"has no .tf":                  {"README.md": "", "prod.tfvars": ""},
		"main.tf:1":                   {"main.tf": `resource "a" {`},
		"main.tf:3":                   {"main.tf": topic("var.ignored")},
		"module.m.module.again calls": {"main.tf": call("m", "./m"), "m/main.tf": call("again", "../m")},
		"save it as UTF-8":            {"main.tf": "\xff\xfel\x00"},
		"nests brackets":              {"main.tf": "locals { a = " + strings.Repeat("[", 100_000)},
		"run `terraform init` again":  {"main.tf": "", ".terraform/modules/modules.json": "{"},
	} {
		if _, _, err := readIgnoresOf(t, write(t, code)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error = %v, want one with %q", err, want)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	f.Add(topic(`[labels["env"], "metadata.0.labels"]`)+call("m", "./m"), false)
	f.Add(labelled(`merge(local.a, { for k, v in var.m : k => v })`)+"locals { a = local.a.b }\nvariable \"m\" { default = {} }", false)
	f.Add(`{"resource": {"a": {"b": {"lifecycle": {"ignore_changes": "all"}}}}, "module": {"m": {"source": "./m"}}}`, true)
	f.Fuzz(func(t *testing.T, text string, isJSON bool) {
		name := "main.tf"
		if isJSON {
			name += ".json"
		}
		root, err := rootAt(t, write(t, files{name: text}), ".", noEnvironment)
		if err != nil {
			return
		}
		result, err := root.Evaluate(t.Context(), Settings{})
		if err == nil {
			_, err = result.Uses(t.Context())
		}
		if err != nil && !errors.Is(err, ErrTooLarge) {
			t.Error(err)
		}
	})
}
