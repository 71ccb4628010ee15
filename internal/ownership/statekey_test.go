package ownership_test

import (
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

func TestWhatTheStateOfAnApplySays(t *testing.T) {
	applies := func(s *story, adjust ...func(*ownership.File)) {
		s.locks()
		s.writes(ownership.AppliedState, s.cloud, adjust...)
		s.unlocks()
	}
	plannedAt := func(at time.Time) func(*ownership.File) { return func(f *ownership.File) { f.Planned = at } }
	checkWants(t, newStory, []wants{
		{"a new value", func(s *story) { s.changes(edited); applies(s) }, edited},
		{"an earlier edit that the code adopts", func(s *story) { s.sets(person, edited); applies(s) }, edited},
		{"an edit that a refresh had copied", func(s *story) { s.sets(person, edited); s.refreshes(); applies(s) }, edited},
		{"an edit during the apply", func(s *story) { s.locks(); s.sets(person, edited); s.writes(ownership.AppliedState, edited) }, applied},
		{"an edit after the tool's write", func(s *story) {
			s.locks()
			s.sets(terraform, "env=test team=core")
			s.sets(person, edited)
			s.writes(ownership.AppliedState, edited)
		}, "env=test team=core"},
		{"an edit that its saved plan lacks", func(s *story) {
			s.sets(nobody, edited)
			applies(s, func(f *ownership.File) { f.Declarations[0].Intended = block("a", applied).Maps })
		}, applied},
		{"an edit after its saved plan was made", func(s *story) { planned := s.now; s.sets(nobody, edited); applies(s, plannedAt(planned)) }, applied},
		{"an edit before its saved plan was made", func(s *story) { s.sets(nobody, edited); applies(s, plannedAt(s.now.Add(time.Second))) }, edited},
	})
}

func TestWhatTheStateOfAnUnknownRunSays(t *testing.T) {
	checkWants(t, newStory, []wants{
		{"a new value", func(s *story) { s.locks(); s.changes(edited); s.finishes() }, edited},
		{"a released key", func(s *story) { s.locks(); s.changes("team=core"); s.finishes() }, "team=core"},
		{"an edit beside news", func(s *story) { s.sets(person, edited); s.locks(); s.changes("env=dev team=web"); s.finishes() }, "env=prod team=web"},
		{"an edit of which only the entry has come", func(s *story) { s.calls(person); s.changes(edited); s.refreshes() }, applied},
		{"an edit that it copies again", func(s *story) { s.sets(person, edited); s.refreshes(); s.refreshes() }, applied},
		{"a new value after a copied edit", func(s *story) {
			s.sets(person, edited)
			s.refreshes()
			s.locks()
			s.changes("env=test team=core")
			s.finishes()
		}, "env=test team=core"},
		{"a foreign key that it declares", func(s *story) { s.sets(person, applied+" tier=1"); s.refreshes() }, applied + " tier=1"},
		{"an edit after the tool's write", func(s *story) {
			s.locks()
			s.sets(terraform, "env=test team=core")
			s.sets(person, edited)
			s.finishes()
		}, "env=test team=core"},
		{"an edit that undoes the tool's write", func(s *story) { s.locks(); s.sets(terraform, edited); s.sets(person, applied); s.finishes() }, edited},
		{"an edit after a replacement", func(s *story) {
			s.locks()
			s.sets(terraform, gone)
			s.sets(terraform, applied)
			s.sets(person, edited)
			s.finishes()
		}, applied},
		{"an edit of a key that the run added", func(s *story) {
			s.locks()
			s.sets(terraform, applied+" tier=1")
			s.sets(person, applied+" tier=2")
			s.finishes()
		}, applied + " tier=1"},
		{"an edit of a key that the run added, whose entry is lost", func(s *story) {
			s.locks()
			s.sets(nobody, applied+" tier=1")
			s.sets(person, applied+" tier=2")
			s.finishes()
		}, applied + " tier=1"},
		{"a key that came with the run's write, and is not declared", func(s *story) {
			s.locks()
			s.sets(terraform, edited+" note=x")
			s.writes(ownership.State, edited)
		}, edited},
		{"the old value, from before the run's write", func(s *story) {
			s.locks()
			s.sets(terraform, edited+" tier=1")
			s.writes(ownership.State, applied, func(f *ownership.File) { f.Declarations[0].Maps[0].Seen = parse(applied) })
			s.dies()
		}, edited + " tier=1"},
		{"a key that a dead run added, and a refresh sees", func(s *story) {
			s.locks()
			s.sets(terraform, applied+" tier=1")
			s.dies()
			s.locks()
			s.writes(ownership.State, applied)
		}, applied + " tier=1"},
	})
}

func TestWhatAStateSaysOfAnAuthoritativeMap(t *testing.T) {
	begin := func(t *testing.T) *story { s := emptyStory(t); s.authoritative = true; return s.begin() }
	checkWants(t, begin, []wants{
		{"a foreign key that it takes in", func(s *story) { s.sets(person, applied+" note=x"); s.refreshes() }, applied},
		{"one that was added during its run", func(s *story) { s.locks(); s.sets(person, applied+" note=x"); s.finishes() }, applied},
		{"a key that a person removed", func(s *story) { s.locks(); s.sets(person, "team=core"); s.finishes() }, applied},
		{"a key that the tool added", func(s *story) { s.locks(); s.sets(terraform, applied+" tier=1"); s.finishes() }, applied + " tier=1"},
	})
}

func TestAnEditDuringTheRunThatCreatesAResourceIsNotTheCodes(t *testing.T) {
	for _, kind := range []ownership.FileKind{ownership.State, ownership.AppliedState} {
		t.Run(string(kind), func(t *testing.T) {
			s := emptyStory(t)
			s.locks()
			s.sets(terraform, applied)
			s.sets(person, edited)
			s.writes(kind, edited)
			s.wantExpected(applied)
			if got := s.mismatch("env").Proof; got != ownership.ByAuthor {
				t.Errorf("the proof is %v", got)
			}
		})
	}
}
