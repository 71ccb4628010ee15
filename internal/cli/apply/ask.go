package apply

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// question is a run of the user's program with other arguments.
type question struct {
	// name stands for the arguments in an error, since they may hold a secret.
	name      string
	args, env []string
	// isSecret keeps what the program says of a failure out of the error.
	isSecret bool
	read     func(io.Reader) error
}

// ask runs the program, and reads its output.
func (c *Command) ask(ctx context.Context, q question) error {
	cmd := exec.CommandContext(ctx, c.args[0], q.args...) //nolint:gosec // the user's own program
	cmd.Env = slices.Concat(os.Environ(), c.env, q.env)
	var complaint bytes.Buffer
	if !q.isSecret {
		cmd.Stderr = &complaint
	}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	if c.runsHooks {
		err = readLastObject(out, q.read)
	} else {
		err = q.read(out)
	}
	_, _ = io.Copy(io.Discard, out)
	if failure := cmd.Wait(); failure != nil {
		err = fmt.Errorf("%w: %s", failure, bytes.TrimSpace(complaint.Bytes()))
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", toolOf(c.args[0]), q.name, err)
	}
	return nil
}

// askTerraform runs a subcommand, and if that fails runs it again with the command's variables. Few
// stacks need them, and Terraform before 1.15 refuses them here. A backend, a module source or a key
// that depends on one is never read with the wrong value: the tool fails.
func (c *Command) askTerraform(ctx context.Context, subcommand string, args []string, read func(io.Reader) error) error {
	words := slices.Concat(c.context, strings.Fields(subcommand))
	// The user's TF_CLI_ARGS may have flags that only an apply takes.
	env := []string{"TF_INPUT=0", "TF_CLI_ARGS=-no-color"}
	err := c.ask(ctx, question{name: subcommand, args: slices.Concat(words, args), env: env, read: read})
	if _, toolFailed := errors.AsType[*exec.ExitError](err); !toolFailed {
		return err
	}

	v := c.allVariables(ctx)
	if v.isEmpty() {
		return err
	}
	variablesEnv, cleanUp, fileErr := v.environment(subcommand)
	if fileErr != nil {
		return errors.Join(err, fileErr)
	}
	defer cleanUp()
	again := question{name: subcommand, args: slices.Concat(words, v.given, args), env: slices.Concat(env, variablesEnv), isSecret: true, read: read}
	if c.ask(ctx, again) != nil {
		return fmt.Errorf("it failed with the command's variables, where its output is not shown since it may quote them, and without them: %w", err)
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
