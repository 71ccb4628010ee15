// Package apply runs Terraform, OpenTofu, Terragrunt or Pulumi on a user's behalf, and fetches what it wrote.
package apply

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
)

// Kind is what a command does to its stack.
type Kind int

// The kinds.
const (
	Other     Kind = iota // a targeted apply, or anything that is not understood
	FullApply             // after which, if it succeeds, the state is what the code says
	Refresh               // which changes nothing in the cloud
	ReadOnly              // such as a plan, which changes neither the cloud nor the state
)

// Command is a command line, as far as it can be understood, or its part for one of Terragrunt's units.
type Command struct {
	// Tool is empty for a program that is not known.
	Tool ownership.Tool
	// Dir is where the code is.
	Dir string
	// Unit is the path of one unit of a "terragrunt run --all", and otherwise empty.
	Unit string
	// RemovesStack means that after the command succeeds, there is no state to fetch.
	RemovesStack bool
	// Destroys means that it is a full destroy.
	Destroys bool
	// VarFiles are those that Terraform is given, from Dir.
	VarFiles []string
	// PlanErr says why Inspect could not read the saved plan.
	PlanErr error

	args []string
	// env is added to the environment of the program.
	env []string
	// context is the arguments that choose the directory and the stack, for the commands that follow.
	context    []string
	verb       string
	kind       Kind
	savedPlan  string // the plan file that an apply names
	variables  variables
	terragrunt *terragrunt
	// unitFlags are those of Terragrunt's that a unit's commands need.
	unitFlags []string
	// runsHooks means that other programs may print before its answer.
	runsHooks bool
}

// Parse reads a command line. getenv gives the arguments that the tools take from their environment.
func Parse(args []string, getenv func(string) string) *Command {
	c := &Command{args: args, Dir: "."}
	switch tool := toolOf(args[0]); tool {
	case ownership.Terraform, ownership.OpenTofu:
		c.Tool = tool
		c.parseTerraform(args[1:], getenv)
	case ownership.Pulumi:
		c.Tool = tool
		c.parsePulumi(args[1:], getenv)
	case "terragrunt":
		c.terragrunt = parseTerragrunt(args[1:], getenv)
	}
	return c
}

func toolOf(program string) ownership.Tool {
	return ownership.Tool(strings.TrimSuffix(filepath.Base(program), ".exe"))
}

// HasUnits reports whether the command runs in each of Terragrunt's units.
func (c *Command) HasUnits() bool { return c.terragrunt != nil && c.terragrunt.manyUnits }

// IsTerragrunts reports whether the command is the part of one of Terragrunt's units.
func (c *Command) IsTerragrunts() bool { return c.runsHooks }

// Part is what a command has done to one stack.
type Part struct {
	*Command
	// Succeeded means that the tool ended well there.
	Succeeded bool
	// KindIsSure is false if a unit's configuration may have made the command another kind.
	KindIsSure bool
	// NoCode says why the code that ran is not in Dir.
	NoCode error
}

// PerStack returns a command for each stack that it may act on. Call it before Run.
func (c *Command) PerStack(ctx context.Context) ([]*Command, error) {
	if c.terragrunt == nil {
		return []*Command{c}, nil
	}
	return c.findUnits(ctx)
}

// Outcome returns the parts that have run, given the command's exit status.
func (c *Command) Outcome(ctx context.Context, status int) ([]Part, error) {
	if c.terragrunt == nil {
		return []Part{{Command: c, Succeeded: status == 0, KindIsSure: true}}, nil
	}
	return c.examineUnits(ctx, status)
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
		valueIsNext := !joined && slices.Contains(valued, name)
		if valueIsNext && i+1 < len(args) {
			i++
			value = args[i]
		}
		all = append(all, option{name, value})
	}
	return all
}

// State fetches the stack's state from its backend.
func (c *Command) State(ctx context.Context) (doc *iac.Document, err error) {
	read := func(out io.Reader) error {
		doc, err = c.readDocument(out)
		return err
	}
	if c.Tool == ownership.Pulumi {
		// The provider marks every computed label map as secret.
		args := slices.Concat([]string{"stack", "export", "--show-secrets", "--non-interactive"}, c.context)
		err = c.ask(ctx, question{name: "stack export", args: args, read: read})
	} else {
		err = c.askTerraform(ctx, "state pull", nil, read)
	}
	if err != nil {
		return nil, err
	}
	return doc, nil
}

// readDocument streams a command's output through the readers, so that no state reaches the disk.
func (c *Command) readDocument(out io.Reader) (*iac.Document, error) {
	doc, err := reader.Read(out)
	if err != nil {
		return nil, err
	}
	doc.Tool = c.Tool
	return doc, nil
}
