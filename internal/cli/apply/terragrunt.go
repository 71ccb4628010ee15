package apply

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

var (
	// unitFlags take a value, and change how a unit is read, so the commands that follow get them too.
	unitFlags = []string{
		"auth-provider-cmd", "config", "download-dir", "experiment", "feature", "iam-assume-role", "iam-assume-role-duration",
		"iam-assume-role-session-name", "iam-assume-role-web-identity-token", "source", "source-map", "tf-path",
	}
	// runFlags are Terragrunt's other flags that take a value.
	runFlags = []string{
		"cas-clone-depth", "engine-cache-path", "engine-log-level", "filter", "filters-file", "graph-root", "json-out-dir", "log-custom-format", "log-format", "log-level", "no-tip",
		"out-dir", "parallelism", "provider-cache-dir", "provider-cache-hostname", "provider-cache-port", "provider-cache-registry-names",
		"provider-cache-token", "queue-exclude-dir", "queue-excludes-file", "queue-include-dir", "queue-include-units-reading", "report-file",
		"report-format", "report-schema-file", "strict-control", "version-manager-file-name", "working-dir",
	}
	// manyUnitFlags make a command run in more than one unit.
	manyUnitFlags = []string{"all", "a", "graph", "filter", "filter-affected"}
	// oneUnit overrides the variables that would take a command that follows beyond its unit.
	oneUnit = []string{"TG_ALL=false", "TG_GRAPH=false", "TG_FILTER_AFFECTED=false", "TG_FILTER=", "TG_REPORT_FILE=", "TG_NON_INTERACTIVE=true"}
)

// terragrunt is a command line of Terragrunt's.
type terragrunt struct {
	getenv    func(string) string
	flags     map[string]string // Terragrunt's own
	passed    []string          // the unitFlags, as they were given
	inner     []string          // the arguments for Terraform
	manyUnits bool
	report    runReport
	units     []*Command // as they were found before the run
}

func parseTerragrunt(args []string, getenv func(string) string) *terragrunt {
	t := &terragrunt{getenv: getenv, flags: map[string]string{}}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, value, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		isFlag, takesValue := strings.HasPrefix(arg, "-"), slices.Contains(unitFlags, name) || slices.Contains(runFlags, name)
		switch {
		case arg == "--":
			t.inner, i = append(t.inner, args[i+1:]...), len(args)
		case isFlag && takesValue:
			if !joined && i+1 < len(args) {
				i++
				value = args[i]
			}
			t.flags[name] = value
			if slices.Contains(unitFlags, name) {
				t.passed = append(t.passed, "--"+name+"="+value)
			}
		case isFlag && slices.Contains(manyUnitFlags, name):
			t.flags[name] = cmp.Or(value, "true")
		case arg == "stack":
			t.manyUnits = true
		case arg != "run":
			t.inner = append(t.inner, arg)
		}
	}
	isSet := func(flag string) bool { return t.flag(flag) != "" && t.flag(flag) != "false" }
	t.manyUnits = t.manyUnits || slices.ContainsFunc(manyUnitFlags, isSet)
	return t
}

