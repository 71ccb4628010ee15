package testenv

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
)

// These are taken before any test can change the directory or the environment.
var (
	startDir, _ = os.Getwd()
	startEnv    = os.Environ()
	home, _     = os.UserHomeDir()
)

// toolsDir is where scripts/tools.sh installs.
func toolsDir() string {
	return cmp.Or(os.Getenv("DRIFT_TOOLS"), filepath.Join(home, ".cache", "drift-sentinel", "tools"))
}

// Tool returns the path of a program: the pinned one in $DRIFT_TOOLS/bin, else one on the PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	needProgram(t, name)
	for _, candidate := range []string{filepath.Join(toolsDir(), "bin", name), name} {
		if program, err := exec.LookPath(candidate); err == nil {
			return program
		}
	}
	Skip(t, name+` is not installed: run "make tools", or put it on the PATH`)
	return ""
}

// Plugins returns the directory of Terraform providers, for "init -plugin-dir".
func Plugins(t testing.TB) string {
	t.Helper()
	needProgram(t, "the Terraform providers")
	dir, err := filepath.EvalSymlinks(filepath.Join(toolsDir(), "plugins"))
	if err != nil {
		Skip(t, `the Terraform providers are not installed: run "make tools"`)
	}
	return dir
}

// Root returns the directory that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	for dir := startDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("no go.mod in or above %s", startDir)
		}
	}
}

var builds sync.Map // of func() (string, error), by package

// Build compiles a main package, once for all tests, and returns the program's path. The package
// is an import path, or a directory under Root such as "./cmd/local".
func Build(t testing.TB, pkg string) string {
	t.Helper()
	needMain(t)
	root := Root(t)
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return build(root, pkg) }))
	program, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func build(root, pkg string) (string, error) {
	dir, err := os.MkdirTemp("", "drift-sentinel-build-")
	if err != nil {
		return "", fmt.Errorf("building %s: %w", pkg, err)
	}
	atExit(func() { os.RemoveAll(dir) })
	program := filepath.Join(dir, path.Base(pkg))
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	target := pkg
	if _, err := os.Stat(filepath.Join(root, pkg)); err == nil {
		target = "./" + path.Clean(pkg)
	}
	cmd := exec.Command("go", "build", "-o", program, target)
	cmd.Dir = root
	cmd.Env = slices.Concat(startEnv, []string{"CGO_ENABLED=0"})
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return program, nil
}
