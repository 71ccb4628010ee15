//go:build unix

package emulator

import (
	"fmt"
	"os/exec"
	"syscall"
)

// startGroup starts cmd as the leader of a process group, since gcloud runs Java as a child, and
// returns the function that ends the group. gcloud would leave a group that it did not lead.
func startGroup(cmd *exec.Cmd) (kill func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	group := cmd.Process.Pid
	killGroup := func() { _ = syscall.Kill(-group, syscall.SIGKILL) } // It fails when nothing is left.

	// The watchdog ends the group when its input closes. That happens however this process ends,
	// so neither Ctrl-C nor a panic leaves an emulator behind.
	watchdog := exec.Command("/bin/sh", "-c", "read -r _; kill -s KILL 0")
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	_, err = watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		killGroup()
		_ = cmd.Wait() // It reports the signal.
		return nil, fmt.Errorf("watching its process group: %w", err)
	}
	return func() {
		killGroup()
		_ = watchdog.Wait() // It reports the signal.
	}, nil
}