// flag returns a flag's value, from the command line or from its variable.
func (t *terragrunt) flag(name string) string {
	return cmp.Or(t.flags[name], t.getenv("TG_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))))
}

// path resolves a path as Terragrunt does, against its working directory.
func (t *terragrunt) path(elements ...string) string {
	if !filepath.IsAbs(elements[0]) {
		elements = append([]string{t.flag("working-dir")}, elements...)
	}
	path, _ := filepath.Abs(filepath.Join(elements...)) // it fails only if there is no current directory
	return path
}

// unit returns the command's part for one unit. path is empty if the command has only one.
func (c *Command) unit(path string, extra ...string) *Command {
	t := c.terragrunt
	u := &Command{Tool: ownership.Terraform, Unit: filepath.ToSlash(path), Dir: t.path(".", path), args: c.args[:1], env: oneUnit, runsHooks: true}
	u.unitFlags = slices.Concat([]string{"--working-dir", u.Dir}, t.passed)
	u.context = slices.Concat([]string{"run"}, u.unitFlags, []string{"--"})
	u.parseTerraform(slices.Concat(t.inner, extra), t.getenv)
	appliesOneOfMany := u.verb == "apply" && path != ""
	if plans := t.flag("out-dir"); plans != "" && appliesOneOfMany {
		u.savedPlan = t.path(plans, path, "tfplan.tfplan")
	}
	return u
}

func (c *Command) findUnits(ctx context.Context) (_ []*Command, err error) {
	t := c.terragrunt
	if !t.manyUnits {
		t.units = []*Command{c.unit("")}
		return t.units, nil
	}
	t.report, err = newRunReport(t)
	if err != nil {
		return nil, err
	}
	c.env = t.report.env()
	var found []struct {
		Type string `json:"type"`
		Path string `json:"path"`
	}
	err = c.unit("").askJSON(ctx, &found, "find", "--format", "json", "--working-dir", t.path("."))
	for _, f := range found {
		isCopy := strings.Contains(f.Path, ".terragrunt-cache")
		if f.Type == "unit" && !isCopy {
			t.units = append(t.units, c.unit(f.Path))
		}
	}
	return t.units, err
}

func (c *Command) examineUnits(ctx context.Context, status int) (parts []Part, err error) {
	results := []unitResult{{succeeded: status == 0}}
	if c.terragrunt.manyUnits {
		results, err = c.terragrunt.report.take()
	}
	t := c.terragrunt
	for _, result := range results {
		path := t.unitPath(result.path)
		u := c.unit(path)
		if i := slices.IndexFunc(t.units, func(found *Command) bool { return found.Unit == u.Unit }); i >= 0 {
			u.variables = t.units[i].variables // which has its saved plan's
		}
		extra, renderErr := u.extraArguments(ctx)
		actual := c.unit(path, extra.args...)
		part := Part{Command: u, Succeeded: result.succeeded, NoCode: u.findModule(ctx)}
		part.KindIsSure = renderErr == nil && actual.kind == u.kind && actual.savedPlan == u.savedPlan
		if t.manyUnits && t.flag("source") != "" {
			part.NoCode = errors.New("with --source, a unit's module cannot be found after a run of several")
		}
		parts = append(parts, part)
	}
	return parts, err
}

// unitPath turns a unit's name in a report into its path from the working directory. A report names a
// unit outside that by its absolute path, and the directory itself by its base name.
func (t *terragrunt) unitPath(name string) string {
	if relative, err := filepath.Rel(t.path("."), name); filepath.IsAbs(name) && err == nil {
		return relative
	}
	if name == filepath.Base(t.path(".")) && !isUnit(t.path(name)) {
		return "."
	}
	return name
}

func isUnit(dir string) bool { return !isMissing(filepath.Join(dir, "terragrunt.hcl")) }

// extras is what a unit's configuration adds to its command, such as a target or a variable.
type extras struct{ args, env []string }

func (c *Command) extraArguments(ctx context.Context) (added extras, err error) {
	var config struct {
		Terraform struct {
			Extra map[string]struct {
				Commands  []string          `json:"commands"`
				Arguments []string          `json:"arguments"`
				Required  []string          `json:"required_var_files"`
				Optional  []string          `json:"optional_var_files"`
				Env       map[string]string `json:"env_vars"`
			} `json:"extra_arguments"`
		} `json:"terraform"`
	}
	err = c.askJSON(ctx, &config, append([]string{"render", "--format", "json"}, c.unitFlags...)...)
	for _, name := range slices.Sorted(maps.Keys(config.Terraform.Extra)) { // the order of the blocks is not rendered
		extra := config.Terraform.Extra[name]
		if !slices.Contains(extra.Commands, c.verb) {
			continue
		}
		ofVerb, ofAll := impliedArguments(c.verb, func(name string) string { return extra.Env[name] })
		added.args = slices.Concat(added.args, ofVerb, ofAll, extra.Arguments)
		for _, file := range slices.Concat(extra.Required, slices.DeleteFunc(extra.Optional, isMissing)) {
			added.args = append(added.args, "-var-file="+file)
		}
		for name, value := range extra.Env {
			added.env = append(added.env, name+"="+value)
		}
	}
	return added, err
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}

// findModule sets a unit's Dir to where Terragrunt has put its module, and its Tool to what runs that.
func (c *Command) findModule(ctx context.Context) error {
	var info struct {
		Program string `json:"terraform_binary"`
		Dir     string `json:"working_dir"`
	}
	if err := c.askJSON(ctx, &info, append([]string{"info", "print"}, c.unitFlags...)...); err != nil {
		return err
	}
	c.Dir = info.Dir
	if toolOf(info.Program) == ownership.OpenTofu {
		c.Tool = ownership.OpenTofu
	}
	return nil
}

func (c *Command) askJSON(ctx context.Context, answer any, args ...string) error {
	return c.ask(ctx, question{name: args[0], args: args, read: func(out io.Reader) error { return json.UnmarshalRead(out, answer) }})
}
