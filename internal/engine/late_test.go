package engine_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/seeded"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

const absorbedDrift = envDrift + " absorbed"

// watched starts a story in which a stack's locks are seen, and the feed has shown its first apply.
func watched(t reporter, traits ownership.Traits) (*story, *stack) {
	s := newStory(t)
	s.Grace = grace
	billing := s.stack("billing", traits)
	billing.runs(ownership.State, func() { s.cloud.delivers(billing.appliesUnheard("env=prod team=core")) })
	return s, billing
}

// appliesUnheard is an apply whose event has yet to be delivered.
func (k *stack) appliesUnheard(text string) ownership.Observation {
	after := k.outcome(entries(text))
	event := k.story.cloud.changes(after)
	k.syncs(k.state(entries(text), after))
	return event
}

func (s *story) expectSince(want time.Time) {
	s.t.Helper()
	if got := s.record.Findings[0].FirstDiffered; !got.Equal(want) {
		s.t.Fatalf("since is %v, want %v", got, want)
	}
}

func (s *story) expectBasis(want ownership.Basis) {
	s.t.Helper()
	s.same("basis", []string{string(s.record.Findings[0].Basis)}, []string{string(want)})
}

func TestALateEventIsPlacedWhereItBelongs(t *testing.T) {
	t.Run("it moves back an expectation that a refresh had moved", func(t *testing.T) {
		s, billing := watched(t, additive)
		edit := s.cloud.changes(values("env=dev team=core"))
		billing.runs(ownership.State, billing.refreshes)
		s.passes(week - time.Hour)
		s.cloud.delivers(edit)
		s.expect(absorbedDrift)
		s.expectSince(edit.Time)
		s.cloud.shows("env=prod team=core")
		s.announced("opened", "resolved")
	})
	t.Run("it brings back a claim that a refresh had dropped", func(t *testing.T) {
		s, billing := watched(t, additive)
		deletion := s.cloud.changes(nil)
		billing.runs(ownership.State, billing.refreshes)
		s.cloud.delivers(deletion)
		s.passes(grace)
		s.expect("resource: deleted (user, drift, create) absorbed")
	})
	t.Run("unless a full plan has omitted the resource meanwhile", func(t *testing.T) {
		s, billing := watched(t, additive)
		deletion := s.cloud.changes(nil)
		billing.runs(ownership.State, billing.refreshes)
		billing.proposes(nil)
		s.cloud.delivers(deletion)
		s.passes(grace)
		s.expect()
	})
	t.Run("it corrects since", func(t *testing.T) {
		s, _ := watched(t, additive)
		first, second := s.cloud.changes(values("env=test team=core")), s.cloud.changes(values("env=dev team=core"))
		second.Prior = nil
		s.cloud.delivers(second)
		s.cloud.delivers(first)
		s.expectSince(first.Time)
		s.announced("opened")
	})
	t.Run("one from an earlier apply contradicts nothing", func(t *testing.T) {
		s, billing := watched(t, additive)
		var first ownership.Observation
		billing.runs(ownership.State, func() { first = billing.appliesUnheard("env=test team=core") })
		billing.runs(ownership.State, func() { billing.appliesUnheard("env=dev team=core") })
		s.cloud.delivers(first)
		s.passes(2 * week)
		s.expect("env: pending (awaiting-feed)")
	})
	t.Run("one that is older than the base changes nothing", func(t *testing.T) {
		s, _ := watched(t, additive)
		old := s.cloud.changes(values("env=dev team=core"))
		s.cloud.shows("env=prod team=core")
		s.passes(2 * week)
		if s.record.Observe(old, s.Now) || len(s.record.Log) > 0 {
			t.Errorf("the log has %d entries", len(s.record.Log))
		}
	})
}

func TestAnEditThatUndoesAnApplyWhichTheFeedSkippedSurvivesARefresh(t *testing.T) {
	s, billing := watched(t, additive)
	billing.runs(ownership.State, func() { billing.appliesUnheard("env=dev team=core") })
	s.passes(time.Minute)
	undone := s.cloud.changes(values("env=prod team=core"))
	undone.Prior, undone.PriorTime = undone.Maps, time.Time{}
	s.cloud.delivers(undone)
	billing.runs(ownership.State, billing.refreshes)
	s.passes(ownership.InventoryLag)
	s.expect("env: dev → prod (user, drift, set) absorbed")
}

func TestAnEditThatAnotherReplacesDuringARefreshIsNotAdopted(t *testing.T) {
	s, billing := watched(t, additive)
	s.passes(time.Minute)
	s.cloud.shows("env=test team=core")
	s.Now = s.Now.Add(time.Second)
	activity := s.Stacks["billing"]
	activity.Runs.List = append(activity.Runs.List, ownership.Run{Start: s.Now, End: s.Now.Add(time.Minute), Kind: ownership.RefreshRun})
	s.Stacks["billing"] = activity
	state := billing.file(ownership.State, billing.state(entries("env=test team=core"), s.cloud.labels))
	s.cloud.shows("env=dev team=core")
	state.Written = s.Now.Add(time.Second)
	billing.sends(state)
	s.same("expected", []string{show(s.record.Expected(label.Ref{Field: labels, Key: "env"}))}, []string{"prod"})
}

