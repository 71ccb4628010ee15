package ownership_test

import (
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

func TestWhatAWriteMovesWithoutAState(t *testing.T) {
	writes := func(keys string) func(*story) { return func(s *story) { s.locks(); s.sets(terraform, keys); s.dies() } }
	checkWants(t, newStory, []wants{
		{"a changed key", writes(edited), edited},
		{"a removed key", writes("team=core"), "team=core"},
		{"a new key", writes(applied + " tier=1"), applied + " tier=1"},
		{"a service's key beside it", writes(edited + " goog-managed-by=run"), edited},
		{"a foreign key that it sends along", func(s *story) { s.sets(person, applied+" note=x"); writes(edited + " note=x")(s) }, edited},
		{"a foreign key that it puts back", func(s *story) {
			s.sets(person, applied+" note=x")
			s.locks()
			s.sets(person, applied)
			s.sets(terraform, edited+" note=x")
		}, edited},
		{"an edit of another key that it leaves", func(s *story) { s.sets(person, "env=prod team=web"); writes("env=dev team=web")(s) }, edited},
		{"an edit that it undoes", func(s *story) { s.sets(person, edited); writes(applied)(s) }, applied},
		{"an edit after it", func(s *story) { writes(edited)(s); s.sets(person, applied) }, edited},
		{"a replacement that has yet to set its labels", func(s *story) { s.locks(); s.sets(terraform, gone); s.sets(terraform, "") }, applied},
		{"a replacement with other labels", func(s *story) { s.locks(); s.sets(terraform, gone); s.sets(terraform, edited) }, edited},
		{"a provider's in no run", func(s *story) { s.sets(terraform, edited) }, applied},
		{"one whose entry is lost", func(s *story) { s.locks(); s.sets(nobody, edited); s.dies() }, applied},
		{"one whose entry is late", func(s *story) { s.locks(); c := s.dated(terraform); s.sees(s.changes(edited)); s.dies(); s.hears(c) }, edited},
		{"one that a refresh reads before any view", func(s *story) {
			s.locks()
			s.calls(terraform)
			s.changes(edited)
			s.dies()
			s.starts("billing", ownership.RefreshRun)
			s.writes(ownership.RefreshedState, edited)
			s.unlocks()
			s.locks()
			s.calls(terraform)
			withoutPrior := s.changes(edited + " tier=1")
			withoutPrior.Prior = nil
			s.sees(withoutPrior)
		}, edited + " tier=1"},
		{"one that only the prior of a later message shows", func(s *story) {
			s.locks()
			s.calls(terraform)
			late := s.changes(edited)
			s.finishes()
			s.locks()
			s.calls(terraform)
			s.changes(applied)
			s.sets(person, applied)
			s.dies()
			s.sees(late)
		}, applied},
		{"one whose operation fails", func(s *story) {
			s.locks()
			s.sets(ofOperation(terraform, false), edited)
			s.calls(ofOperation(terraform, true))
		}, applied},
	})
}

func TestAWriteMovesOnlyItsOwnStacksClaim(t *testing.T) {
	s := newStory(t)
	s.writes(ownership.State, "env=prod", func(f *ownership.File) { f.Stack = "web" })
	s.locks()
	s.sets(terraform, edited)
	expectClaims(t, &s.Ledger, "billing a: "+edited, "web a: env=prod")
}

func TestAFirstViewAfterADeletionMayHideAWrite(t *testing.T) {
	s := newStory(t)
	s.sets(person, gone)
	s.calls(person)
	s.changes(applied)
	s.locks()
	s.changes(gone)
	s.sees(s.changes(edited))
	if _, possible := s.UnseenWrites(s.now); possible.IsZero() {
		t.Error("the view is put down to the person, although the run's entries may still come")
	}
}
