//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// optional has each way to write a block that has no instances.
const optional = `
variable "wanted" { default = false }

resource "terraform_data" "counted" { count = var.wanted ? 1 : 0 }
resource "terraform_data" "each" { for_each = toset(var.wanted ? ["a"] : []) }

module "extra" {
  source = "./extra"
  count  = 0
}`

const passphrase = "correct-horse battery's staple"

const encryption = `
variable "passphrase" { default = "not the passphrase that is used" }

terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "main" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.main }
    plan { method = method.aes_gcm.main }
  }
}`

const backendByVariable = `
variable "stage" { default = "test" }

terraform {
  backend "local" { path = "${var.stage}.tfstate" }
}`

// add writes more code, beside a module ./extra, and runs "init" with some arguments.
func (w *wrapped) add(code string, args ...string) {
	w.t.Helper()
	must(w.t, os.MkdirAll(filepath.Join(w.module.Dir, "extra"), 0o700))
	must(w.t, w.module.Write("extra/main.tf", `resource "terraform_data" "inner" {}`))
	must(w.t, w.module.Write("more.tf", code))
	w.module.run(append([]string{"init", "-plugin-dir=" + testenv.Plugins(w.t)}, args...)...)
}

func TestExecKnowsOpenTofusSavedPlanWithBlocksThatHaveNoInstances(t *testing.T) {
	t.Parallel()
	w := newWrapped(t, "tofu")
	w.add(optional + "\nresource \"terraform_data\" \"off\" {\nlifecycle { enabled = false }\n}")
	applyPlan := func(args ...string) string {
		w.module.run(append([]string{"plan", "-out=saved"}, args...)...)
		return w.apply(0, "saved")
	}
	expect(t, "a full plan", applyPlan(), "tofu, applied")
	expect(t, "a plan that excludes a block", applyPlan("-var=wanted=true", "-exclude=terraform_data.counted"), "tofu")
	expect(t, "a plan that targets all of the state", applyPlan("-target=google_storage_bucket.exports", "-target=google_storage_bucket.invoices"), "tofu")
}

func TestExecKnowsAnEncryptedSavedPlan(t *testing.T) {
	t.Parallel()
	const variable = "-var=passphrase=" + passphrase
	w := newWrapped(t, "tofu")
	w.add(optional+encryption, variable)
	w.module.run("plan", variable, "-out=saved")
	expect(t, "a full plan", w.apply(0, variable, "saved"), "tofu, applied")
	w.module.run("plan", variable, "-out=saved", "-target=google_storage_bucket.exports")
	expect(t, "a targeted plan", w.apply(0, variable, "saved"), "tofu")
}

func TestExecPullsAStateThatNeedsVariables(t *testing.T) {
	t.Parallel()
	const moduleByVariable = "variable \"stage\" {\ntype = string\nconst = true\n}\nmodule \"m\" { source = \"./${var.stage}\" }"
	for name, tt := range map[string]struct {
		program, code string
		env, args     []string
	}{
		"-var":             {"tofu", backendByVariable, nil, []string{"-var", "stage=extra"}},
		"-var-file":        {"tofu", backendByVariable, nil, []string{"-var=stage=other", "-var-file=stage.tfvars"}},
		"TF_CLI_ARGS":      {"tofu", backendByVariable, []string{"TF_CLI_ARGS=-input=false -var stage=extra", "TF_CLI_ARGS_apply=-var=stage=other"}, nil},
		"the apply's ARGS": {"tofu", backendByVariable, []string{`TF_CLI_ARGS_apply=-var "stage=extra"`}, nil},
		"Terraform":        {"terraform", moduleByVariable, []string{"TF_CLI_ARGS=-var=stage=other"}, []string{"-var=stage=extra"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWrapped(t, tt.program)
			must(t, w.module.Write("stage.tfvars", `stage = "extra"`))
			w.add(tt.code, "-var=stage=extra")
			w.module.Env = append(w.module.Env, tt.env...)
			expect(t, "the apply", w.apply(0, tt.args...), tt.program+", applied")
		})
	}
}

