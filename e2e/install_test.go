//go:build unix

package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

const modulePath = "github.com/driftsentinel/drift-sentinel"

// tool runs a developer's tool with the developer's environment, where Go finds its caches, and
// returns its output. With the proxy off, Go can only use what the build of these tests has fetched.
func tool(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, name), args...)
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), []string{"CGO_ENABLED=0", "GOPROXY=off", "MAKEFLAGS="}, env)
	return strings.TrimSpace(start(t, cmd).exits(0).stdout.String())
}

// work checks installed programs in an empty directory, with an empty environment.
func work(t *testing.T, cli, local, version string) {
	t.Helper()
	s := newSite(t)
	s.env = []string{}
	mentions(t, start(t, s.command(cli, "version")).exits(0).stdout.String(), version)
	tellsTheStory(t, start(t, s.command(local)).exits(0).stdout.String())

	check := start(t, s.command(cli, "check", "--format", "json",
		"--from", s.write("terraform.tfstate", bucketState("billing", "invoices")),
		"--assets", s.write("assets.json", edits(declared, changed, "invoices")[0])))
	expect(t, "findings", describe(printed[*query.Status](check.exits(2)).Views()), []string{"open invoices env: prod -> dev"})
}

func TestInstallFromAnArchive(t *testing.T) {
	t.Parallel()
	const version = "v1.2.3"
	dist, bin := t.TempDir(), t.TempDir()
	// Without -trimpath, the build cache already holds every package.
	tool(t, testenv.Root(t), nil, "make", "dist", "DIST="+dist, "VERSION="+version, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "BUILD_FLAGS=")

	name := fmt.Sprintf("drift-sentinel_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
	archive, err := fs.ReadFile(os.DirFS(dist), name)
	must(t, err)
	sums, err := fs.ReadFile(os.DirFS(dist), "SHA256SUMS")
	must(t, err)
	expect(t, "SHA256SUMS", string(sums), fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), name))

	tool(t, bin, nil, "tar", "-xzf", filepath.Join(dist, name))
	files, err := fs.Glob(os.DirFS(bin), "*")
	must(t, err)
	expect(t, "the archive's files", files, []string{"LICENSE", "README.md", "drift-sentinel", "drift-sentinel-local"})
	work(t, filepath.Join(bin, "drift-sentinel"), filepath.Join(bin, "drift-sentinel-local"), version)
}

func TestInstallFromGit(t *testing.T) {
	t.Parallel()
	root, repository, bin := testenv.Root(t), t.TempDir(), t.TempDir()
	env := []string{
		// Git takes the module's URL for the local repository, and may speak no protocol that leaves the machine.
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + modulePath,
		"GOPRIVATE=" + modulePath, "GONOPROXY=" + modulePath, "GOSUMDB=off", "GOFLAGS=-modcacherw", "GOBIN=" + bin,
	}
	git := func(args ...string) string {
		t.Helper()
		return tool(t, root, env, "git", slices.Concat([]string{"--git-dir", repository}, args)...)
	}
	git("init", "--bare")
	git("--work-tree", root, "add", "--all")
	git("--work-tree", root, "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message", "The working tree")
	commit := git("rev-parse", "HEAD")[:12]

	leaveNoTraceIn(t, tool(t, root, nil, "go", "env", "GOMODCACHE"))
	tool(t, bin, env, "go", "install", modulePath+"/cmd/drift-sentinel@"+commit, modulePath+"/cmd/local@"+commit)

	work(t, filepath.Join(bin, "drift-sentinel"), filepath.Join(bin, "local"), commit)
}

// leaveNoTraceIn removes, when the test ends, what the module cache has gained of this module. A
// cache of the test's own would move every dependency, and so have each compiled again.
func leaveNoTraceIn(t *testing.T, cache string) {
	t.Helper()
	glob := func(pattern string) []string {
		matches, err := filepath.Glob(filepath.Join(cache, pattern))
		must(t, err)
		return matches
	}
	traces := func() []string {
		all := slices.Concat(glob(modulePath+"@*"), glob("cache/download/"+modulePath+"/@v/*"))
		for _, info := range glob("cache/vcs/*.info") {
			if origin, _ := os.ReadFile(info); strings.HasSuffix(string(origin), modulePath) {
				clone := strings.TrimSuffix(info, ".info")
				all = append(all, clone, clone+".lock", info)
			}
		}
		return all
	}
	before := traces()
	t.Cleanup(func() {
		for _, path := range slices.DeleteFunc(traces(), isOneOf(before)) {
			must(t, os.RemoveAll(path))
		}
	})
}
