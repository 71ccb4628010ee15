package deploy

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// archive opens the zip file that the module made, and would upload.
func archive(t *testing.T, d *deployment) *zip.Reader {
	t.Helper()
	path := filepath.Join(d.dir, d.one(t, "google_storage_bucket_object.source").text("source"))
	r, err := zip.OpenReader(path)
	must(t, err)
	t.Cleanup(func() { r.Close() })
	return &r.Reader
}

func TestArchiveHoldsOnlyTheSource(t *testing.T) {
	source, root := archive(t, deployed(t, project)), checkout(t)
	wanted := regexp.MustCompile(`^(go\.mod|go\.sum|\w+\.go|internal/.+\.(go|sql|tsv))$`)
	unused := regexp.MustCompile(`_test\.go$|/(testdata|testkit|cli|sqlite)/`)
	for _, f := range source.File {
		if !wanted.MatchString(f.Name) || unused.MatchString(f.Name) {
			t.Errorf("the archive holds %s", f.Name)
		}
	}
	for _, name := range []string{"go.mod", "go.sum", "internal/store/store.go", "internal/catalog/resources.tsv"} {
		got, err := fs.ReadFile(source, name)
		must(t, err)
		want, err := os.ReadFile(filepath.Join(root, name))
		must(t, err)
		if !bytes.Equal(got, want) {
			t.Errorf("the archive's %s differs from the repository's", name)
		}
	}
}

// The examples are deployed from separate copies, made at different times.
func TestSameSourceCausesNoRedeploy(t *testing.T) {
	const object = "build_config.source.storage_source.object"
	deployed(t, project).one(t, function).expect(t, map[string]any{
		object: deployed(t, organization).one(t, function).value(object),
	})
}

const modulePath = "github.com/driftsentinel/drift-sentinel"

// generatedMain stands in for the buildpack's, which learns of the function only from its init.
const generatedMain = `package main

import (
	"log"
	"os"

	"github.com/GoogleCloudPlatform/functions-framework-go/funcframework"

	_ "` + modulePath + `"
)

func main() { log.Fatal(funcframework.StartHostPort("127.0.0.1", os.Getenv("PORT"))) }
`

// buildpack builds an archive as Google's Go buildpack does: the source moves into a subdirectory
// of a new module, whose main package imports it. It returns the program's path.
func buildpack(t *testing.T, source *zip.Reader) string {
	t.Helper()
	const moved = "serverless_function_source_code"
	app := t.TempDir()
	must(t, os.CopyFS(filepath.Join(app, moved), source))
	must(t, os.WriteFile(filepath.Join(app, "main.go"), []byte(generatedMain), 0o644))
	// The buildpack gets the same requirements from "go mod tidy", which would need the network.
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := fs.ReadFile(source, name)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(app, name), content, 0o644))
	}
	goTool := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = app, append(os.Environ(), "CGO_ENABLED=0", "GOPROXY=off", "GOWORK=off")
		return string(run(t, cmd))
	}
	goTool("mod", "edit", "-module=functions.local/app", "-require="+modulePath+"@v0.0.0", "-replace="+modulePath+"=./"+moved)

	if !strings.Contains(goTool("list", "-f={{.Imports}}", modulePath), "functions-framework-go/functions") {
		t.Fatal("the root package must itself import functions-framework-go/functions, or the buildpack uses its older template")
	}
	goTool("build", "-buildvcs=false", "-o", "function", ".")
	return filepath.Join(app, "function")
}
