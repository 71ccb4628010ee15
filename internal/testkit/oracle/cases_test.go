package oracle

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/clitest"
)

// evidence is what the product needs in order to reach the plan's answer.
type evidence string

const (
	// states: the states and the feed are enough.
	states evidence = "states"
	// plan: it needs the plan too, since a state shows neither ignore_changes nor provider settings.
	plan evidence = "plan"
	// unapplied: the plan's changes come from the code, so none of them is drift.
	unapplied evidence = "unapplied"
)

// recording is one case: its case.json, and the files beside that.
type recording struct {
	// Story has a line for each step that was taken.
	Story []string
	// Timeline names the states and the files of feed messages, in order.
	Timeline  []string
	Evidence  evidence
	NextApply []change `json:"next_apply"`

	name  string
	files map[string][]byte
}

// change is what the next apply does to a key, or, with the action "create", to a whole resource.
type change struct{ Resource, Field, Key, Action string }

func readCases(t *testing.T) (cases []recording) {
	t.Helper()
	folders := clitest.ReadCases(t, "oracle")
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		c := recording{name: name, files: folders[name]}
		must(t, json.Unmarshal(c.files["case.json"], &c))
		cases = append(cases, c)
	}
	return cases
}

func isState(name string) bool { return strings.HasSuffix(name, ".tfstate") }

func (c recording) feedFiles() []string { return slices.DeleteFunc(slices.Clone(c.Timeline), isState) }

func (c recording) messages(t *testing.T, file string) (messages []clitest.FeedMessage) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(c.files[file]))
	decoder.DisallowUnknownFields()
	for decoder.More() {
		var m clitest.FeedMessage
		must(t, decoder.Decode(&m))
		messages = append(messages, m)
	}
	return messages
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
