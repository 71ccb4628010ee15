package deploy

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// The module and its examples, from the root of the repository.
const (
	module       = "deploy/terraform"
	project      = module + "/examples/project"
	organization = module + "/examples/organization"
)

// The test files are not in the default directory, where "tofu init" would read them and stop at
// the shared mocks, which only Terraform has.
const testDirectory = "-test-directory=test"

var examples = []string{project, organization}

// scratch outlives any one test, since several read what one run of Terraform made.
var scratch string

func TestMain(m *testing.M) {
	var err error
	scratch, err = os.MkdirTemp("", "deploy")
	if err != nil {
		panic(err)
	}
	status := testenv.Main(m)
	os.RemoveAll(scratch)
	os.Exit(status)
}

// checkout returns a new copy of the repository, so that the tools leave the real one clean. All
// copies come from one snapshot, in case someone saves a file while the tests run.
func checkout(t *testing.T) string {
	t.Helper()
	testenv.Slow(t)
	snapshot := filepath.Join(scratch, "snapshot")
	if _, err := os.Stat(snapshot); err != nil {
		copySources(t, snapshot)
	}
	dir, err := os.MkdirTemp(scratch, "checkout")
	must(t, err)
	must(t, os.CopyFS(dir, os.DirFS(snapshot)))
	return dir
}

// copySources leaves out what someone may have made by building or deploying from the repository.
func copySources(t *testing.T, dir string) {
	t.Helper()
	root := os.DirFS(testenv.Root(t))
	must(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (name == "bin" || name == "dist" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(dir, name), 0o755)
		case !entry.Type().IsRegular() || leftover.MatchString(name):
			return nil
		}
		content, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, name), content, 0o644)
	}))
}

var leftover = regexp.MustCompile(`^deploy/.*(\.terraform\.lock\.hcl|\.tfvars|\.tfstate.*)$`)

// command prepares a pinned program to run in dir, with none of the user's settings or credentials.
func command(t *testing.T, dir, name string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, name), args...)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + scratch, "PATH=" + os.Getenv("PATH"), "CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", testenv.CollectLessEnv}
	return cmd
}

func tool(t *testing.T, dir, name string, args ...string) []byte {
	t.Helper()
	return run(t, command(t, dir, name, args...))
}

func run(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s in %s: %v\n%.8000s\n%s", cmd, cmd.Dir, err, out, &stderr)
	}
	return out
}

// initialize prepares dir as "init" would, with the providers and the lock file of the shared one.
func initialize(t *testing.T, dir, name string) {
	t.Helper()
	shared := sharedInit(t, name)
	must(t, os.MkdirAll(filepath.Join(dir, ".terraform"), 0o755))
	for _, path := range []string{".terraform/providers", ".terraform.lock.hcl"} {
		must(t, os.Symlink(filepath.Join(shared, path), filepath.Join(dir, path)))
	}
	tool(t, dir, name, "get")
}

var initialized = map[string]string{}

// sharedInit runs "init" on the module, once for Terraform and once for OpenTofu, and returns the
// directory. Each looks for the pinned providers under the name of its own default registry, so they
// are linked under the name that the tool reports.
func sharedInit(t *testing.T, name string) string {
	t.Helper()
	if dir, ok := initialized[name]; ok {
		return dir
	}
	dir := filepath.Join(checkout(t), module)
	installed, err := filepath.Glob(filepath.Join(testenv.Plugins(t), "*", "hashicorp", "*", "*", "*"))
	must(t, err)
	wanted := regexp.MustCompile(`provider\[(\S+)/hashicorp/google\]`).FindSubmatch(tool(t, dir, name, "providers"))
	if len(installed) == 0 || wanted == nil {
		t.Fatalf("no providers are installed, or %s does not ask for the Google provider", name)
	}
	plugins, err := os.MkdirTemp(scratch, "plugins")
	must(t, err)
	for _, build := range installed {
		link := filepath.Join(plugins, string(wanted[1]), build[strings.LastIndex(build, "hashicorp"):])
		must(t, os.MkdirAll(filepath.Dir(link), 0o755))
		if err := os.Symlink(build, link); !errors.Is(err, fs.ErrExist) {
			must(t, err)
		}
	}
	tool(t, dir, name, "init", "-no-color", "-input=false", "-plugin-dir="+plugins)
	initialized[name] = dir
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
