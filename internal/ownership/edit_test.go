package ownership_test

import (
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// applied is what the code wants when a story begins.
const applied = "env=prod team=core"

// editsInRunThatLeavesIt has env changed by nobody who is known, in a run whose state has the old value.
func (s *story) editsInRunThatLeavesIt() {
	s.locks()
	s.sets(nobody, edited)
	s.writes(ownership.State, applied, func(f *ownership.File) { f.Declarations[0].Maps[0].Seen = parse(applied) })
}

func TestWhatProvesAnEdit(t *testing.T) {
	for _, row := range []struct {
		name string
		tell func(*story)
		want ownership.Proof
	}{
		{"a person", func(s *story) { s.sets(person, edited) }, ownership.ByAuthor},
		{"a person in a run", func(s *story) { s.locks(); s.sets(person, edited) }, ownership.ByAuthor},
		{"a person who removes the key", func(s *story) { s.locks(); s.sets(person, "team=core") }, ownership.ByAuthor},
		{"no entry, in no run", func(s *story) { s.sets(nobody, edited) }, ownership.OutsideRuns},
		{"a provider in no run", func(s *story) { s.sets(terraform, edited) }, ownership.OutsideRuns},
		{"no entry, in a known refresh", func(s *story) { s.starts("billing", ownership.RefreshRun); s.sets(nobody, edited) }, ownership.OutsideRuns},
		{"no entry, under a stale lock", func(s *story) { s.starts("billing", ownership.StaleRun); s.sets(nobody, edited) }, ownership.OutsideRuns},
		{"no entry, in an open run", func(s *story) { s.editsInRunThatLeavesIt() }, ownership.NoProof},
		{"no entry, in a run that died", func(s *story) { s.editsInRunThatLeavesIt(); s.dies() }, ownership.NoProof},
		{"no entry, in a run that left the key alone", func(s *story) { s.editsInRunThatLeavesIt(); s.unlocks() }, ownership.LeftAlone},
		{"no entry, in a run that changed the key", func(s *story) {
			s.locks()
			s.sets(nobody, "env=test team=core")
			s.writes(ownership.State, s.cloud)
			s.sets(nobody, edited)
			s.unlocks()
		}, ownership.NoProof},
		{"no entry, in a run that replaced the resource", func(s *story) {
			s.locks()
			s.sets(nobody, gone)
			s.sets(nobody, edited)
			s.writes(ownership.State, applied)
			s.unlocks()
		}, ownership.NoProof},
		{"mixed entries in an open run", func(s *story) { s.locks(); s.calls(terraform); s.sets(person, edited) }, ownership.NoProof},
		{"no message, and a known refresh reads it", func(s *story) {
			s.changes(edited)
			s.starts("billing", ownership.RefreshRun)
			s.writes(ownership.RefreshedState, edited)
		}, ownership.ReadByRefresh},
	} {
		t.Run(row.name, func(t *testing.T) {
			s := newStory(t)
			row.tell(s)
			if got := s.mismatch("env").Proof; got != row.want {
				t.Errorf("the proof is %v, want %v", got, row.want)
			}
		})
	}
}

func TestWhichChangesAStateCannotMakeTheCodes(t *testing.T) {
	unseenRun := func(s *story) { s.writes(ownership.State, s.cloud) }
	checkWants(t, newStory, []wants{
		{"a person's, before the run", func(s *story) { s.sets(person, edited); s.refreshes() }, applied},
		{"a person's, during the run", func(s *story) { s.locks(); s.sets(person, edited); s.finishes() }, applied},
		{"a person's, before an unseen run", func(s *story) { s.sets(person, edited); unseenRun(s) }, applied},
		{"a person's, whose entry follows the state", func(s *story) {
			s.locks()
			entry := s.dated(person)
			s.sees(s.changes(edited))
			s.finishes()
			s.wantExpected(edited)
			s.hears(entry)
		}, applied},
		{"a person's, whose message follows the state", func(s *story) {
			s.locks()
			s.calls(person)
			message := s.changes(edited)
			s.finishes()
			s.pass(5 * time.Hour)
			s.sees(message)
		}, applied},
		{"a person's, which the feed dates after the state", func(s *story) {
			s.locks()
			s.calls(person)
			message := s.changes(edited)
			s.finishes()
			message.Time = s.now
			s.sees(message)
		}, applied},
		{"a person's that was undone before the run", func(s *story) {
			s.sets(person, edited)
			s.sets(person, applied)
			s.locks()
			s.sets(nobody, edited)
			s.finishes()
		}, edited},
		{"anyone's, before the run", func(s *story) { s.sets(nobody, edited); s.refreshes() }, applied},
		{"anyone's, during the run", func(s *story) { s.locks(); s.sets(nobody, edited); s.finishes() }, edited},
		{"anyone's, that an earlier run left alone", func(s *story) { s.editsInRunThatLeavesIt(); s.unlocks(); s.refreshes() }, applied},
		{"anyone's, in a run that died", func(s *story) { s.locks(); s.sets(nobody, edited); s.dies(); s.refreshes() }, edited},
		{"anyone's, in a run that died, once it is open", func(s *story) {
			s.locks()
			s.sets(nobody, edited)
			s.dies()
			s.waitsOut("env")
			s.refreshes()
		}, applied},
		{"anyone's, just before an unseen run", func(s *story) { s.sets(nobody, edited); unseenRun(s) }, edited},
		{"anyone's, that was open before an unseen run", func(s *story) { s.sets(nobody, edited); s.waitsOut("env"); unseenRun(s) }, applied},
		{"a provider's, in a slow run that only its state implies", func(s *story) {
			start := s.now
			s.sets(terraform, edited)
			s.waitsOut("env")
			s.runs["billing"].List = []ownership.Run{{Start: start, End: s.now.Add(time.Minute), Kind: ownership.ImpliedRun}}
			unseenRun(s)
		}, edited},
	})
}
