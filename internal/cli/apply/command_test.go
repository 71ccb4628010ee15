package apply_test

import (
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/cli/apply"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

func noEnv(string) string { return "" }

func TestOnlyAWholeApplyisFullApply(t *testing.T) {
	for line, want := range map[string]bool{
		"terraform apply":                                                 true,
		"terraform destroy -auto-approve":                                 true,
		"terraform -chdir=infra apply -var env=prod":                      true,
		"terraform apply -replace aws.a -lock=false":                      true,
		"terraform apply -refresh-only=false":                             true,
		"terraform apply -refresh-only":                                   false,
		"terraform apply --refresh-only=true":                             false,
		"terraform apply -target=a.b":                                     false,
		"terraform apply -target a.b":                                     false,
		"terraform apply -state-out=other.tfstate":                        false,
		"terraform apply -help":                                           false,
		"terraform plan":                                                  false,
		"terraform import a.b apply":                                      false,
		"terraform":                                                       false,
		"tofu apply -exclude a.b":                                         false,
		"tofu apply -target-file=targets.txt":                             false,
		"pulumi up --yes":                                                 true,
		"pulumi -C infra --stack prod destroy":                            true,
		"pulumi up --refresh --message fix":                               true,
		"pulumi up -t urn:pulumi:prod::shop::a::b":                        false,
		"pulumi up -yt urn:pulumi:prod::shop::a::b":                       false,
		"pulumi up -turn:pulumi:prod::shop::a::b":                         false,
		"pulumi up --exclude=urn:pulumi:prod::shop::":                     false,
		"pulumi destroy --preview-only":                                   false,
		"pulumi --stack up refresh":                                       false,
		"pulumi preview":                                                  false,
		"pulumi down --yes":                                               true,
		"pulumi dn --yes":                                                 true,
		"pulumi destroy --exclude-protected":                              false,
		"terragrunt apply -auto-approve":                                  true,
		"terragrunt --working-dir apply run --log-level debug -- destroy": true,
		"terragrunt run -- apply -target a.b":                             false,
		"terragrunt --tf-path apply plan":                                 false,
		"make apply":                                                      false,
	} {
		got := isFullApply(t, apply.Parse(strings.Fields(line), noEnv))
		if got != want {
			t.Errorf("%s: isFullApply = %t, want %t", line, got, want)
		}
	}
}

func TestTerraformsArgumentsMayComeFromItsEnvironment(t *testing.T) {
	for _, test := range []struct {
		name, value string
		want        bool
	}{
		{"TF_CLI_ARGS", "-no-color", true},
		{"TF_CLI_ARGS", "-refresh-only", false},
		{"TF_CLI_ARGS_apply", `'-target=a.b["c"]'`, false},
		{"TF_CLI_ARGS_plan", "-target=a.b", true},
	} {
		getenv := func(name string) string { return map[string]string{test.name: test.value}[name] }
		got := isFullApply(t, apply.Parse([]string{"terraform", "apply"}, getenv))
		if got != test.want {
			t.Errorf("with %s=%s: isFullApply = %t, want %t", test.name, test.value, got, test.want)
		}
	}
}

func TestParseFindsTheToolAndTheCode(t *testing.T) {
	for _, test := range []struct {
		line string
		tool ownership.Tool
		dir  string
	}{
		{"/opt/bin/terraform apply", ownership.Terraform, "."},
		{"tofu.exe -chdir=infra apply", ownership.OpenTofu, "infra"},
		{"pulumi up --cwd infra", ownership.Pulumi, "infra"},
		{"pulumi up -Cinfra", ownership.Pulumi, "infra"},
		{"make -C infra", "", "."},
	} {
		if c := apply.Parse(strings.Fields(test.line), noEnv); c.Tool != test.tool || c.Dir != test.dir {
			t.Errorf("%s: got %q in %q, want %q in %q", test.line, c.Tool, c.Dir, test.tool, test.dir)
		}
	}
}

func isFullApply(t *testing.T, c *apply.Command) bool {
	parts, err := c.PerStack(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	kind, _ := parts[0].Inspect(t.Context())
	return kind == apply.FullApply
}

func TestWhichCommandsOnlyRefresh(t *testing.T) {
	for line, want := range map[string]bool{
		"terraform refresh":                         true,
		"terraform -chdir=prod apply -refresh-only": true,
		"tofu apply -refresh-only -target=a.b":      true,
		"pulumi refresh --yes":                      true,
		"terraform apply -refresh-only=false":       false,
		"terraform plan -refresh-only":              false,
		"terraform refresh -state-out=other":        false,
		"pulumi refresh --preview-only":             false,
		"pulumi up --refresh":                       false,
	} {
		if kind, _ := apply.Parse(strings.Fields(line), noEnv).Inspect(t.Context()); (kind == apply.Refresh) != want {
			t.Errorf("%s is of kind %d; want a refresh: %t", line, kind, want)
		}
	}
}

func TestWhichCommandsOnlyRead(t *testing.T) {
	for line, want := range map[string]bool{
		"terraform plan -out tfplan":    true,
		"tofu -chdir=prod init":         true,
		"pulumi preview":                true,
		"pulumi destroy --preview-only": true,
		"terraform apply plan":          false,
		"terraform import a.b plan":     false,
		"pulumi up --stack preview":     false,
		"make plan":                     false,
	} {
		if kind, _ := apply.Parse(strings.Fields(line), noEnv).Inspect(t.Context()); (kind == apply.ReadOnly) != want {
			t.Errorf("%s is of kind %d; want one that only reads: %t", line, kind, want)
		}
	}
}

func TestPulumisFlagsMayComeFromItsEnvironment(t *testing.T) {
	for _, test := range []struct {
		line, name, value string
		full, removes     bool
	}{
		{"pulumi up", "PULUMI_OPTION_TARGET", "**::exports", false, false},
		{"pulumi up", "PULUMI_OPTION_TARGET_REPLACE", "**::exports", false, false},
		{"pulumi up", "PULUMI_OPTION_YES", "true", true, false},
		{"pulumi dn", "PULUMI_OPTION_PREVIEW_ONLY", "1", false, false},
		{"pulumi dn", "PULUMI_OPTION_REMOVE", "true", true, true},
		{"pulumi destroy --remove=false", "PULUMI_OPTION_REMOVE", "true", true, false},
	} {
		c := apply.Parse(strings.Fields(test.line), func(name string) string { return map[string]string{test.name: test.value}[name] })
		full := isFullApply(t, c)
		if full != test.full || c.RemovesStack != test.removes {
			t.Errorf("%+v: full is %t, and removes is %t", test, full, c.RemovesStack)
		}
	}
}
