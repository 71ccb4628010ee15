// Package apply runs Terraform, OpenTofu or Pulumi on a user's behalf, and fetches what it wrote.
package apply

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/iac"
	"github.com/driftsentinel/drift-sentinel/internal/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Kind is what a command does to its stack.
type Kind int

// The kinds.
const (
	Other     Kind = iota // a targeted apply, or anything that is not understood
	FullApply             // after which, if it succeeds, the state is what the code says
	Refresh               // which changes nothing in the cloud
)

// Command is a command line, as far as it can be understood.
type Command struct {
	// Tool is empty for a program that is none of the three.
	Tool ownership.Tool
	// Dir is where the code is.
	Dir string

	args []string
	// context is the arguments that choose the directory and the stack, for the commands that follow.
	context   []string
	kind      Kind
	savedPlan string // the plan file that an apply names
}

// Parse reads a command line. getenv gives the arguments that Terraform takes from its environment.
func Parse(args []string, getenv func(string) string) *Command {
	c := &Command{args: args, Dir: "."}
	switch tool := ownership.Tool(strings.TrimSuffix(filepath.Base(args[0]), ".exe")); tool {
	case ownership.Terraform, ownership.OpenTofu:
		c.Tool = tool
		c.parseTerraform(args[1:], getenv)
	case ownership.Pulumi:
		c.Tool = tool
		c.parsePulumi(args[1:])
	}
	return c
}

// option is one flag, or an operand, which has no name.
type option struct{ name, value string }

// options splits arguments, given the flags that take their value from the next one.
func options(args []string, valued ...string) (all []option) {
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			all = append(all, option{value: args[i]})
			continue
		}
		name, value, joined := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if !joined && slices.Contains(valued, name) && i+1 < len(args) {
			i++
			value = args[i]
		}
		all = append(all, option{name, value})
	}
	return all
}

func (c *Command) parseTerraform(args []string, getenv func(string) string) {
	narrowing := []string{"target", "target-file", "exclude", "exclude-file", "invoke"}
	valued := slices.Concat(narrowing, []string{"var", "var-file", "replace", "state", "state-out", "backup", "parallelism", "lock-timeout"})
	var operands []string
	for _, o := range options(args, valued...) {
		switch o.name {
		case "":
			operands = append(operands, o.value)
		case "chdir":
			c.Dir, c.context = o.value, []string{"-chdir=" + o.value}
		}
	}
	if len(operands) == 0 {
		return
	}
	implied := strings.Fields(strings.NewReplacer(`"`, "", `'`, "").Replace(getenv("TF_CLI_ARGS") + " " + getenv("TF_CLI_ARGS_"+operands[0])))
	narrowed, refreshOnly := false, operands[0] == "refresh"
	for _, o := range options(slices.Concat(implied, args), valued...) {
		switch o.name {
		case "help", "h", "state", "state-out": // the state that can be pulled afterwards is not this run's
			return
		case "refresh-only":
			refreshOnly = operands[0] == "apply" && o.value != "false"
		default:
			narrowed = narrowed || slices.Contains(narrowing, o.name)
		}
	}
	switch applies := operands[0] == "apply" || operands[0] == "destroy"; {
	case refreshOnly:
		c.kind = Refresh
	case applies && !narrowed:
		c.kind = FullApply
	}
	if len(operands) > 1 {
		c.savedPlan = operands[1]
	}
}

// pulumiValued gives the long name of each of Pulumi's one-letter flags that takes a value.
var pulumiValued = map[rune]string{
	'C': "cwd", 'c': "config", 'm': "message", 'p': "parallel", 's': "stack", 't': "target", 'v': "verbose", 'x': "exclude",
}

// spellOut writes Pulumi's one-letter flags apart, so that "-ysprod" becomes "-y --stack=prod".
func spellOut(args []string) (spelled []string) {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "--") {
			spelled = append(spelled, arg)
			continue
		}
		for i, letter := range arg[1:] {
			name, valued := pulumiValued[letter]
			if !valued {
				spelled = append(spelled, "-"+string(letter))
				continue
			}
			if value := strings.TrimPrefix(arg[i+2:], "="); value != "" {
				name += "=" + value
			}
			spelled = append(spelled, "--"+name)
			break
		}
	}
	return spelled
}

func (c *Command) parsePulumi(args []string) {
	narrowing := []string{"target", "target-replace", "exclude", "preview-only", "help", "h"}
	verb, narrowed := "", false
	for _, o := range options(spellOut(args), append(slices.Collect(maps.Values(pulumiValued)), "color")...) {
		switch o.name {
		case "":
			verb = cmp.Or(verb, o.value)
		case "stack":
			c.context = append(c.context, "--stack", o.value)
		case "cwd":
			c.Dir, c.context = o.value, append(c.context, "--cwd", o.value)
		default:
			narrowed = narrowed || slices.Contains(narrowing, o.name)
		}
	}
	switch {
	case verb == "refresh":
		c.kind = Refresh
	case !narrowed && slices.Contains([]string{"up", "update", "destroy"}, verb):
		c.kind = FullApply
	}
}

// Inspect says what the command will do, and returns the saved plan that it applies, if any. Ask
// before the run, since a saved plan can no longer be shown once it is applied.
func (c *Command) Inspect(ctx context.Context) (Kind, *iac.Document) {
	if c.kind == Other || c.savedPlan == "" {
		return c.kind, nil
	}
	switch plan, err := c.read(ctx, slices.Concat(c.context, []string{"show", "-json", c.savedPlan})); {
	case err != nil:
		return Other, nil
	case plan.Complete:
		return FullApply, plan
	case plan.RefreshOnly:
		return Refresh, plan
	}
	return Other, nil
}

// State fetches the stack's state from its backend.
func (c *Command) State(ctx context.Context) (*iac.Document, error) {
	args := slices.Concat(c.context, []string{"state", "pull"})
	if c.Tool == ownership.Pulumi {
		// The provider marks every computed label map as secret.
		args = slices.Concat([]string{"stack", "export", "--show-secrets", "--non-interactive"}, c.context)
	}
	return c.read(ctx, args)
}

// read streams a command's output through the readers, so that no state reaches the disk.
func (c *Command) read(ctx context.Context, args []string) (*iac.Document, error) {
	cmd := exec.CommandContext(ctx, c.args[0], args...) //nolint:gosec // the user's own program
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	doc, err := reader.Read(out)
	_, _ = io.Copy(io.Discard, out)
	if failure := cmd.Wait(); failure != nil {
		err = fmt.Errorf("%w: %s", failure, bytes.TrimSpace(complaint.Bytes()))
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", c.Tool, strings.Join(args, " "), err)
	}
	doc.Tool = c.Tool
	return doc, nil
}
