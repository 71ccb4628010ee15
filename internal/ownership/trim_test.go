package ownership_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// month outlasts all the evidence in a log.
const month = 30 * 24 * time.Hour

func TestABaseStopsGrowing(t *testing.T) {
	const day = 24 * time.Hour
	for name, step := range map[string]func(s *story, n int){
		"one key is edited": func(s *story, n int) { s.Observe(s.changes(fmt.Sprintf("env=%d team=core", n)), s.now) },
		"one key is applied": func(s *story, n int) {
			s.pass(day)
			s.changes(fmt.Sprintf("env=%d team=core", n))
			s.writes(ownership.AppliedState, s.cloud)
		},
		"keys come and go daily": func(s *story, n int) { s.pass(day); s.sets(person, fmt.Sprintf("%s key-%d=x", applied, n)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			sizeAfter := func(from, to int) int {
				for n := from; n < to; n++ {
					step(s, n)
				}
				s.judge()
				return len(stored(t, &ownership.Ledger{Base: s.Base}))
			}
			earlier, later := sizeAfter(100, 170), sizeAfter(170, 240)
			if later > earlier+earlier/20 {
				t.Errorf("the base grew from %d to %d bytes", earlier, later)
			}
		})
	}
}

func TestABaseKeepsOnlyPartOfAFloodOfKeys(t *testing.T) {
	sizeWith := func(keys int) int {
		s := newStory(t)
		var flood strings.Builder
		for n := range keys {
			fmt.Fprintf(&flood, " key-%04d=x", n)
		}
		s.sets(person, applied+flood.String())
		for n := range 50 {
			s.Observe(s.changes(fmt.Sprintf("env=%d team=core", n)), s.now)
		}
		s.judge()
		return len(stored(t, &ownership.Ledger{Base: s.Base}))
	}
	if small, large := sizeWith(600), sizeWith(1200); large > small+small/20 {
		t.Errorf("twice the keys grew the base from %d to %d bytes", small, large)
	}
}

func TestAnEditOutlastsItsEvidence(t *testing.T) {
	s := newStory(t)
	s.locks()
	s.sets(person, edited)
	made := s.now
	s.dies()
	s.pass(month)
	s.judge()
	if len(s.Log)+len(s.Calls) > 0 {
		t.Fatalf("%d entries and %d calls are left", len(s.Log), len(s.Calls))
	}
	s.refreshes()
	s.wantExpected(applied)
	if m := s.mismatch("env"); m.Proof != ownership.ByAuthor || !m.FirstDiffered.Equal(made) {
		t.Errorf("the mismatch is %+v", m)
	}
}

func TestAMarkRedactsTheTimelinesOfABase(t *testing.T) {
	s := newStory(t)
	s.locks()
	s.sets(terraform, "env=secret-replaced team=core")
	s.sets(terraform, "env=secret-applied team=core")
	s.finishes()
	s.sets(person, "env=secret-former team=core")
	s.sets(person, "env=secret-live team=core")
	for n := range 60 {
		s.sets(nobody, fmt.Sprint("env=secret-live team=core counter=", n))
	}
	if past := s.Base.Timelines.Of(key("env")); len(past.Live) < 2 || len(past.Expected) == 0 {
		t.Fatalf("the base has only %+v", past)
	}
	s.writes(ownership.State, "env=secret-live team=core", func(f *ownership.File) { f.Declarations[0].Maps[0].Sensitive = label.Patterns{"env"} })
	if text := stored(t, &s.Ledger); strings.Contains(text, "secret-") {
		t.Errorf("the record holds a sensitive value: %s", text)
	}
	if got := s.mismatch("env").Proof; got != ownership.ByAuthor {
		t.Errorf("the proof is %v once the value is redacted", got)
	}
}