func TestANewChangeToAPendingValueGetsItsOwnGrace(t *testing.T) {
	s, billing := watched(t, additive)
	billing.runs(ownership.State, func() { s.cloud.shows("env=dev team=core") })
	activity := s.Stacks["billing"]
	activity.SeesLocks = false
	s.Stacks["billing"] = activity
	s.passes(time.Hour)
	s.cloud.changes(values("env=prod team=core"))
	s.cloud.shows("env=dev team=core")
	s.announced()
	s.passes(grace)
	s.announced("opened")
}

func TestAKnownRefreshNeedsNoFeed(t *testing.T) {
	t.Run("the drift that it copies opens at once, and an apply ends it", func(t *testing.T) {
		s, billing := watched(t, authoritative)
		s.cloud.changes(values("env=dev stray=x"))
		billing.runs(ownership.RefreshedState, billing.refreshes)
		s.expect(absorbedDrift, "stray: absent → x (foreign, drift, remove) absorbed", "team: core → absent (user, drift, set) absorbed")
		billing.runs(ownership.State, func() { billing.appliesUnheard("env=prod team=core") })
		s.expect()
	})
	for name, ends := range map[string]func(*story, *stack){
		"an apply creates it":     func(_ *story, k *stack) { k.runs(ownership.State, func() { k.appliesUnheard("env=prod") }) },
		"a full plan omits it":    func(_ *story, k *stack) { k.proposes(nil) },
		"a known apply omits it":  func(_ *story, k *stack) { k.runs(ownership.AppliedState, k.drops) },
		"someone accepts it gone": func(s *story, _ *stack) { s.accepts("") },
	} {
		t.Run("a resource that it drops is deleted until "+name, func(t *testing.T) {
			s, billing := watched(t, additive)
			s.cloud.changes(nil)
			billing.runs(ownership.RefreshedState, billing.refreshes)
			billing.runs(ownership.State, billing.drops)
			s.expect("resource: deleted (user, drift, create) absorbed")
			ends(s, billing)
			s.announced("opened", "resolved")
		})
	}
}

func TestASavedPlanIsTheIntentOfItsApply(t *testing.T) {
	s, billing := watched(t, additive)
	s.cloud.shows("env=dev team=core")
	billing.runs(ownership.AppliedState, func() {
		s.cloud.shows("env=dev team=data")
		state := billing.state(entries("env=dev team=data"), s.cloud.labels)
		state[0].Intended = billing.declaration("", ownership.Declared{Keys: entries("env=prod team=data")})[0].Maps
		billing.syncs(state)
	})
	s.expect(absorbedDrift)
	s.expectBasis(ownership.OnApply)
}

func TestABaselineOpensWhatAFirstStateHolds(t *testing.T) {
	for name, heard := range map[string]bool{"with the feed": true, "without it": false} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.Grace = grace
			billing := s.stack("billing", additive)
			if edit := s.cloud.changes(values("env=dev")); heard {
				s.cloud.delivers(edit)
			}
			billing.writes("env=dev")
			billing.sends(billing.file(ownership.Baseline, billing.declaration(ownership.Keep, ownership.Declared{Keys: entries("env=prod"), Seen: s.cloud.labels})))
			s.expect(absorbedDrift)
			s.expectBasis(ownership.OnPlan)
		})
	}
}

func TestABaselineIsDatedByItsPlan(t *testing.T) {
	s := newStory(t)
	billing := s.stack("billing", additive)
	created := s.cloud.changes(values("env=prod"))
	s.cloud.changes(values("env=dev"))
	billing.writes("env=dev")
	baseline := billing.file(ownership.Baseline, billing.declaration(ownership.Keep, ownership.Declared{Keys: entries("env=prod"), Seen: s.cloud.labels}))
	baseline.Planned = s.Now
	billing.sends(baseline)
	s.cloud.delivers(created)
	s.expect(absorbedDrift)
}

func TestAKnownApplyEndsWhatOnlyABaselineHasShown(t *testing.T) {
	s := newStory(t)
	billing := s.stack("billing", additive)
	s.cloud.changes(values("env=dev"))
	billing.writes("env=dev")
	billing.sends(billing.file(ownership.Baseline, billing.declaration(ownership.Keep, ownership.Declared{Keys: entries("env=prod"), Seen: s.cloud.labels})))
	billing.sends(billing.file(ownership.AppliedState, billing.state(entries("env=prod"), values("env=prod"))))
	s.expect()
}

