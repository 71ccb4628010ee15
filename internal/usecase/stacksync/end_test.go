package stacksync_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

// destroy deletes both buckets in a run, then the state, and returns the feed's messages.
func (s *site) destroy() (deletions []feed.Message) {
	s.run("old", s.state(3, ""), func() {
		for _, name := range []string{"b0", "b1"} {
			m := s.Change(name, "team", "billing")
			m.Data = bytes.Replace(m.Data, []byte("{"), []byte(`{"deleted": true, `), 1)
			deletions = append(deletions, m)
		}
	})
	s.send(s.bucket.Remove("old/default.tfstate"))
	return deletions
}

func TestADestroyedStackEndsInSilence(t *testing.T) {
	for name, play := range map[string]func(*site){
		"in order": func(s *site) {
			deletions := s.destroy()
			wantStacks(s.Rig)
			s.sent = append(s.sent, deletions...)
		},
		"its last state is unread": func(s *site) {
			s.isLate = true
			s.sent = slices.Concat(s.destroy(), s.sent)
		},
		"its last state is unread, and the feed is hours late": func(s *site) {
			s.isLate, s.sent = true, nil
			deletions := s.destroy()
			s.repeatAll()
			s.Wait(3*time.Hour, 10*time.Minute)
			s.sent = append(s.sent, deletions...)
		},
		"its notifications come in reverse": func(s *site) {
			s.isLate = true
			deletions := s.destroy()
			slices.Reverse(s.sent)
			s.sent = append(s.sent, deletions...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := deployed(t)
			s.sent = nil
			play(s)
			s.repeatAll()
			s.Wait(10*time.Minute, time.Minute)
			s.repeatAll()
			wantStacks(s.Rig)
			s.Wait(8*time.Hour, time.Hour)
			s.WantFindings("")
			s.Topic.Want()
		})
	}
}

func TestAnUnreadStateThatVanishesWithResourcesIsMissingOnceTheFeedHasHadTime(t *testing.T) {
	s := deployed(t)
	s.isLate, s.sent = true, nil
	s.run("old", s.state(3, "billing", "b0", "b1"))
	s.send(s.bucket.Remove("old/default.tfstate"))
	s.repeatAll()
	s.Wait(6*time.Hour, time.Hour)
	s.Topic.Want()
	s.Wait(2*time.Hour, time.Hour)
	s.Topic.Want(engine.Health)
}

func TestAStateThatVanishesWithUnwatchedResourcesIsMissing(t *testing.T) {
	s := newSite(t)
	s.run("old", strings.Replace(s.state(2, "billing", "b0"), "google_storage_bucket", "random_pet", 1))
	s.send(s.bucket.Remove("old/default.tfstate"))
	s.Topic.Want(engine.Health)
}
