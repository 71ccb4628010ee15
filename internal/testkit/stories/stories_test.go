package stories

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	testenv.CollectLess()
	m.Run()
}

func TestDriftIsWhatPeopleChanged(t *testing.T) {
	all := readStories(t)
	for _, m := range []struct {
		name  string
		count int
		mode
	}{
		{"locks-prompt", 15, mode{evidence: locks}},
		{"locks-late", 15, mode{evidence: locks, feedIsLate: true}},
		{"audit-prompt", 25, mode{evidence: audit}},
		{"audit-late", 25, mode{evidence: audit, feedIsLate: true}},
		{"code-prompt", 39, mode{evidence: code}},
		{"code-late", 39, mode{evidence: code, feedIsLate: true}},
	} {
		t.Run(m.name, func(t *testing.T) {
			stories := slices.DeleteFunc(slices.Clone(all), func(s story) bool { return !m.evidence.includes(s.Needs) })
			if len(stories) != m.count {
				t.Fatalf("%d stories, want %d", len(stories), m.count)
			}
			for _, s := range stories {
				t.Run(s.name, func(t *testing.T) {
					t.Parallel()
					p := newPlayer(t, m.mode, s)
					p.play()
					p.expectPlannedDrift("when the story ends")
					p.endWaits()
					p.expectPlannedDrift("once the waits are over")
					if t.Failed() {
						t.Logf("the story:\n%s", strings.Join(s.Steps, "\n"))
					}
				})
			}
		})
	}
}

// expectPlannedDrift compares the open drift, and the value that each finding expects, with the real plan.
func (p *player) expectPlannedDrift(when string) {
	planned, reported := map[label]string{}, map[label]string{}
	for _, row := range p.story.Drift {
		l := label{*row[0], *row[1]}
		planned[l] = p.story.expectation(l, row[2])
	}
	for _, f := range p.cli.Findings() {
		if f.Severity == "drift" {
			l := label{f.Resource, f.Key}
			reported[l] = p.story.expectation(l, f.Expected)
		}
	}
	if diff := cmp.Diff(planned, reported); diff != "" {
		p.t.Errorf("%s (-planned +reported):\n%s", when, diff)
	}
}
