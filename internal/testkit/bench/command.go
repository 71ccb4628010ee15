package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// usage is what one run of a program took.
type usage struct{ seconds, peakMiB float64 }

func wallTime(u usage) float64   { return u.seconds }
func peakMemory(u usage) float64 { return u.peakMiB }

// measure runs a command that has not been started, and fails unless it ends with that status.
func (l *lab) measure(ctx context.Context, command *exec.Cmd, status int) (u usage, stdout []byte, err error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, l.path("measure"), append([]string{l.path("usage"), command.Path}, command.Args[1:]...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = command.Dir, command.Env, &stderr
	stdout, _ = cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		return u, nil, fmt.Errorf("%s: %s, want %d\n%s", strings.Join(command.Args, " "), cmd.ProcessState, status, &stderr)
	}
	text, err := os.ReadFile(l.path("usage"))
	if err != nil {
		return u, nil, err
	}
	var peakKiB float64
	_, err = fmt.Sscan(string(text), &u.seconds, &peakKiB)
	u.peakMiB = peakKiB / 1024
	return u, stdout, err
}

// invocation is one run of the CLI.
type invocation struct {
	args   []string
	env    []string // all of it, so that the caller's own settings and credentials play no part
	status int
}

// cli measures the CLI, and decodes what it prints into result.
func (l *lab) cli(ctx context.Context, in invocation, result any) (usage, error) {
	cmd := exec.Command(l.path("drift-sentinel"), append(in.args, "--format", "json")...)
	cmd.Env = append([]string{"HOME=" + l.dir}, in.env...)
	u, stdout, err := l.measure(ctx, cmd, in.status)
	if err != nil {
		return u, err
	}
	return u, json.Unmarshal(stdout, result)
}