func TestExecPullsAStateWithTheVariablesOfASavedPlan(t *testing.T) {
	t.Parallel()
	w := newWrapped(t, "tofu")
	temporary := t.TempDir()
	w.module.Env = append(w.module.Env, "TMPDIR="+temporary)
	w.add(backendByVariable, "-var=stage=prod")
	w.module.run("plan", "-var=stage=prod", "-out=saved")
	expect(t, "the apply", w.apply(0, "saved"), "tofu, applied")
	left, err := filepath.Glob(filepath.Join(temporary, "*.json"))
	must(t, err)
	expect(t, "files left behind", left, nil)
}

func TestExecNeverRepeatsAVariablesValue(t *testing.T) {
	s := newSite(t)
	program := s.write("terraform", []byte("#!/bin/sh\n[ \"$1\" = apply ] && exit\necho \"cannot $* $TF_CLI_ARGS $TF_CLI_ARGS_show $TF_CLI_ARGS_state_pull\" >&2\nexit 1\n"))
	s.setenv("TF_CLI_ARGS", "-var=a=s3cret")
	s.setenv("TF_CLI_ARGS_apply", "-var=b=s3cret")

	said := s.run(0, "exec", "--stack", "billing", "--", program, "apply", "-var", "c=s3cret", "saved").stderr.String()

	mentions(t, said, "run of unknown kind", "cannot show", "was not synced", "cannot state pull")
	if strings.Contains(said, "s3cret") {
		t.Errorf("a value is in:\n%s", said)
	}
}

func TestExecPullsTheStateWithAToolThatTakesNoVariablesThere(t *testing.T) {
	s := newSite(t)
	s.write("state.json", bucketState("billing", "invoices"))
	program := s.write("terraform", []byte("#!/bin/sh\n[ \"$1\" = apply ] && exit\n[ \"$*$TF_CLI_ARGS\" = 'state pull-no-color' ] && cat state.json\n"))
	s.setenv("TF_CLI_ARGS", "-var=a=1")
	expect(t, "the apply", synced(s.run(0, "exec", "--stack", "billing", "--", program, "apply", "-var=b=2")), "terraform, applied")
}

func TestExecWithTerragruntAndOpenTofusVariablesAndSavedPlan(t *testing.T) {
	t.Parallel()
	g := newTerragruntOver(t, "tofu")
	must(t, g.module.Write("more.tf", backendByVariable+encryption+"\nresource \"terraform_data\" \"none\" { count = 0 }"))
	g.write("stage.tfvars", []byte(`stage = "prod"`))
	g.declare("invoices", "prod", `extra_arguments "variables" {
		commands           = ["init", "plan", "apply"]
		required_var_files = ["`+g.path("stage.tfvars")+`"]
		optional_var_files = ["`+g.path("missing.tfvars")+`"]
		env_vars           = { TF_VAR_passphrase = "`+passphrase+`" }
	}`)
	run := func(args ...string) string {
		return synced(g.exec(0, "billing", slices.Concat([]string{"--working-dir", "live/invoices"}, args)...))
	}
	expect(t, "an apply", run("apply", "-auto-approve"), "tofu, applied")
	run("plan", "-out=saved")
	expect(t, "a saved plan", run("apply", "saved"), "tofu, applied")
}

func TestExecFindsASavedPlanInTerragruntsCache(t *testing.T) {
	t.Parallel()
	g := newTerragruntOver(t, "tofu")
	must(t, g.module.Write("more.tf", "resource \"terraform_data\" \"off\" {\nlifecycle { enabled = false }\n}"))
	g.declare("invoices", "prod", "")
	g.exec(0, "billing", "--working-dir", "live/invoices", "plan", "-out=saved")
	expect(t, "a saved plan", synced(g.exec(0, "billing", "--working-dir", "live/invoices", "apply", "saved")), "tofu, applied")
}
