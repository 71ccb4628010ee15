package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/driftsentinel/drift-sentinel/internal/cli"
)

func TestPrintedNoticesMatchTheSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema := compiler.MustCompile("../../docs/notice.schema.json")

	env := map[string]string{"DRIFT_STORE": "sqlite:" + filepath.Join(t.TempDir(), "drift.db")}
	run := func(args ...string) string {
		var stdout, stderr strings.Builder
		p := cli.Process{Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string { return env[name] }}
		if status := cli.Run(t.Context(), args, p); status != 0 {
			t.Fatalf("%s ended with %d: %s", args[0], status, &stderr)
		}
		return stdout.String()
	}
	validate := func(text string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		return schema.Validate(value)
	}

	run("sync", "--stack", "billing", "../../cmd/local/story/terraform.tfstate")
	notices := strings.Split(strings.TrimSpace(run("replay", "--format", "json", "../../docs/events.jsonl")), "\n")
	for _, notice := range notices {
		if err := validate(notice); err != nil {
			t.Errorf("%s: %v", notice, err)
		}
	}
	for _, edit := range [][2]string{{`"kind":"`, `"kind":"no-`}, {`"time":"`, `"time":"no-`}, {`"owner":`, `"other":`}} {
		if validate(strings.Replace(notices[0], edit[0], edit[1], 1)) == nil {
			t.Errorf("the schema accepts a notice with %s", edit[1])
		}
	}
}
