package engine_test

import (
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// deployed starts a story in which a stack has applied its keys.
func deployed(t reporter, traits ownership.Traits, keys string) (*story, *stack) {
	s := newStory(t)
	billing := s.stack("billing", traits)
	billing.applies(keys)
	return s, billing
}

func TestStateIsNotIntent(t *testing.T) {
	for _, c := range []struct {
		name        string
		traits      ownership.Traits
		cloud, want string
	}{
		{"a changed value", additive, "env=dev team=core", "env: prod → dev (user, drift, set) absorbed"},
		{"a removal that the state spells as empty", additive, "team=core", "env: prod → absent (user, drift, set) absorbed"},
		{"a removal from an authoritative map", authoritative, "team=core", "env: prod → absent (user, drift, set) absorbed"},
		{"a foreign key", authoritative, "env=prod team=core stray=x", "stray: absent → x (foreign, drift, remove) absorbed"},
	} {
		t.Run("a refresh absorbs "+c.name, func(t *testing.T) {
			s, billing := deployed(t, c.traits, "env=prod team=core")
			s.cloud.shows(c.cloud)
			billing.refreshes()
			billing.refreshes()
			s.expect(c.want)
			s.announced("opened")
			billing.applies("env=prod team=core")
			s.expect()
			s.announced("resolved")
		})
	}
	t.Run("other news in the same state counts", func(t *testing.T) {
		s, billing := deployed(t, additive, "env=prod team=core")
		s.cloud.shows("env=dev team=core")
		billing.applies("env=dev team=data")
		s.expect("env: prod → dev (user, drift, set) absorbed")
	})
	t.Run("a state that still holds old drift is no news", func(t *testing.T) {
		s, billing := deployed(t, additive, "env=prod")
		s.cloud.shows("env=dev")
		billing.refreshes()
		s.cloud.shows("env=prod")
		billing.writes("env=dev")
		s.expect()
	})
	t.Run("a refresh cannot add to an additive map, so a new key is the code's", func(t *testing.T) {
		s, billing := deployed(t, additive, "env=prod")
		s.cloud.shows("env=prod team=core")
		billing.writes("env=prod team=core")
		s.because("team", engine.Agrees)
	})
	t.Run("a first state is judged against what was observed", func(t *testing.T) {
		s := newStory(t)
		s.cloud.shows("env=dev")
		s.stack("billing", additive).writes("env=prod")
		s.expect("env: prod → dev (user, drift, set)")
	})
}

func TestAPlanIsIntent(t *testing.T) {
	absorbed := func(t *testing.T) (*story, *stack) {
		s, billing := deployed(t, additive, "env=prod")
		s.cloud.shows("env=dev")
		billing.refreshes()
		return s, billing
	}
	const stillOpen = "env: prod → dev (user, drift, set) absorbed"

	t.Run("one that reverts the drift confirms it", func(t *testing.T) {
		s, billing := absorbed(t)
		billing.plans("env=prod")
		s.expect(stillOpen)
	})
	t.Run("one that saw the drift and leaves it has adopted it", func(t *testing.T) {
		s, billing := absorbed(t)
		billing.plans("env=dev")
		s.passes(2 * week)
		s.expect()
	})
	t.Run("so has an applied state", func(t *testing.T) {
		s, billing := absorbed(t)
		billing.vouches()
		s.expect()
	})
	t.Run("one that does not list the resource says nothing of it", func(t *testing.T) {
		s, billing := absorbed(t)
		billing.proposes(nil)
		s.expect(stillOpen)
	})
	t.Run("nor does one that only refreshes", func(t *testing.T) {
		s, billing := absorbed(t)
		billing.proposes(billing.declaration(ownership.Keep))
		s.expect(stillOpen)
	})
	t.Run("it corrects a first state that held drift", func(t *testing.T) {
		s := newStory(t)
		billing := s.stack("billing", additive)
		billing.applies("env=dev")
		billing.plans("env=prod")
		s.expect("env: pending (unapplied)")
	})
	t.Run("a key that it will not send is not expected", func(t *testing.T) {
		s, billing := deployed(t, additive, "env=prod")
		keys := entries("env=prod")
		keys["blank"] = ownership.Entry{Owner: label.User, Unsent: true}
		billing.proposes(billing.declaration(ownership.Keep, ownership.Declared{Keys: keys, Seen: s.cloud.labels}))
		s.expect()
	})
	t.Run("it tells what an import owns", func(t *testing.T) {
		s := newStory(t)
		s.cloud.shows("env=prod")
		billing := s.stack("billing", additive)
		billing.imports()
		billing.plans("env=prod")
		s.cloud.shows("env=dev")
		s.expect("env: prod → dev (user, drift, set)")
	})
}

func TestAnUnappliedChangeIsNotDrift(t *testing.T) {
	planned := func(t *testing.T) (*story, *stack) {
		s, billing := deployed(t, additive, "env=prod")
		billing.plans("env=staging team=core")
		s.expect("env: pending (unapplied)", "team: pending (unapplied)")
		return s, billing
	}
	t.Run("applying the plan raises nothing", func(t *testing.T) {
		s, billing := planned(t)
		s.cloud.shows("env=staging team=core")
		billing.writes("env=staging team=core")
		s.passes(2 * week)
		s.expect()
		s.announced()
	})
	t.Run("nor does abandoning it", func(t *testing.T) {
		s, _ := planned(t)
		if due := s.record.Due(); !due.Equal(s.Now.Add(week)) {
			t.Errorf("the record is due at %v, want a week after %v", due, s.Now)
		}
		s.passes(week)
		s.expect()
		s.announced()
	})
	t.Run("the next plan replaces it", func(t *testing.T) {
		s, billing := planned(t)
		billing.plans("env=prod")
		s.cloud.shows("env=staging")
		s.expect("env: prod → staging (user, drift, set)")
	})
	t.Run("a third value is drift", func(t *testing.T) {
		s, _ := planned(t)
		s.cloud.shows("env=dev")
		s.expect("env: prod → dev (user, drift, set)", "team: pending (unapplied)")
	})
	t.Run("a planned deletion is expected", func(t *testing.T) {
		s, billing := deployed(t, additive, "env=prod")
		billing.proposes(billing.declaration(ownership.Delete))
		s.cloud.deletes()
		s.passes(2 * week)
		s.announced()
	})

	ahead := func(t *testing.T) *story {
		s, billing := deployed(t, additive, "env=prod")
		billing.writes("env=staging")
		s.expect("env: pending (awaiting-feed)")
		return s
	}
	t.Run("a state ahead of the feed waits for it, however long", func(t *testing.T) {
		s := ahead(t)
		s.passes(2 * week)
		s.cloud.shows("env=staging")
		s.expect()
		s.announced()
	})
	t.Run("until a later change disagrees", func(t *testing.T) {
		s := ahead(t)
		s.cloud.shows("env=prod goog-backup=on")
		s.expect("env: staging → prod (user, drift, set)")
	})
	t.Run("or a scan 7 hours later", func(t *testing.T) {
		s := ahead(t)
		s.passes(ownership.InventoryLag - time.Minute)
		s.cloud.isScanned()
		s.expect("env: pending (awaiting-feed)")
		s.passes(time.Minute)
		s.cloud.isScanned()
		s.expect("env: staging → prod (user, drift, set)")
	})
}

func TestIgnoreChanges(t *testing.T) {
	for _, c := range []struct {
		name   string
		ignore ownership.Ignore
		want   []string
	}{
		{"one key", ownership.Ignore{Keys: label.Patterns{"env"}}, []string{"org: acme → x (platform, drift, set)", "team: core → x (user, drift, set)"}},
		{"the map, which holds no defaults", ownership.Ignore{Keys: label.Patterns{"*"}}, []string{"org: acme → x (platform, drift, set)"}},
		{"all", ownership.Ignore{All: true}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStory(t)
			billing := s.stack("billing", additive)
			billing.ignore = c.ignore
			billing.applies("env=prod team=core platform:org=acme")
			s.cloud.shows("env=x team=x org=x")
			s.expect(c.want...)
			s.because("env", engine.IgnoredByCode)
		})
	}
}
