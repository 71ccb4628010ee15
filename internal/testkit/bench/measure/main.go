//go:build linux && (amd64 || arm64)

// Command measure runs a program and writes its wall time and peak memory to a file.
//
//	measure FILE PROGRAM [ARGUMENT…]
//
// Linux starts a child's peak at its parent's, so the parent has to be as small as this one.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: measure FILE PROGRAM [ARGUMENT…]")
	}
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	start := time.Now()
	if err := cmd.Start(); err != nil {
		log.Fatal(err)
	}
	// Linux keeps the peak of the largest process only, and Terraform's provider is a second one.
	var together atomic.Int64
	go func() {
		for range time.Tick(100 * time.Millisecond) {
			together.Store(max(together.Load(), residentKiB(fmt.Sprint(cmd.Process.Pid))))
		}
	}()
	_ = cmd.Wait() // its status becomes ours
	wall, largest := time.Since(start), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if err := os.WriteFile(os.Args[1], fmt.Appendln(nil, wall.Seconds(), max(largest, together.Load())), 0o600); err != nil {
		log.Fatal(err)
	}
	os.Exit(cmd.ProcessState.ExitCode())
}

// residentKiB returns the memory of a process and its descendants. One that has ended has none.
func residentKiB(pid string) (kiB int64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, figure, _ := strings.Cut(string(status), "VmRSS:")
	_, _ = fmt.Sscan(figure, &kiB)
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			kiB += residentKiB(child)
		}
	}
	return kiB
}
