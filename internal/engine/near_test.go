package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
)

// hasFound asserts the label that the breach of cost-center names, as "KEY=VALUE" or "".
func (s *story) hasFound(want string) {
	s.t.Helper()
	for _, f := range s.record.Findings {
		if f.Key != "cost-center" {
			continue
		}
		var got string
		if found := f.Found(); found != nil {
			got = found.Key + "=" + found.Value
		}
		s.same("found", []string{got}, []string{want})
		return
	}
	s.t.Fatalf("cost-center has no finding")
}

func TestABreachNamesTheOneValidValueUnderANearSpelling(t *testing.T) {
	for shown, want := range map[string]string{
		"costcenter=cc-1":                  "costcenter=cc-1",
		"cost-center=tbd cost_center=cc-1": "cost_center=cc-1",
		"costcenter=cc-1 cost_center=cc-1": "cost_center=cc-1",
		"costcenter=cc-1 cost_center=tbd":  "costcenter=cc-1",
		"costcenter=cc-1 cost_center=cc-2": "",
		"costcenter=tbd":                   "",
		"center=cc-1":                      "",
	} {
		t.Run(shown, func(t *testing.T) {
			s := storyWithStandards(t)
			s.cloud.shows(shown)
			s.hasFound(want)
		})
	}
}

func TestAnEmptyValueOrAnotherRequiredKeyIsNotOffered(t *testing.T) {
	s := newStory(t)
	s.adopts("require: [{labels: {cost-center: {}, cost-centers: {}}}]")
	s.cloud.shows("costcenter= cost-centers=3")
	s.hasFound("")
}

func TestADriftedValueIsNotOffered(t *testing.T) {
	s := storyWithStandards(t)
	s.stack("app", additive).applies("costcenter=cc-1")
	s.hasFound("costcenter=cc-1")
	s.cloud.shows("costcenter=cc-2")
	s.hasFound("")
}

func TestAFoundValueIsForgottenOnceItIsSensitive(t *testing.T) {
	s := storyWithStandards(t)
	s.cloud.shows("costcenter=cc-4711")
	s.act(func() {
		s.record.Accept(func(engine.Finding) bool { return true }, engine.Terms{At: s.Now, Until: s.Now.Add(time.Hour)})
	})
	app := s.stack("app", additive)
	app.sensitive = append(app.sensitive, "costcenter")
	app.writes("costcenter=cc-4711")
	if stored := s.json(s.record); strings.Contains(stored, "cc-4711") {
		t.Errorf("the record has the value: %s", stored)
	}
	s.passes(time.Hour)
	s.hasFound("")
}

func TestAnotherWordsValueIsNotOfferedWhereAnyValueWillDo(t *testing.T) {
	for shown, want := range map[string]string{"cost-cutter=1": "", "cost-canter=1": "", "cost_centre=1": "cost_centre=1"} {
		s := newStory(t)
		s.adopts("require: [{labels: {cost-center: {}}}]")
		s.cloud.shows(shown)
		s.hasFound(want)
	}
}
