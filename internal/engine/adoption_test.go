package engine_test

import (
	"encoding/json"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// doubts expects one open finding, and that this stack may have adopted it. "" is no stack.
func (s *story) doubts(stack string) {
	s.t.Helper()
	if len(s.record.Findings) != 1 {
		s.t.Fatalf("want one open finding, got %q", s.findings())
	}
	var got string
	if doubt := s.record.Findings[0].Doubt(); doubt != nil {
		got = doubt.Stack
	}
	if got != stack {
		s.t.Fatalf("%q may have adopted %q, want %q", got, s.findings(), stack)
	}
}

func TestOnlyAStateOfUnknownKindPutsDriftInDoubt(t *testing.T) {
	const code = "env=prod team=core"
	for name, tc := range map[string]struct {
		traits ownership.Traits
		edit   func(*cloud)
		plan   ownership.Action
	}{
		"changed":                {additive, func(c *cloud) { c.shows("env=dev team=core") }, ownership.Keep},
		"removed":                {additive, func(c *cloud) { c.shows("team=core") }, ownership.Keep},
		"removed, authoritative": {authoritative, func(c *cloud) { c.shows("team=core") }, ownership.Keep},
		"added":                  {authoritative, func(c *cloud) { c.shows(code + " tmp=1") }, ownership.Keep},
		"deleted":                {additive, (*cloud).deletes, ownership.Create},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			app := s.stack("app", tc.traits)
			app.applies(code)
			tc.edit(s.cloud)
			s.doubts("")
			app.runs(ownership.RefreshedState, app.refreshes)
			s.doubts("")
			app.runs(ownership.State, app.refreshes)
			s.doubts("app")
			app.runs(ownership.RefreshedState, app.refreshes)
			s.doubts("app")
			app.proposes(app.declaration(tc.plan, ownership.Declared{Keys: entries(code), Seen: s.cloud.labels}))
			s.doubts("")
			app.runs(ownership.State, app.refreshes)
			s.doubts("app")
		})
	}
}

func TestTheDoubtOutlastsAnotherEdit(t *testing.T) {
	s := newStory(t)
	app := s.stack("app", additive)
	app.applies("env=prod")
	s.cloud.shows("env=dev")
	app.writes("env=dev")
	s.cloud.shows("env=test")
	s.doubts("app")
	app.runs(ownership.RefreshedState, app.refreshes)
	s.doubts("app")
}

func TestTheStackThatTakesOverDriftMayHaveAdoptedIt(t *testing.T) {
	for name, takeOver := range map[string]func(*stack){
		"with its state": func(k *stack) { k.writes("env=dev") },
		"by an import":   (*stack).imports,
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			from, to := s.stack("from", additive), s.stack("to", additive)
			from.applies("env=prod")
			s.cloud.shows("env=dev")
			from.drops()
			takeOver(to)
			s.doubts("to")
			to.plans("env=prod")
			s.doubts("")
		})
	}
}

func TestAFindingThatWasStoredOnlyAsAbsorbedIsInDoubt(t *testing.T) {
	var f engine.Finding
	if err := json.Unmarshal([]byte(`{"kind": "changed", "absorbed": true, "stack": "app"}`), &f); err != nil {
		t.Fatal(err)
	}
	if doubt := f.Doubt(); doubt == nil || doubt.Stack != "app" {
		t.Errorf("the doubt is %+v, want stack app", doubt)
	}
}

func TestAPlanSettlesTheDoubtOnlyForTheValueThatItWants(t *testing.T) {
	for plan, want := range map[string]struct{ expected, doubt string }{
		"env=prod": {"prod", ""}, "env=dev": {"dev", ""}, "env=other": {"prod", "app"},
	} {
		s := newStory(t)
		app := s.stack("app", additive)
		app.applies("env=prod")
		s.cloud.shows("env=dev")
		app.writes("env=dev")
		s.cloud.shows("env=test")
		app.plans(plan)
		s.cloud.isScanned()
		s.doubts(want.doubt)
		if got := s.record.Findings[0].Expected.Value.String(); got != want.expected {
			t.Errorf("after a plan of %s it expects %s, want %s", plan, got, want.expected)
		}
	}
}
