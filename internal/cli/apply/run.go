package apply

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// The shell's statuses for a command that cannot be run, and the base of those for a signal.
const (
	notRunnable = 126
	notFound    = 127
	signalled   = 128
)

// Run runs the command to its end and returns its exit status. Signals go on to it, and never end
// it from here: an apply that is killed leaves its state locked.
func (c *Command) Run(stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	cmd := exec.Command(c.args[0], c.args[1:]...) //nolint:gosec,noctx // the user's own command, which no context may kill
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	cmd.Env = append(os.Environ(), c.env...)
	hearsInterrupt := detach(cmd)
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)

	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return notFound, err
	} else if err != nil {
		return notRunnable, err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // its status says all
		close(ended)
	}()
	for {
		select {
		case sig := <-signals:
			// Terraform takes a second interrupt as an order to stop without saving.
			if sig != os.Interrupt || !hearsInterrupt {
				_ = cmd.Process.Signal(sig)
			}
		case <-ended:
			if wait, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
				return signalled + int(wait.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}
