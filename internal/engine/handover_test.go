package engine_test

import (
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

const open = "env: prod → dev (user, drift, set)"

func drifted(t *testing.T) (*story, *stack) {
	t.Helper()
	s, billing := deployed(t, additive, "env=prod team=core")
	s.cloud.shows("env=dev team=core")
	s.announced("opened")
	return s, billing
}

func TestAPlanThatAdoptsDriftMayNeverBeApplied(t *testing.T) {
	t.Run("putting the old value back raises nothing, and it is expected again", func(t *testing.T) {
		s, billing := drifted(t)
		billing.plans("env=dev team=core")
		s.cloud.shows("env=prod team=core")
		s.announced("resolved")
		s.cloud.shows("env=dev team=core")
		s.expect(open)
	})
	t.Run("nor does it after a refresh", func(t *testing.T) {
		s, billing := drifted(t)
		billing.refreshes()
		billing.plans("env=dev team=core")
		billing.refreshes()
		s.cloud.shows("env=prod team=core")
		s.because("env", engine.BeforePlan)
	})
	t.Run("the next plan can take it back", func(t *testing.T) {
		s, billing := drifted(t)
		billing.plans("env=dev team=core")
		billing.plans("env=prod team=core")
		s.expect(open)
	})
	t.Run("once a state confirms it, the old value is drift", func(t *testing.T) {
		s, billing := drifted(t)
		billing.plans("env=dev team=core")
		billing.writes("env=dev team=core")
		s.cloud.shows("env=prod team=core")
		s.expect("env: dev → prod (user, drift, set)")
	})
}

func TestAStalePlanExcusesNothing(t *testing.T) {
	s, billing := deployed(t, additive, "env=prod")
	stale := billing.declaration(ownership.Keep, ownership.Declared{Keys: entries("env=prod"), Seen: s.cloud.labels})
	stale[0].Stored = billing.state(entries("env=prod"), s.cloud.labels)[0].Maps
	billing.applies("env=stage")
	billing.proposes(stale)
	s.cloud.shows("env=prod")
	s.expect("env: stage → prod (user, drift, set)")
}

func TestAPlanToForgetExcusesNoDeletion(t *testing.T) {
	s, billing := deployed(t, additive, "env=prod")
	billing.proposes(billing.declaration(ownership.Forget))
	s.cloud.deletes()
	s.expect("resource: deleted (user, drift, create)")
}

func TestOpenDriftSurvivesAMove(t *testing.T) {
	t.Run("by import", func(t *testing.T) {
		s, billing := drifted(t)
		finance := s.stack("finance", additive)
		finance.imports()
		billing.drops()
		finance.imports()
		finance.plans("env=prod team=core")
		s.expect(open)
		s.announced()
	})
	t.Run("by import into code that has adopted it", func(t *testing.T) {
		s, billing := drifted(t)
		finance := s.stack("finance", additive)
		finance.imports()
		billing.drops()
		finance.plans("env=dev team=core")
		s.expect()
	})
	t.Run("with a refreshed state, the old stack first", func(t *testing.T) {
		s, billing := drifted(t)
		billing.refreshes()
		billing.drops()
		s.stack("finance", additive).writes("env=dev team=core")
		s.expect(open + " absorbed")
	})
}

func TestAnEncryptedValueIsOwnedAndUnknown(t *testing.T) {
	s := newStory(t)
	s.adopts("strict: true")
	web := s.stack("web", ownership.Traits{})
	web.syncs(web.state(entries("token=?"), nil))
	s.cloud.shows("token=anything")
	s.because("token", engine.ValueUnknown)
}

func TestARefreshWithAnEncryptedLiveMapDoesNotTurnARemovalIntoAValue(t *testing.T) {
	s, web := deployed(t, ownership.Traits{}, "env=prod team=core")
	s.cloud.shows("team=core")
	for range 2 {
		web.syncs(web.declaration("", ownership.Declared{Keys: entries("env= team=core")}))
	}
	s.expect("env: prod → absent (user, drift, set) absorbed")
	s.cloud.shows("env=prod team=core")
	s.expect()
}

func TestAnAcceptedConflictLapsesWhenEitherSideChanges(t *testing.T) {
	s, _ := deployed(t, additive, "env=prod")
	finance := s.stack("finance", additive)
	finance.writes("env=dev")
	s.accepts("env")
	s.expect()
	finance.writes("env=qa")
	s.passes(ownership.InventoryLag)
	s.cloud.isScanned()
	s.expect("env: conflict (user, drift, unknown)")
}

func TestKubectlsCopyOfAnObjectIsNeverKept(t *testing.T) {
	s := newStory(t)
	o := s.cloud.changes(values(""))
	o.Maps[label.FieldAnnotations] = values("kubectl.kubernetes.io/last-applied-configuration=hunter2")
	s.cloud.delivers(o)
	if stored := s.json(s.record); strings.Contains(stored, "hunter2") || !strings.Contains(stored, "last-applied") {
		t.Errorf("stored: %s", stored)
	}
}

func TestASecondDeletionEndsTheWaitForACreateThatWasNeverHeard(t *testing.T) {
	s, billing := deployed(t, additive, "env=prod")
	billing.drops()
	s.cloud.deletes()
	billing.writes("env=prod")
	s.cloud.changes(values("env=prod"))
	s.expect("resource: pending (awaiting-feed)")
	s.cloud.deletes()
	s.expect("resource: deleted (user, drift, create)")
}

func TestAResourceThatIsMadeAgainInheritsNoDrift(t *testing.T) {
	s, billing := drifted(t)
	billing.drops()
	s.cloud.deletes()
	s.cloud.shows("env=dev team=core")
	billing.writes("env=dev team=core")
	s.expect()
}
