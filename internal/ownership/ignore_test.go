package ownership_test

import (
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// readsCode reads code whose ignore_changes has some keys.
func (s *story) readsCode(keys ...label.Pattern) {
	s.pass(time.Minute)
	s.ignores = ownership.Ignores{"a": {labels: {Keys: keys}}}
	s.Learn(ownership.File{Kind: ownership.Code, Stack: "billing", Ignores: s.ignores, WithCode: true}, s.now)
	s.judge()
}

func TestAnIgnoreLastsUntilTheToolChangesItsKey(t *testing.T) {
	byWrite := func(s *story) { s.locks(); s.sets(terraform, edited); s.dies() }
	byState := func(s *story) { s.locks(); s.sets(nobody, edited); s.finishes() }
	replaces := func(by ownership.Call) func(*story) {
		return func(s *story) { s.locks(); s.sets(by, gone); s.sets(by, edited); s.finishes() }
	}
	const both, onlyTeam, none = "env team ", "team ", ""
	for _, row := range []struct {
		name string
		tell func(*story)
		want string
	}{
		{"a write", byWrite, onlyTeam},
		{"a state", byState, onlyTeam},
		{"a state, with no message", func(s *story) { s.locks(); s.changes(edited); s.finishes() }, onlyTeam},
		{"a write under an ignore of the whole map", func(s *story) { s.readsCode("*"); byWrite(s) }, none},
		{"a new key under an ignore of the whole map", func(s *story) { s.readsCode("*"); s.locks(); s.sets(nobody, applied+" tier=1"); s.finishes() }, none},
		{"a write of another key", func(s *story) { s.locks(); s.sets(terraform, applied+" tier=1"); s.finishes() }, both},
		{"an edit that a refresh copies", func(s *story) { s.sets(nobody, edited); s.refreshes() }, both},
		{"an edit that a known refresh copies, with no message", func(s *story) { s.changes(edited); s.writes(ownership.RefreshedState, edited) }, both},
		{"an edit that an apply copies", func(s *story) { s.sets(person, edited); s.locks(); s.writes(ownership.AppliedState, edited) }, both},
		{"an edit whose message follows the refresh", func(s *story) { message := s.changes(edited); s.refreshes(); s.sees(message) }, both},
		{"a write that puts back what the run had read", func(s *story) {
			s.sets(person, edited)
			s.locks()
			s.sets(person, "env=test team=core")
			s.sets(terraform, edited+" tier=1")
		}, both},
		{"a replacement", replaces(terraform), both},
		{"a replacement whose entries are lost", replaces(nobody), both},
		{"a write, and the code is read again", func(s *story) { byWrite(s); s.readsCode("env", "team") }, both},
		{"a state, and the code is read again", func(s *story) { byState(s); s.readsCode("env", "team") }, both},
		{"a state, and a later one", func(s *story) { byState(s); s.refreshes() }, onlyTeam},
		{"a state, and a new baseline", func(s *story) { byState(s); s.writes(ownership.Baseline, edited) }, onlyTeam},
		{"a write, and a state after the log is folded", func(s *story) { byWrite(s); s.pass(month); s.judge(); s.refreshes() }, onlyTeam},
	} {
		t.Run(row.name, func(t *testing.T) {
			s := newStory(t)
			s.readsCode("env", "team")
			row.tell(s)
			got := ""
			for _, name := range []string{"env", "team"} {
				if s.Claims[0].Map(labels).Ignore.Covers(name, label.User) {
					got += name + " "
				}
			}
			if got != row.want {
				t.Errorf("it ignores %q, want %q", got, row.want)
			}
		})
	}
}
