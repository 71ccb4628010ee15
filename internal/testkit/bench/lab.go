package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
)

const module = "github.com/driftsentinel/drift-sentinel"

// lab is what the benchmarks share: a scratch directory, the built programs and the emulators.
type lab struct {
	dir   string
	tools string // where "make tools" installs
	cloud *cloud // nil until a benchmark needs it
}

func newLab(ctx context.Context) (*lab, error) {
	dir, err := os.MkdirTemp("", "drift-bench-")
	if err != nil {
		return nil, err
	}
	home, _ := os.UserHomeDir()
	l := &lab{dir: dir, tools: cmp.Or(os.Getenv("DRIFT_TOOLS"), filepath.Join(home, ".cache", "drift-sentinel", "tools"))}
	log.Print("building the programs")
	build := exec.CommandContext(ctx, "go", "build", "-o", dir, module+"/cmd/drift-sentinel", module+"/internal/testkit/bench/...")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		l.close()
		return nil, fmt.Errorf("building: %w\n%s", err, out)
	}
	return l, nil
}

func (l *lab) close() {
	if l.cloud != nil {
		l.cloud.stop()
	}
	_ = os.RemoveAll(l.dir)
}

// path returns the place of a built program or a scratch file.
func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) tool(name string) (string, error) {
	program, err := exec.LookPath(filepath.Join(l.tools, "bin", name))
	if err != nil {
		return "", fmt.Errorf(`%s is not installed: run "make tools"`, name)
	}
	return program, nil
}

// file returns the path of a scratch file, which it writes the first time.
func (l *lab) file(name string, write func(io.Writer) error) (string, error) {
	path := l.path(name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	// Flushing now keeps the disk quiet during a measurement.
	return path, errors.Join(write(file), file.Sync(), file.Close())
}

func (l *lab) state(n int) (string, error) {
	return l.file(fmt.Sprintf("%d.tfstate", n), func(w io.Writer) error { return synthetic.WriteState(w, n, 1) })
}

func (l *lab) export(n int) (string, error) {
	return l.file(fmt.Sprintf("%d.jsonl", n), func(w io.Writer) error { return synthetic.WriteExport(w, n) })
}

// expect fails unless a side did as much work as it was given.
func expect(what string, got, want int) error {
	if got != want {
		return fmt.Errorf("%s: got %d, want %d", what, got, want)
	}
	return nil
}
