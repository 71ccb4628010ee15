package engine_test

import (
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

func TestIdentityIsTheCloudResource(t *testing.T) {
	drifted := func(t *testing.T) (*story, *stack) {
		s := newStory(t)
		billing := s.stack("billing", additive)
		billing.applies("env=prod")
		s.cloud.shows("env=dev")
		s.announced("opened")
		return s, billing
	}
	t.Run("a rename changes no finding", func(t *testing.T) {
		s, billing := drifted(t)
		since := s.record.Findings[0].FirstDiffered
		billing.address = "module.storage.google_storage_bucket.this"
		billing.writes("env=prod")
		s.expect("env: prod → dev (user, drift, set)")
		s.announced()
		if f := s.record.Findings[0]; f.Address != billing.address || !f.FirstDiffered.Equal(since) {
			t.Errorf("the finding is of %s since %v, want %s since %v", f.Address, f.FirstDiffered, billing.address, since)
		}
	})
	t.Run("nor does a move to another stack", func(t *testing.T) {
		s, billing := drifted(t)
		s.stack("finance", additive).writes("env=prod")
		billing.drops()
		s.expect("env: prod → dev (user, drift, set)")
		s.announced()
	})
	t.Run("even when the moved state holds the drift", func(t *testing.T) {
		s, billing := drifted(t)
		billing.refreshes()
		s.stack("finance", additive).writes("env=dev")
		billing.drops()
		s.expect("env: prod → dev (user, drift, set) absorbed")
		s.announced()
	})
	t.Run("two records that prove to be one are judged as one", func(t *testing.T) {
		byID, byNumber := newStory(t), newStory(t)
		byID.stack("billing", additive).writes("env=prod")
		byNumber.cloud.shows("env=dev")
		byID.act(func() { byID.record.Merge(byNumber.record) })
		byID.expect("env: prod → dev (user, drift, set)")
	})
}

func TestOwnershipIsPerKey(t *testing.T) {
	t.Run("each key has its own owner", func(t *testing.T) {
		s := newStory(t)
		s.stack("billing", additive).applies("env=prod platform:org=acme client:goog-terraform-provisioned=true")
		s.cloud.shows("env=dev org=other goog-terraform-provisioned=false goog-gke-node=1 stray=x")
		s.expect(
			"env: prod → dev (user, drift, set)",
			"goog-terraform-provisioned: true → false (client, drift, set)",
			"org: acme → other (platform, drift, set)",
			"stray: absent → x (foreign, info, none)",
		)
		s.because("goog-gke-node", engine.SystemKey)
	})
	t.Run("a declared key beats the system patterns", func(t *testing.T) {
		s := newStory(t)
		s.stack("billing", additive).applies("goog-ops-agent-policy=v2")
		s.cloud.shows("")
		s.expect("goog-ops-agent-policy: v2 → absent (user, drift, set)")
	})
	t.Run("what a state has only seen is not owned", func(t *testing.T) {
		s := newStory(t)
		s.cloud.shows("blue=1")
		s.stack("billing", additive).applies("red=1")
		s.cloud.shows("red=1")
		s.expect("blue: 1 → absent (foreign, info, none)")
	})
	t.Run("a key dropped from the code is released", func(t *testing.T) {
		s := newStory(t)
		billing := s.stack("billing", additive)
		billing.applies("red=1 green=1")
		billing.applies("green=1")
		s.announced()
		s.cloud.shows("red=2 green=1")
		s.expect("red: absent → 2 (foreign, info, none)")
	})
	t.Run("stacks that disagree are one conflict", func(t *testing.T) {
		s := newStory(t)
		billing, finance := s.stack("billing", additive), s.stack("finance", additive)
		billing.applies("env=prod team=core")
		finance.applies("env=dev team=core")
		s.expect("env: conflict (user, drift, unknown)")
		finance.applies("env=prod team=core")
		s.expect()
	})
	t.Run("a resource that nobody claims has no findings", func(t *testing.T) {
		s := newStory(t)
		billing := s.stack("billing", additive)
		billing.applies("env=prod")
		s.cloud.shows("env=dev")
		billing.drops()
		s.expect()
		s.announced("opened", "resolved")
		s.because("env", engine.Unclaimed)
	})
}

func TestMapsAreAdditiveOrAuthoritative(t *testing.T) {
	t.Run("a foreign key on an additive map is news until a refresh", func(t *testing.T) {
		s := newStory(t)
		billing := s.stack("billing", additive)
		billing.applies("env=prod")
		s.cloud.shows("env=prod stray=x blank=")
		s.expect("blank: absent → empty (foreign, info, none)", "stray: absent → x (foreign, info, none)")
		billing.refreshes()
		s.expect()
		s.because("stray", engine.SeenByState)
		s.announced("opened", "resolved")
	})
	t.Run("on an authoritative map it is drift, and a service's key a fight", func(t *testing.T) {
		s := newStory(t)
		s.stack("billing", authoritative).applies("env=prod")
		s.cloud.shows("env=prod stray=x goog-backup=on")
		s.expect("goog-backup: absent → on (service, info, remove)", "stray: absent → x (foreign, drift, remove)")
	})
	t.Run("a strict policy makes it drift that no refresh ends", func(t *testing.T) {
		s := newStory(t)
		billing := s.stack("billing", additive)
		billing.applies("env=prod")
		s.cloud.shows("env=prod stray=x goog-backup=on")
		s.adopts("strict: true")
		s.announced("opened", "updated")
		billing.refreshes()
		s.expect("stray: absent → x (foreign, drift, none) absorbed")
	})
	t.Run("a strict policy waits to hear what an import's code declares", func(t *testing.T) {
		s := newStory(t)
		s.adopts("strict: true")
		s.cloud.shows("env=prod")
		s.stack("billing", additive).imports()
		s.expect()
	})
	t.Run("a patch answers only for its own keys", func(t *testing.T) {
		s := newStory(t)
		s.stack("billing", catalog.KubernetesPatch).applies("env=prod")
		s.cloud.shows("env=prod stray=x")
		s.expect()
		s.cloud.deletes()
		s.expect("resource: deleted (user, drift, unknown)")
	})
}

func TestEmptyAbsentAndUnknownDiffer(t *testing.T) {
	t.Run("emptied is not removed", func(t *testing.T) {
		s := newStory(t)
		s.stack("billing", additive).applies("a=1 b=1")
		s.cloud.shows("a=")
		s.expect("a: 1 → empty (user, drift, set)", "b: 1 → absent (user, drift, set)")
	})
	t.Run("an empty value that was never sent is not expected", func(t *testing.T) {
		s := newStory(t)
		s.stack("billing", additive).applies("env=prod blank=")
		s.expect()
	})
	t.Run("an unknown value or map keeps the expectation", func(t *testing.T) {
		s := newStory(t)
		billing := s.stack("billing", additive)
		billing.applies("env=prod built=monday")
		billing.plans("env=prod built=?")
		billing.proposes(billing.declaration(ownership.Keep, ownership.Declared{Unknown: true}))
		billing.syncs(billing.declaration("", ownership.Declared{Unknown: true}))
		s.expect()
		s.cloud.shows("env=prod")
		s.expect("built: monday → absent (user, drift, set)")
	})
	t.Run("an asset without data removes nothing", func(t *testing.T) {
		s := newStory(t)
		s.stack("billing", additive).applies("env=prod")
		truncated := s.cloud.changes(values("env=prod"))
		truncated.Maps = nil
		s.cloud.delivers(truncated)
		s.because("env", engine.Agrees)
	})
	t.Run("a deletion is one finding, not one for each key", func(t *testing.T) {
		s := newStory(t)
		s.stack("billing", additive).applies("env=prod team=core")
		s.cloud.deletes()
		s.expect("resource: deleted (user, drift, create)")
	})
	t.Run("a resource never observed is not deleted", func(t *testing.T) {
		s := newStory(t)
		s.stack("billing", additive).writes("env=prod")
		s.act(func() { s.record.Missed(s.Now.Add(ownership.InventoryLag), s.Now) })
		s.expect()
		s.because("env", engine.NotObserved)
	})
	t.Run("an unconfirmed path must show a key before it can show none", func(t *testing.T) {
		s := newStory(t)
		s.cloud.assetType = topicType
		s.stack("billing", additive).writes("env=prod")
		s.cloud.shows("")
		s.because("env", engine.MapUnproven)
		s.cloud.shows("env=prod")
		s.cloud.shows("")
		s.expect("env: prod → absent (user, drift, set)")
	})
}

func TestWhatTheNextApplyWillDo(t *testing.T) {
	for _, c := range []struct {
		name        string
		traits      ownership.Traits
		code, cloud string
		want        []string
	}{
		{"attribution is not put back", additive, "client:goog-terraform-provisioned=true", "", []string{"goog-terraform-provisioned: true → absent (client, info, none)"}},
		{"Pulumi restores an empty value", ownership.Traits{}, "blank=", "", []string{"blank: empty → absent (user, drift, set)"}},
		{"a manifest repairs nothing", ownership.Traits{Unrepaired: true}, "app=web", "app=api", []string{"app: web → api (user, drift, none)"}},
		{"a hidden key is left alone", bucket4x, "env=prod", "env=prod goog-dataplex-lake=x", nil},
		{"a 4.x bucket without labels enforces nothing", bucket4x, "", "stray=x", []string{"stray: absent → x (foreign, info, none)"}},
		{"a 4.x bucket misses a lone change from empty", bucket4x, "blank=", "blank=x", []string{"blank: empty → x (user, drift, none)"}},
		{"but not one in company", bucket4x, "blank= env=prod", "blank=x env=dev", []string{"blank: empty → x (user, drift, set)", "env: prod → dev (user, drift, set)"}},
		{
			"Kubernetes' own keys are hidden, and the app's are not", catalog.KubernetesTyped, "", "kubernetes.io/metadata.name=web app.kubernetes.io/name=web",
			[]string{"app.kubernetes.io/name: absent → web (service, info, remove)"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStory(t)
			s.stack("billing", c.traits).applies(c.code)
			s.cloud.shows(c.cloud)
			s.expect(c.want...)
		})
	}
	t.Run("Terraform cannot restore an empty value", func(t *testing.T) {
		s := newStory(t)
		billing := s.stack("billing", additive)
		s.cloud.shows("blank=")
		billing.syncs(billing.state(entries("blank="), values("blank=")))
		s.cloud.shows("")
		s.expect("blank: empty → absent (user, drift, none)")
	})
	t.Run("a plan can show that attribution will be put back", func(t *testing.T) {
		s := newStory(t)
		billing := s.stack("billing", additive)
		billing.applies("client:goog-terraform-provisioned=true")
		s.cloud.shows("")
		billing.plans("client:goog-terraform-provisioned=true")
		s.expect("goog-terraform-provisioned: true → absent (client, drift, set)")
	})
}
