package engine_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/seeded"
)

var (
	anyTraits = rapid.SampledFrom([]ownership.Traits{additive, authoritative, bucket4x, {}})
	anyMap    = rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"env=prod ", "env=dev ", "env= ", ""}).Draw(t, "env") +
			rapid.SampledFrom([]string{"token=secret-1 ", "token=secret-2 ", ""}).Draw(t, "token") +
			rapid.SampledFrom([]string{"", "goog-backup=on"}).Draw(t, "system")
	})
)

// improvisation is a story of two stacks in which anything may happen next.
type improvisation struct {
	*story
	stacks []*stack
}

func improvise(t *rapid.T) improvisation {
	s, billing := deployed(t, anyTraits.Draw(t, "traits"), "env=prod")
	s.Grace = rapid.SampledFrom([]time.Duration{0, grace}).Draw(t, "grace")
	return improvisation{s, []*stack{billing, s.stack("finance", billing.traits)}}
}

// goesOn plays random acts, and checks the invariant after each.
func (s improvisation) goesOn(t *rapid.T, invariant func()) {
	someone := func(t *rapid.T) *stack { return s.stacks[rapid.IntRange(0, 1).Draw(t, "stack")] }
	t.Repeat(map[string]func(*rapid.T){
		"":        func(*rapid.T) { invariant() },
		"edit":    func(t *rapid.T) { s.cloud.shows(anyMap.Draw(t, "labels")) },
		"delete":  func(*rapid.T) { s.cloud.deletes() },
		"scan":    func(*rapid.T) { s.cloud.isScanned() },
		"apply":   func(t *rapid.T) { someone(t).applies(anyMap.Draw(t, "keys")) },
		"write":   func(t *rapid.T) { someone(t).writes(anyMap.Draw(t, "keys")) },
		"plan":    func(t *rapid.T) { someone(t).plans(anyMap.Draw(t, "keys")) },
		"refresh": func(t *rapid.T) { someone(t).refreshes() },
		"drop":    func(t *rapid.T) { someone(t).drops() },
		"accept":  func(t *rapid.T) { s.accepts(rapid.SampledFrom([]string{"env", "token"}).Draw(t, "key")) },
		"lock":    func(t *rapid.T) { someone(t).is(engine.Activity{SeesLocks: true, LockedUntil: s.Now.Add(time.Hour)}) },
		"wait":    func(t *rapid.T) { s.passes(rapid.SampledFrom([]time.Duration{grace, time.Hour, week}).Draw(t, "time")) },
	})
}

func TestJudgingTwiceChangesNothing(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s := improvise(t)
		s.goesOn(t, func() {
			before := s.json(s.record)
			out := engine.Judge(s.record, s.Conditions)
			if after := s.json(s.record); after != before || out.Notice != nil || len(out.Ended) > 0 {
				t.Fatalf("judging again gave %s, and changed the record:\n%s", s.json(out), cmp.Diff(before, after))
			}
		})
	})
}

func TestWhatIsAnnouncedIsResolved(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s := improvise(t)
		told := map[string]bool{}
		s.goesOn(t, func() {
			for _, n := range s.notices {
				for _, f := range n.Findings {
					if f.Status == engine.Resolved && !told[f.Key] {
						t.Fatalf("%q was resolved without having been announced", f.Key)
					}
					told[f.Key] = f.Status != engine.Resolved
				}
			}
			s.notices = nil
			for key, open := range told {
				if open != slices.ContainsFunc(s.record.Findings, func(f engine.Finding) bool { return f.Key == key }) {
					t.Fatalf("the notices leave %q open: %t, but the findings are %q", key, open, s.findings())
				}
			}
		})
	})
}

func TestARedactedValueNeverAppearsInClear(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s := improvise(t)
		s.goesOn(t, func() {})
		s.notices, s.history = nil, nil
		s.stacks[0].sensitive = label.Patterns{rapid.SampledFrom([]label.Pattern{"token", "*"}).Draw(t, "mark")}
		s.stacks[0].writes("token=secret-1")
		s.goesOn(t, func() {
			if all := s.json([]any{s.record, s.notices, s.history, engine.Compare(s.record, s.Conditions)}); strings.Contains(all, "secret-") {
				t.Fatalf("a sensitive value is in clear: %s", all)
			}
		})
	})
}

func TestOrderAndRepeatsOfEventsDoNotMatter(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		traits, keys := anyTraits.Draw(t, "traits"), anyMap.Draw(t, "keys")
		inOrder, _ := deployed(t, traits, keys)
		shuffled, _ := deployed(t, traits, keys)

		var events []ownership.Observation
		for _, text := range rapid.SliceOfN(rapid.Ptr(anyMap, true), 1, 6).Draw(t, "history") {
			var to label.Labels
			if text != nil {
				to = values(*text)
			}
			events = append(events, inOrder.cloud.changes(to))
			inOrder.cloud.delivers(events[len(events)-1])
		}
		repeats := rapid.SliceOfN(rapid.SampledFrom(events), 0, 4).Draw(t, "repeats")
		for _, o := range rapid.Permutation(slices.Concat(events, repeats)).Draw(t, "order") {
			shuffled.cloud.delivers(o)
		}
		shuffled.expect(inOrder.findings()...)
	})
}
