// Package apply runs Terraform, OpenTofu, Terragrunt or Pulumi on a user's behalf, and fetches what it wrote.
package apply

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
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

	args []string
	// env is added to the environment of the program.
	env []string
	// context is the arguments that choose the directory and the stack, for the commands that follow.
	context    []string
	verb       string
	kind       Kind
	savedPlan  string // the plan file that an apply names
	terragrunt *terragrunt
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

// Inspect says what the command will do, and returns the saved plan that it applies, if any. Ask
// before the run, since a saved plan can no longer be shown once it is applied.
func (c *Command) Inspect(ctx context.Context) (Kind, *iac.Document) {
	planMayChangeKind := c.kind != Other && c.kind != ReadOnly
	if !planMayChangeKind || c.savedPlan == "" {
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
func (c *Command) read(ctx context.Context, args []string) (doc *iac.Document, err error) {
	err = c.ask(ctx, args, func(out io.Reader) error {
		doc, err = reader.Read(out)
		return err
	})
	if err != nil {
		return nil, err
	}
	doc.Tool = c.Tool
	return doc, nil
}

// ask runs the program with other arguments, and reads its output.
func (c *Command) ask(ctx context.Context, args []string, read func(io.Reader) error) error {
	cmd := exec.CommandContext(ctx, c.args[0], args...) //nolint:gosec // the user's own program
	var complaint bytes.Buffer
	cmd.Stderr, cmd.Env = &complaint, append(os.Environ(), c.env...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	if c.runsHooks {
		err = readLastObject(out, read)
	} else {
		err = read(out)
	}
	_, _ = io.Copy(io.Discard, out)
	if failure := cmd.Wait(); failure != nil {
		err = fmt.Errorf("%w: %s", failure, bytes.TrimSpace(complaint.Bytes()))
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", toolOf(c.args[0]), strings.Join(args, " "), err)
	}
	return nil
}

// readLastObject reads from the last line that begins with a brace, or all if there is none.
func readLastObject(out io.Reader, read func(io.Reader) error) error {
	text, err := io.ReadAll(out)
	if err != nil {
		return err
	}
	return read(bytes.NewReader(text[bytes.LastIndex(text, []byte("\n{"))+1:]))
}
