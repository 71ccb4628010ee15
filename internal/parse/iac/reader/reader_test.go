package reader_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/parse/input"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/iactest"
)

const state = `{
  "version": 4,
  "lineage": "l",
  "resources": [
    {
      "mode": "managed", "type": "google_storage_bucket", "name": "r",
      "instances": [{"attributes": {"name": "b", "labels": {"env": "hunter2"}}}]
    }
  ]
}
`

func eachLine(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+prefix) + "\n"
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text) // a Buffer does not fail
	_ = w.Close()
	return b.String()
}

var (
	wrapped  = "[command]/usr/bin/terraform show -json\n" + state + "::debug::Terraform exited with code 0.\n::debug::stdout: {%0A}\n"
	readable = map[string]string{
		"CRLF and blank lines":   "\r\n\r\n" + strings.ReplaceAll(state, "\n", "\r\n") + "\r\n",
		"compressed PowerShell":  gzipped("\xff\xfe" + strings.Join(strings.Split(state, ""), "\x00") + "\x00"),
		"GitHub's wrapper":       wrapped,
		"only the wrapper's end": state + "::set-output name=exitcode::0\n",
		"timestamps":             eachLine("2026-01-05T11:00:00.1234567Z ", wrapped),
		"a job's whole log":      eachLine("plan\tRun terraform\t2026-01-05T11:00:00.1234567Z ", wrapped),
		"a very long line":       eachLine("[2026-01-05T11:00:00Z] ", strings.ReplaceAll(state, "\n", strings.Repeat(" ", 10_000))),
	}
)

func TestWrappingsReadLikeCleanInput(t *testing.T) {
	for name, text := range readable {
		t.Run(name, func(t *testing.T) {
			doc, err := reader.Read(iotest.OneByteReader(strings.NewReader(text)))
			if err != nil {
				t.Fatal(err)
			}
			iactest.Expect(t, doc, "//storage.googleapis.com/b", "  labels: authoritative env=hunter2 seen[env]")
		})
	}
}

func TestEmptyStates(t *testing.T) {
	for _, text := range []string{`{"version": 4, "serial": 1, "resources": []}`, `{"format_version": "1.0"}`} {
		iactest.Expect(t, iactest.Read(t, text))
	}
}

var refused = []struct {
	text, cause  string
	unrecognised bool
}{
	{" \r\n", "is empty", false},
	{state + state, "second JSON document", false},
	{wrapped + wrapped, "second JSON document", false},
	{state + `"hunter2"}]}`, "other text follows", false},
	{strings.TrimPrefix(state, "{"), "not JSON", false},
	{strings.Replace(state, `"hunter2"`, "hunter2", 1), "malformed at byte", false},
	{strings.Replace(state, `"managed"`, `["hunter2"]`, 1), "/resources/0/mode is not a string", false},
	{gzipped(state)[:len(gzipped(state))-4], "gzip data is truncated", false},
	{"PK\x03\x04tfplan", "terraform show -json PLANFILE", false},
	{"Terraform will perform the following actions:\n", "not JSON", false},
	{`{"serial": 1, "lineage": "l", "encrypted_data": "hunter2", "encryption_version": "v0"}`, "tofu state pull", false},
	{`{"version": 3, "serial": 1, "modules": []}`, "version 3", false},
	{`{"version": 5, "serial": 1, "resources": []}`, "not of version 4", false},
	{`{"version": 4, "serial": 1}`, "no list of resources", false},
	{`{"version": 4, "serial": 1, "resources": {}}`, "/resources is not an array", false},
	{`{"format_version": "2.0", "planned_values": {}}`, "format_version", false},
	{`{"version": 2, "deployment": {"manifest": {}}}`, "pulumi stack export", false},
	{`{"version": 3, "serial": 1, "backend": {"type": "gcs"}, "modules": []}`, "where the backend is", true},
	{`{"@level": "info"}` + "\n" + `{"@level": "info"}`, "progress log", true},
	{`{"format_version": "1.0", "valid": true}`, "", true},
	{`{"version": "1.0.0", "resources": {"cpu": 1}, "steps": [{"op": "create"}]}`, "", true},
	{`{"version": 3, "deployment": {"replicas": 2}}`, "", true},
	{`[{"name": "//storage.googleapis.com/b"}]`, "", true},
	{`{}`, "", true},
	{`null`, "", true},
}

func TestRefusalsGiveTheCause(t *testing.T) {
	for _, tt := range refused {
		_, err := reader.Read(strings.NewReader(tt.text))
		if err == nil || !strings.Contains(err.Error(), tt.cause) || strings.Contains(err.Error(), "hunter2") ||
			errors.Is(err, reader.ErrUnrecognised) != tt.unrecognised {
			t.Errorf("Read(%.60q) = %v; want %q, unrecognised %v", tt.text, err, tt.cause, tt.unrecognised)
		}
	}
}

func TestNoPrefixOfAStateIsAState(t *testing.T) {
	for size := 1; size < len(strings.TrimSpace(state)); size++ {
		if _, err := reader.Read(strings.NewReader(state[:size])); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Errorf("the first %d bytes: got %v", size, err)
		}
	}
}

func TestReadErrorsComeThrough(t *testing.T) {
	for _, before := range []string{"", state[:50], `{"outputs": "` + strings.Repeat("x", 100_000), state + strings.Repeat(" ", 100_000)} {
		_, err := reader.Read(io.MultiReader(strings.NewReader(before), iotest.ErrReader(input.ErrTooLarge)))
		if !errors.Is(err, input.ErrTooLarge) || err.Error() != input.ErrTooLarge.Error() {
			t.Errorf("after %d bytes: got %v", len(before), err)
		}
	}
}

func FuzzRead(f *testing.F) {
	seeds := []string{state, wrapped, readable["timestamps"]}
	for _, tt := range refused {
		seeds = append(seeds, tt.text)
	}
	iactest.Fuzz(f, seeds...)
}

func TestADamagedModeIsNotADataSource(t *testing.T) {
	_, err := reader.Read(strings.NewReader(strings.Replace(state, `"managed"`, `"Managed"`, 1)))
	if err == nil || !strings.Contains(err.Error(), "mode is not one of managed") {
		t.Errorf("got %v", err)
	}
}
