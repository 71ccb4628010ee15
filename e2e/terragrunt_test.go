//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

const bucketModule = `
variable "name" { type = string }
variable "env" { type = string }

resource "google_storage_bucket" "this" {
  name     = var.name
  location = "US"
  labels   = { env = var.env, release = "1" }

  lifecycle {
    ignore_changes = [labels["release"]]
  }
}`

// terragrunt is a tree of units that each manage one bucket, through one module.
type terragrunt struct{ *wrapped }

func newTerragrunt(t *testing.T) terragrunt {
	t.Helper()
	return newTerragruntOver(t, "terraform")
}

func newTerragruntOver(t *testing.T, program string) terragrunt {
	t.Helper()
	g := terragrunt{newWrapped(t, program)}
	must(t, os.Remove(filepath.Join(g.module.Dir, "main.tf.json")))
	must(t, g.module.Write("bucket.tf", bucketModule))
	g.setenv("PATH", filepath.Dir(testenv.Tool(t, "terragrunt"))+":/usr/bin:/bin")
	g.setenv("TG_TF_PATH", g.module.Program)
	g.setenv("TF_CLI_ARGS_init", "-plugin-dir="+testenv.Plugins(t))
	return g
}

// declare writes the unit of a bucket. extra goes in its terraform block.
func (g terragrunt) declare(bucket, env, extra string) {
	g.t.Helper()
	must(g.t, os.MkdirAll(g.path("live/"+bucket), 0o700))
	g.write("live/"+bucket+"/terragrunt.hcl", fmt.Appendf(nil, "terraform {\nsource = %q\n%s\n}\ninputs = { name = %q, env = %q }\n", g.module.Dir, extra, bucket, env))
}

func (g terragrunt) exec(status int, stack string, args ...string) *process {
	g.t.Helper()
	cmd := g.cli(slices.Concat([]string{"exec", "--stack", stack, "--", "terragrunt", "--non-interactive"}, args)...)
	cmd.Env = slices.Concat(g.module.Env, cmd.Env)
	return start(g.t, cmd).exits(status)
}

func (g terragrunt) stackNames() (names []string) {
	for _, st := range printed[struct{ Stacks []estate.Stack }](g.run(0, "stacks", "--format", "json")).Stacks {
		names = append(names, st.Name)
	}
	return names
}

func TestExecWithOneTerragruntUnit(t *testing.T) {
	t.Parallel()
	g := newTerragrunt(t)
	apply := func() string {
		return synced(g.exec(0, "billing", "--working-dir", "live/invoices", "apply", "-auto-approve"))
	}
	for _, env := range []string{"test", "prod"} {
		g.declare("invoices", env, "")
		expect(t, "the apply of "+env, apply(), "terraform, applied")
	}
	must(t, g.module.cloud.SetLabel("invoices", "release", "2")) // which the module ignores
	g.inbox.hears()
	must(t, g.module.cloud.SetLabel("invoices", "env", "dev"))
	g.inbox.hears("opened: open invoices env: prod -> dev")

	t.Log("The unit's own arguments can make an apply a refresh.")
	g.declare("invoices", "prod", "extra_arguments \"only\" {\ncommands = [\"apply\"]\narguments = [\"-refresh-only\"]\n}")
	expect(t, "the run", apply(), "terraform")
	expect(t, "findings", g.findings(), []string{"open invoices env: prod -> dev, absorbed"})

	t.Log("Its code is read from its files and its cache, and its commands are not run.")
	mentions(t, g.run(0, "sync", "--stack", "billing", "--code", "live/invoices").stdout.String(), "2 of 2 keys evaluated")
	g.declare("invoices", "dev", fmt.Sprintf("before_hook \"h\" {\ncommands = []\nexecute = [run_cmd(\"/usr/bin/touch\", %q)]\n}", g.path("ran")))
	g.run(0, "sync", "--stack", "billing", "--code", "live/invoices")
	expect(t, "findings once the code has the live value", g.findings(), nil)
	if _, err := os.Stat(g.path("ran")); err == nil {
		t.Error("the unit's run_cmd was run")
	}
}

func TestExecWithAllTerragruntUnits(t *testing.T) {
	t.Parallel()
	g := newTerragrunt(t)
	g.declare("invoices", "test", "")
	g.declare("exports", "test", "")
	g.declare("skipped", "test", "")
	applyAll := func(status int) *process {
		return g.exec(status, "prod/{unit}/default", "run", "--all", "--working-dir", "live", "--filter", "!skipped", "--", "apply")
	}
	applyAll(0)
	expect(t, "stacks", g.stackNames(), []string{"prod/exports/default", "prod/invoices/default"})

	t.Log("One unit's failure does not make the other's apply count for less.")
	g.declare("invoices", "prod", "")
	g.declare("exports", "test", "before_hook \"fail\" {\ncommands = [\"apply\"]\nexecute = [\"false\"]\n}")
	output := applyAll(1).stderr.String()
	mentions(t, output, "prod/invoices/default: 1 resource watched, 1 record changed (state from terraform, applied)")
	mentions(t, output, "prod/exports/default: 1 resource watched, 0 records changed (state from terraform)")
	g.inbox.hears()

	must(t, g.module.cloud.SetLabel("invoices", "env", "dev"))
	g.inbox.hears("opened: open invoices env: prod -> dev")
}

func TestExecWithUnitsThatPrintAndDependOnEachOther(t *testing.T) {
	t.Parallel()
	g := newTerragrunt(t)
	g.declare("invoices", "prod", "}\nlocals {\nwho = run_cmd(\"echo\", \"{hello}\")")
	g.declare("exports", "prod", "}\ndependency \"invoices\" {\nconfig_path = \"../invoices\"")
	must(t, g.module.Write("outputs.tf", `output "name" { value = var.name }`))

	t.Log("A run of all may begin in a unit.")
	mentions(t, g.exec(0, "prod/invoices", "run", "--all", "--working-dir", "live/invoices", "--", "apply").stderr.String(),
		"prod/invoices: 1 resource watched, 1 record changed (state from terraform, applied)")
	g.exec(0, "prod", "run", "--all", "--working-dir", "live", "--", "apply")
	mentions(t, g.exec(0, "prod", "run", "--all", "--working-dir", "live", "--", "destroy").stderr.String(),
		"prod/exports: 0 resources watched", "prod/invoices: 0 resources watched")
	g.inbox.hears()
	expect(t, "findings", g.findings(), nil)
}

func TestExecHoldsEveryUnitInTerragruntsStrictMode(t *testing.T) {
	t.Parallel()
	g := newTerragrunt(t)
	g.setenv("TG_STRICT_MODE", "true")
	g.declare("invoices", "prod", "")
	must(t, os.Mkdir(g.path("live/.hidden"), 0o700))
	must(t, os.Rename(g.path("live/invoices"), g.path("live/.hidden/invoices")))

	said := g.exec(0, "prod", "run", "--all", "--working-dir", "live", "--", "apply").stderr.String()

	mentions(t, said, "prod/.hidden/invoices: 1 resource watched, 1 record changed (state from terraform, applied)")
	if strings.Contains(said, "warning") {
		t.Errorf("exec warned:\n%s", said)
	}
}
