//go:build unix

package apply

import (
	"os"
	"os/exec"
	"syscall"
)

// detach gives the command a process group of its own, so that a signal to ours reaches it once.
// On a terminal it must stay in ours to read its input, and then gets Ctrl-C for itself.
func detach(cmd *exec.Cmd) (hearsInterrupt bool) {
	if tty, err := os.Open("/dev/tty"); err == nil {
		_ = tty.Close()
		return true
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return false
}
