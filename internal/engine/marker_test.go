package engine_test

import (
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

const marked = "env=prod goog-gke-node="

func TestAMarkerThatIsAddedLaterExemptsNothing(t *testing.T) {
	for name, arrive := range map[string]func(c *cloud, made, edited ownership.Observation){
		"in order":      func(c *cloud, made, edited ownership.Observation) { c.delivers(made); c.delivers(edited) },
		"only the edit": func(c *cloud, _, edited ownership.Observation) { c.delivers(edited) },
		"reversed, without priors": func(c *cloud, made, edited ownership.Observation) {
			edited.Prior = nil
			c.delivers(edited)
			c.story.expect()
			c.delivers(made)
		},
		"with an undated prior": func(c *cloud, _, edited ownership.Observation) {
			edited.PriorTime = time.Time{}
			c.delivers(edited)
		},
		"after a scan": func(c *cloud, _, edited ownership.Observation) { c.isScanned(); c.delivers(edited) },
	} {
		t.Run(name, func(t *testing.T) {
			s := storyWithStandards(t)
			made := s.cloud.changes(values("env=prod"))
			arrive(s.cloud, made, s.cloud.changes(values(marked)))
			s.expect(missingByHand)

			s.passes(2 * week)
			if len(s.record.Log) > 0 {
				t.Fatal("the log has not folded")
			}
			s.cloud.shows(marked + " team=web")
			s.expect(missingByHand)
		})
	}
}

func TestAMarkerThatAResourceIsMadeWithExemptsIt(t *testing.T) {
	s := storyWithStandards(t)
	s.cloud.shows("")
	s.cloud.shows(marked)
	s.cloud.deletes()
	s.cloud.shows(marked)
	s.cloud.shows(marked + " goog-k8s-cluster-name=main")
	s.passes(2 * week)
	s.expect()
}
