package tfcode

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
)

const (
	rootConfig = `locals {
  env = read_terragrunt_config(find_in_parent_folders("env.hcl"))
  org = "acme"
}
remote_state {
  backend = "gcs"
  config = {
    bucket  = "states"
    prefix  = path_relative_to_include()
    project = get_env("PROJECT")
  }
}
generate "provider" {
  path     = "provider.tf"
  contents = <<EOF
provider "google" {
  default_labels = { org = "${local.org}" }
}
EOF
}
inputs = merge(local.env.locals, { team = "root" })
`
	unitModule = "variable \"env\" {}\nvariable \"team\" {}\nvariable \"who\" { default = \"default\" }\n"
)

func unitConfig(source, who string) string {
	return `include "root" {
  path   = find_in_parent_folders("root.hcl")
  expose = true
}
terraform { source = "` + source + `" }
inputs = {
  team = "web"
  who  = ` + who + "\n}\n"
}

func TestAUnitIsReadWithoutRunningIt(t *testing.T) {
	code := files{
		"root.hcl": rootConfig, "prod/env.hcl": `locals { env = "prod" }`,
		"prod/web/terragrunt.hcl": unitConfig("../..//modules/topic", `run_cmd("touch", "ran")`),
		"prod/db/terragrunt.hcl":  unitConfig("${get_parent_terragrunt_dir()}/modules/topic", "include.root.locals.org"),
		"modules/topic/main.tf":   unitModule + labelled("{ env = var.env, team = var.team, who = var.who }"),
	}
	top := write(t, code)
	root, result := evaluateAt(t, top, "prod/web", nil)
	expectLabels(t, root, result, "r env=prod@prod/env.hcl:1 org=acme@root.hcl:17 team=web@prod/web/terragrunt.hcl:7 who=?")
	if root.Backend.Prefix != "states/prod/web/" || len(root.Warnings) != 1 || !strings.Contains(root.Warnings[0], "the input who is not known") {
		t.Errorf("its backend is %+v, and it warns %q", root.Backend, root.Warnings)
	}
	if ran, _ := filepath.Glob(filepath.Join(top, "prod/web/*")); len(ran) != 1 {
		t.Errorf("the unit now has %q", ran)
	}
	root, result = evaluateAt(t, top, "prod/db", nil)
	expectLabels(t, root, result, "r env=prod@prod/env.hcl:1 org=acme@root.hcl:17 team=web@prod/db/terragrunt.hcl:7 who=acme@root.hcl:3")
}

func TestARemoteSourceIsReadFromTheUnitsCache(t *testing.T) {
	const cache = "prod/web/.terragrunt-cache/a/b/topic/"
	code := files{"root.hcl": rootConfig, "prod/env.hcl": "", "prod/web/terragrunt.hcl": unitConfig("git::https://example.com/m.git//topic", `"me"`)}
	if _, err := rootAt(t, write(t, code), "prod/web", noEnvironment); !errors.Is(err, ErrNotDownloaded) {
		t.Errorf("without a cache, the error is %v", err)
	}
	code[cache+"terragrunt.hcl"], code[cache+".terragrunt-module-manifest"] = "", ""
	code[cache+"main.tf"], code[cache+"provider.tf"] = unitModule+labelled("{ who = var.who }"), `provider "google" { default_labels = { org = "old" } }`
	root, result := evaluateAt(t, write(t, code), "prod/web", nil)
	expectLabels(t, root, result, "r org=acme@root.hcl:17 who=me@prod/web/terragrunt.hcl:8")
}

func TestAGeneratedFileThatIsNotStaticLeavesTheDefaultsUnknown(t *testing.T) {
	root, result := evaluateAt(t, write(t, files{
		"terragrunt.hcl": "generate \"p\" {\n path = \"p.tf\"\n contents = run_cmd(\"true\")\n}", "main.tf": labelled("{ a = 1 }"),
	}), ".", nil)
	expectLabels(t, root, result, "r a=1@main.tf:2 …")
}

func TestAUnitsExtraArgumentsSetVariables(t *testing.T) {
	for arguments, want := range map[string]string{
		`required_var_files = ["${get_terragrunt_dir()}/prod.tfvars"]`: "r who=file@prod.tfvars:1",
		`optional_var_files = ["none.tfvars"]`:                         "r who=default@main.tf:3",
		`arguments = ["-lock-timeout=5m"]`:                             "r who=default@main.tf:3",
		`arguments = ["-var", "who=flag"]`:                             "r who=?",
		`env_vars = { TF_VAR_who = "env" }`:                            "r who=?",
		`required_var_files = [get_env("FILE")]`:                       "r who=?",
	} {
		root, result := evaluateAt(t, write(t, files{
			"terragrunt.hcl": "terraform {\nextra_arguments \"a\" {\ncommands = get_terraform_commands_that_need_vars()\n" + arguments + "\n}\n}",
			"main.tf":        unitModule + labelled("{ who = var.who }"), "prod.tfvars": `who = "file"`,
		}), ".", nil)
		expectLabels(t, root, result, want)
	}
}

func TestACacheOfAnotherVersionIsNotRead(t *testing.T) {
	const cache = ".terragrunt-cache/a/b/"
	for ref, want := range map[string]error{"v1": nil, "v2": ErrNotDownloaded} {
		_, err := rootAt(t, write(t, files{
			"terragrunt.hcl":                     `terraform { source = "git::https://example.com/m.git//sub?ref=` + ref + `" }`,
			cache + ".terragrunt-source-version": "vN4PpUkEyKNU3wFbbsRUcBD8YLI", // as Terragrunt wrote it for v1
			cache + "sub/terragrunt.hcl":         "", cache + "sub/.terragrunt-module-manifest": "", cache + "sub/main.tf": labelled("{}"),
		}), ".", noEnvironment)
		if !errors.Is(err, want) {
			t.Errorf("%s: the error is %v, want %v", ref, err, want)
		}
	}
}
