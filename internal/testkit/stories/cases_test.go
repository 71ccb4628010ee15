package stories

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/clitest"
)

// evidence is what the product gets besides states and the feed.
type evidence string

const (
	locks evidence = "locks"
	audit evidence = "audit" // and locks
	code  evidence = "code"  // after each merge, and audit
)

func (e evidence) includes(other evidence) bool {
	rising := []evidence{locks, audit, code}
	return slices.Index(rising, e) >= slices.Index(rising, other)
}

// story is one case.json.
type story struct {
	Steps  []string `json:"story"`
	Needs  evidence
	Events []event
	// Drift has a resource, a key and the planned value, which is nil for a removal.
	Drift [][3]*string
	// Unapplied has a resource and a key of Drift whose planned value was never written.
	Unapplied [][2]string

	name string
}

// event is one of a step's beginning, a merge, the install, a write to the state bucket, a delete there, or an API call.
type event struct {
	Step string
	// Code is the merged revision, by file name.
	Code map[string]string
	// Install is where the product first hears of the team. Without one, it hears the whole story.
	Install bool

	Write   string
	Content json.RawMessage
	Delete  string

	// Audit is the call's AuditLog. Feed is nil if the call changed nothing, and Edit unless a person made it.
	Audit json.RawMessage
	Feed  *clitest.FeedMessage
	Edit  map[string]*string
}

// label is one key of one resource.
type label struct{ Resource, Key string }

// describe tells an absent value from an empty one.
func describe(value *string) string {
	if value == nil {
		return "absent"
	}
	return strconv.Quote(*value)
}

func readStories(t *testing.T) (stories []story) {
	t.Helper()
	cases := clitest.ReadCases(t, "stories")
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		s := story{name: name}
		decoder := json.NewDecoder(bytes.NewReader(cases[name]["case.json"]))
		decoder.DisallowUnknownFields()
		must(t, decoder.Decode(&s))
		stories = append(stories, s)
	}
	return stories
}

// hasEdit reports whether a person gave the finding's key its live value, at any point of the story.
func (s story) hasEdit(f clitest.Finding) bool {
	return slices.ContainsFunc(s.Events, func(e event) bool {
		value, isEdited := e.Edit[f.Key]
		isOfTheResource := e.Feed != nil && e.Feed.Asset.Name == f.Resource
		return isEdited && isOfTheResource && describe(value) == describe(f.Actual)
	})
}

// expectation describes an expected value, unless the product has no way to know it.
func (s story) expectation(l label, value *string) string {
	if slices.Contains(s.Unapplied, [2]string{l.Resource, l.Key}) {
		return "any value"
	}
	return describe(value)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
