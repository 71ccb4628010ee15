package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

func TestOneNoticeForEachTransition(t *testing.T) {
	s, _ := deployed(t, additive, "env=prod team=core")
	for _, text := range []string{"env=dev team=core", "env=dev team=core", "env=dev", "env=prod", "env=prod team=core"} {
		s.cloud.shows(text)
	}
	for i, n := range s.notices {
		if n.Sequence != int64(i+1) {
			t.Errorf("notice %d has sequence %d", i+1, n.Sequence)
		}
	}
	s.announced("opened", "updated", "updated", "resolved")

	var spells []string
	for _, ended := range s.history {
		spells = append(spells, ended.Finding.Key+" for "+ended.To.Sub(ended.Finding.ValueSetAt).String())
	}
	s.same("history", spells, []string{"env for 6s", "team for 4s"})
}

func TestAccept(t *testing.T) {
	accepted := func(t *testing.T) (*story, *stack) {
		s, billing := deployed(t, additive, "env=prod")
		s.cloud.shows("env=dev")
		s.accepts("env")
		s.announced("opened", "resolved")
		return s, billing
	}
	t.Run("it stands beside the code's value, through a refresh", func(t *testing.T) {
		s, billing := accepted(t)
		billing.refreshes()
		s.because("env", engine.Accepted)
		s.cloud.shows("env=prod")
		s.announced()
	})
	t.Run("it lapses with the live value", func(t *testing.T) {
		s, _ := accepted(t)
		s.cloud.shows("env=prod")
		s.cloud.shows("env=dev")
		s.expect(envDrift)
	})
	t.Run("it lapses with the code's value", func(t *testing.T) {
		s, billing := accepted(t)
		billing.writes("env=test")
		s.announced()
		s.passes(ownership.InventoryLag)
		s.cloud.isScanned()
		s.expect("env: test → dev (user, drift, set)")
	})
	t.Run("a plan that would revert it changes nothing", func(t *testing.T) {
		s, billing := accepted(t)
		billing.plans("env=prod")
		s.because("env", engine.Accepted)
	})
}

func TestMute(t *testing.T) {
	mute := func(s *story) {
		s.Mutes = []policy.Mute{{Match: policy.Matcher{Key: label.Patterns{"env"}}, Until: s.Now.Add(time.Hour)}}
	}
	t.Run("what outlives it is announced", func(t *testing.T) {
		s, _ := deployed(t, additive, "env=prod")
		mute(s)
		s.cloud.shows("env=dev")
		s.expect(envDrift + " muted")
		s.announced()
		s.passes(s.record.Due().Sub(s.Now))
		s.announced("opened")
	})
	t.Run("what ends within it is never heard of", func(t *testing.T) {
		s, _ := deployed(t, additive, "env=prod")
		mute(s)
		s.cloud.shows("env=dev")
		s.cloud.shows("env=prod")
		s.announced()
	})
	t.Run("what was announced gets its resolution", func(t *testing.T) {
		s, _ := deployed(t, additive, "env=prod")
		s.cloud.shows("env=dev")
		mute(s)
		s.cloud.shows("env=test")
		s.cloud.shows("env=prod")
		s.announced("opened", "resolved")
	})
}

func TestPolicyRules(t *testing.T) {
	s, _ := deployed(t, additive, "env=prod team=core")
	s.cloud.shows("env=dev team=data backup-id=7")
	s.adopts(`rules:
  - {match: {key: env}, ignore: true}
  - {match: {key: team}, severity: info}
  - {match: {key: backup-*}, service: true}`)
	s.expect("team: core → data (user, info, set)")
	s.because("env", engine.IgnoredByPolicy)
	s.because("backup-id", engine.SystemKey)
}

func TestLittleIsKept(t *testing.T) {
	t.Run("a long value is compared by its hash", func(t *testing.T) {
		long := strings.Repeat("x", 100<<10)
		s, _ := deployed(t, additive, "note="+long+"a")
		s.expect()
		s.cloud.shows("note=" + long + "b")
		s.because("note", engine.Differs)
		if size := len(s.json(s.record)); size > 4<<10 {
			t.Errorf("the record takes %d bytes", size)
		}
	})
	t.Run("a mark that comes late hides what is stored, and raises nothing", func(t *testing.T) {
		s, billing := deployed(t, additive, "token=secret-1")
		s.cloud.shows("token=secret-2")
		s.announced("opened")
		billing.sensitive = label.Patterns{"token"}
		billing.writes("token=secret-1")
		s.expect("token: (sensitive) → (sensitive) (user, drift, set)")
		s.announced()
		if stored := s.json(s.record); strings.Contains(stored, "secret-") {
			t.Errorf("the record holds a sensitive value: %s", stored)
		}
		s.cloud.shows("token=secret-1")
		s.announced("resolved")
	})
}
