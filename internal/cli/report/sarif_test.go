package report_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/driftsentinel/drift-sentinel/internal/cli/report"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

// sarifSchema is the schema of SARIF 2.1.0, which go-sarif keeps in a string that it does not export.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	source, readErr := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(bytes.Split(source, []byte("`"))[1]))
	if err := errors.Join(err, compiler.AddResource("sarif.json", schema)); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("sarif.json")
}

func TestSARIFMatchesItsSchema(t *testing.T) {
	breach := wire.View{
		Resource: "//storage.googleapis.com/a", Address: "google_storage_bucket.a", Field: "labels", Key: "team", Kind: engine.InvalidLabel,
		Actual: new("[x](https://example.com)"), Severity: engine.Violation, Status: engine.Open, Required: &engine.Required{Values: []string{"web"}},
		Code: &engine.CodePlace{File: "my labels.tf", Line: 7},
	}
	deleted := wire.View{Resource: "//storage.googleapis.com/b", Kind: engine.Deleted, Severity: engine.Drift, Status: engine.Open}
	gate := report.Gate{PassesOld: true, PathOf: func(file string) string { return "envs/prod/" + file }}
	var out, empty bytes.Buffer
	if err := report.SARIF(&out, []query.ShownFinding{{View: breach}, {View: breach, Old: true}, {View: deleted}}, gate); err != nil {
		t.Fatal(err)
	}
	schema := sarifSchema(t)
	validate := func(text []byte) error {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		return errors.Join(err, schema.Validate(value))
	}
	var log sarif.Report
	if err := errors.Join(validate(out.Bytes()), json.Unmarshal(out.Bytes(), &log)); err != nil {
		t.Fatal(err)
	}
	results := log.Runs[0].Results
	got := []string{results[0].Level, results[1].Level, *results[0].Locations[0].PhysicalLocation.ArtifactLocation.URI, *results[0].Message.Text}
	want := []string{
		"error", "note", "envs/prod/my%20labels.tf",
		`"team" in labels of google_storage_bucket.a is "\[x\](https://example.com)", and the policy requires "web".`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if validate(bytes.Replace(out.Bytes(), []byte(`"error"`), []byte(`"fatal"`), 1)) == nil {
		t.Error("the schema accepts a level that SARIF lacks")
	}
	if err := report.SARIF(&empty, nil, gate); err != nil || validate(empty.Bytes()) != nil {
		t.Errorf("no findings give %v and:\n%s", err, &empty)
	}
}