func TestAFindingSaysWhatItRestsOn(t *testing.T) {
	s, billing := watched(t, additive)
	s.cloud.shows("env=dev team=core")
	s.expectBasis(ownership.OnFirstState)
	billing.runs(ownership.State, func() { s.cloud.delivers(billing.appliesUnheard("env=test team=core")) })
	s.cloud.shows("env=dev team=core")
	s.expectBasis(ownership.OnState)
	billing.plans("env=test team=core")
	s.expectBasis(ownership.OnPlan)
}

func TestAFindingThatNoEditCreatedStartsWhenItIsCreated(t *testing.T) {
	t.Run("a conflict", func(t *testing.T) {
		s, _ := watched(t, additive)
		s.passes(time.Hour)
		s.stack("finance", additive).writes("env=dev")
		created := s.Now
		s.passes(grace)
		s.expectSince(created)
	})
	t.Run("a stricter policy", func(t *testing.T) {
		s, billing := watched(t, additive)
		s.cloud.shows("env=prod team=core stray=x")
		billing.refreshes()
		s.passes(time.Hour)
		s.adopts("strict: true")
		s.expectSince(s.Now)
	})
}

func TestARecordStaysSmall(t *testing.T) {
	testenv.Slow(t)
	s, _ := watched(t, additive)
	sizeAfter := func(flips int) int {
		for i := range flips {
			s.record.Observe(s.cloud.changes(values([]string{"env=dev team=core", "env=prod team=core"}[i%2])), s.Now)
			engine.Judge(s.record, s.Conditions)
		}
		return len(s.json(s.record))
	}
	if early, late := sizeAfter(100), sizeAfter(10_000); late > early+100 || late > 16<<10 {
		t.Errorf("the record takes %d bytes after 100 flips, and %d after 10,000 more", early, late)
	}
}

// The sentinel reads a stack's states in order, so that is all that a permutation keeps.
func TestAnyOrderOfTheSameDatedEvidenceGivesTheSameFindings(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var states []ownership.File
		var events []ownership.Observation
		truth := newStory(t)
		billing := truth.stack("billing", anyTraits.Draw(t, "traits"))
		billing.outbox = &states
		happens := func(o ownership.Observation) {
			if o.Deleted || !maps.Equal(o.Maps[labels], o.Prior[labels]) || o.Prior == nil {
				events = append(events, o) // one that changes nothing is not kept, so its place would matter
			}
		}
		apply := func() { happens(billing.appliesUnheard(anyMap.Draw(t, "code"))) }
		billing.runs(ownership.State, apply)
		for range rapid.IntRange(1, 10).Draw(t, "acts") {
			rapid.SampledFrom([]func(){
				func() { happens(truth.cloud.changes(values(anyMap.Draw(t, "edit")))) },
				func() { happens(truth.cloud.changes(nil)) },
				func() { billing.runs(ownership.State, apply) },
				func() { billing.runs(ownership.AppliedState, apply) },
				func() { billing.runs(ownership.State, billing.refreshes) },
				func() { billing.runs(ownership.RefreshedState, billing.refreshes) },
			}).Draw(t, "act")()
		}

		// Each slot takes an event, or with -1 the next state.
		findings := func(slots []int) (got []string) {
			s, unread := newStory(t), states
			s.Now, s.Grace, s.Stacks = truth.Now, grace, truth.Stacks
			// States are read while the stack is behind, so nothing opens before the last.
			activity := truth.Stacks["billing"]
			activity.UnreadUntil = s.Now.Add(time.Hour)
			s.Stacks = map[string]engine.Activity{"billing": activity}
			for _, slot := range slots {
				if slot >= 0 {
					s.cloud.delivers(events[slot])
					continue
				}
				s.act(func() { s.record.Learn(unread[0], s.Now) })
				unread = unread[1:]
				if len(unread) == 0 {
					s.Stacks = truth.Stacks
				}
			}
			s.passes(ownership.InventoryLag + time.Hour)
			for _, f := range slices.Concat(s.record.Findings, s.record.Pending) {
				got = append(got, describe(f))
			}
			return got
		}
		slots := slices.Repeat([]int{-1}, len(states))
		for i := range events {
			slots = append(slots, i)
		}
		repeats := rapid.SliceOfN(rapid.IntRange(0, len(events)-1), 0, 4).Draw(t, "repeats")
		truth.same("findings", findings(rapid.Permutation(slices.Concat(slots, repeats)).Draw(t, "order")), findings(slots))
	})
}

func TestAnEditThatOnlyUndoesWhatARefreshShowedIsNoRepeat(t *testing.T) {
	s, billing := watched(t, additive)
	s.cloud.shows("env=dev team=core")
	billing.runs(ownership.RefreshedState, billing.refreshes)
	s.cloud.changes(values("env=prod team=core"))
	billing.runs(ownership.RefreshedState, billing.refreshes)
	s.expect()

	again := s.cloud.changes(values("env=dev team=core"))
	again.Prior = again.Maps // a feed that samples never saw the value in between
	s.cloud.delivers(again)
	s.expect("env: prod → dev (user, drift, set)")
}
