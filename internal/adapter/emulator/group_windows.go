package emulator

import (
	"os/exec"
	"strconv"
)

// startGroup starts cmd and returns the function that ends it and its children, since gcloud runs
// Java as a child. They share the console, so Ctrl-C reaches them too.
func startGroup(cmd *exec.Cmd) (kill func(), err error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		// Both fail when the process has already ended.
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
		_ = cmd.Process.Kill()
	}, nil
}
