package engine_test

import (
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

const (
	grace    = 5 * time.Minute
	envDrift = "env: prod → dev (user, drift, set)"
)

// unlocked is a stack whose locks can be seen, and that has none.
var unlocked = engine.Activity{SeesLocks: true}

func TestAnApplyIsNotDrift(t *testing.T) {
	start := func(t *testing.T, assetType string, a engine.Activity) (*story, *stack) {
		s := newStory(t)
		s.Grace, s.cloud.assetType = grace, assetType
		billing := s.stack("billing", additive)
		billing.is(a)
		billing.applies("env=prod")
		s.passes(week)
		return s, billing
	}
	lockedFrom := func(now time.Time) engine.Activity {
		lock := ownership.Run{Start: now, End: now.Add(3 * time.Hour)}
		return engine.Activity{SeesLocks: true, LockedUntil: lock.End, Runs: ownership.Runs{List: []ownership.Run{lock}}}
	}

	t.Run("with no lock held, drift opens at once", func(t *testing.T) {
		s, _ := start(t, bucketType, unlocked)
		s.record.Observe(s.cloud.changes(values("env=dev")), s.Now)
		if !engine.WouldOpen(s.record, s.Conditions) {
			t.Error("WouldOpen is false just before a finding opens")
		}
		s.passes(0)
		s.expect(envDrift)
		if engine.WouldOpen(s.record, s.Conditions) {
			t.Error("WouldOpen is true of a finding that is open already")
		}
	})
	t.Run("a change under a lock is explained by its state", func(t *testing.T) {
		s, billing := start(t, bucketType, unlocked)
		billing.is(lockedFrom(s.Now))
		s.cloud.shows("env=dev")
		s.passes(time.Hour)
		s.expect("env: pending (stack-locked)")
		billing.writes("env=dev")
		billing.is(unlocked)
		s.expect()
		s.announced()
	})
	t.Run("or opens when the lock ends and the newest state is read", func(t *testing.T) {
		s, billing := start(t, bucketType, unlocked)
		billing.is(lockedFrom(s.Now))
		s.cloud.shows("env=dev")
		billing.is(engine.Activity{SeesLocks: true, UnreadUntil: s.Now.Add(time.Hour)})
		s.expect("env: pending (state-unread)")
		billing.is(unlocked)
		s.expect(envDrift)
	})
	t.Run("a stale lock expires, though settling does not end it", func(t *testing.T) {
		s, billing := start(t, bucketType, unlocked)
		s.Settle = true
		billing.is(lockedFrom(s.Now))
		s.cloud.shows("env=dev")
		s.expect("env: pending (stack-locked)")
		s.passes(3 * time.Hour)
		s.expect(envDrift)
	})
	t.Run("a stack with no lock signal gets the grace", func(t *testing.T) {
		s, _ := start(t, bucketType, engine.Activity{})
		s.cloud.shows("env=dev")
		changed := s.record.Live.Changed
		s.passes(grace - time.Second)
		s.expect("env: pending (grace)")
		s.passes(s.record.Due().Sub(s.Now))
		s.expect(envDrift)
		if since := s.record.Findings[0].FirstDiffered; !since.Equal(changed) {
			t.Errorf("since is %v, want the time of the change, %v", since, changed)
		}
	})
	t.Run("a value that keeps changing cannot wait for ever", func(t *testing.T) {
		s, _ := start(t, bucketType, engine.Activity{})
		for _, value := range []string{"env=a", "env=b", "env=c", "env=dev"} {
			s.cloud.shows(value)
			s.passes(grace - time.Minute)
		}
		s.expect(envDrift)
	})
	t.Run("an open finding stands while its next value is waited out", func(t *testing.T) {
		s, _ := start(t, bucketType, engine.Activity{})
		s.cloud.shows("env=dev")
		s.passes(grace)
		s.cloud.shows("env=test")
		s.expect(envDrift, "env: pending (grace)")
		s.passes(grace)
		s.announced("opened", "updated")
	})
	t.Run("a deletion waits for a replacement", func(t *testing.T) {
		s, _ := start(t, bucketType, unlocked)
		s.cloud.deletes()
		s.expect("resource: pending (may-be-replaced)")
		s.cloud.shows("env=prod")
		s.announced()
		s.cloud.deletes()
		s.passes(grace)
		s.expect("resource: deleted (user, drift, create)")
	})
	t.Run("a late event from within a lock waits for later ones, for at most 7 hours", func(t *testing.T) {
		s, billing := start(t, bucketType, unlocked)
		var late ownership.Observation
		billing.runs(ownership.State, func() { late = s.cloud.changes(values("env=dev")) })
		s.cloud.delivers(late)
		s.passes(ownership.InventoryLag - time.Second)
		s.expect("env: pending (during-apply)")
		s.passes(time.Second)
		s.expect(envDrift)
	})
	t.Run("so does one that shows what an apply has just replaced", func(t *testing.T) {
		s, billing := start(t, bucketType, unlocked)
		first := s.cloud.changes(values("env=dev"))
		billing.writes("env=dev")
		billing.writes("env=test")
		s.cloud.delivers(first)
		s.expect("env: pending (just-replaced)")
		s.cloud.shows("env=test")
		s.announced()
	})
}
