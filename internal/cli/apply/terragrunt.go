package apply

import (
	"cmp"
	"context"
	"errors"
	"io"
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
		"cas-clone-depth", "filter", "filters-file", "graph-root", "json-out-dir", "log-custom-format", "log-format", "log-level", "no-tip",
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
	u.context = slices.Concat([]string{"run", "--working-dir", u.Dir}, t.passed, []string{"--"})
	u.parseTerraform(slices.Concat(t.inner, extra), t.getenv)
	appliesOneOfMany := u.verb == "apply" && path != ""
	if plans := t.flag("out-dir"); plans != "" && appliesOneOfMany {
		u.savedPlan = t.path(plans, path, "tfplan.tfplan")
	}
	return u
}

func (c *Command) findUnits(ctx context.Context) (units []*Command, err error) {
	t := c.terragrunt
	if !t.manyUnits {
		return []*Command{c.unit("")}, nil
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
	err = c.unit("").askJSON(ctx, &found, "find", "--format", "json", "--hidden", "--working-dir", t.path("."))
	for _, f := range found {
		isCopy := strings.Contains(f.Path, ".terragrunt-cache")
		if f.Type == "unit" && !isCopy {
			units = append(units, c.unit(f.Path))
		}
	}
	return units, err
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
		extra, renderErr := u.extraArguments(ctx, t.passed)
		actual := c.unit(path, extra...)
		part := Part{Command: u, Succeeded: result.succeeded, NoCode: u.findModule(ctx, t.passed)}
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

func isUnit(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "terragrunt.hcl"))
	return err == nil
}

// extraArguments returns what a unit's configuration adds to its command, such as a target.
func (c *Command) extraArguments(ctx context.Context, flags []string) (arguments []string, err error) {
	var config struct {
		Terraform struct {
			Extra map[string]struct {
				Commands  []string          `json:"commands"`
				Arguments []string          `json:"arguments"`
				Env       map[string]string `json:"env_vars"`
			} `json:"extra_arguments"`
		} `json:"terraform"`
	}
	err = c.askJSON(ctx, &config, append([]string{"render", "--format", "json", "--working-dir", c.Dir}, flags...)...)
	for _, extra := range config.Terraform.Extra {
		if slices.Contains(extra.Commands, c.verb) {
			arguments = slices.Concat(arguments, extra.Arguments, impliedArguments(c.verb, func(name string) string { return extra.Env[name] }))
		}
	}
	return arguments, err
}

// findModule sets a unit's Dir to where Terragrunt has put its module, and its Tool to what runs that.
func (c *Command) findModule(ctx context.Context, flags []string) error {
	var info struct {
		Program string `json:"terraform_binary"`
		Dir     string `json:"working_dir"`
	}
	if err := c.askJSON(ctx, &info, append([]string{"info", "print", "--working-dir", c.Dir}, flags...)...); err != nil {
		return err
	}
	c.Dir = info.Dir
	if toolOf(info.Program) == ownership.OpenTofu {
		c.Tool = ownership.OpenTofu
	}
	return nil
}

func (c *Command) askJSON(ctx context.Context, answer any, args ...string) error {
	return c.ask(ctx, args, func(out io.Reader) error { return json.UnmarshalRead(out, answer) })
}
