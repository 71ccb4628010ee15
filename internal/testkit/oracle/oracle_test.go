package oracle

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/clitest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	testenv.CollectLess()
	m.Run()
}

func TestFindingsAgreeWithTheRealPlan(t *testing.T) {
	all := readCases(t)
	for _, mode := range []struct {
		name  string
		takes []evidence
		count int
		play  func(*testing.T, *clitest.Runner, recording)
	}{
		{"files", []evidence{states, plan, unapplied}, 123, playFiles},
		{"bucket-prompt", []evidence{states}, 85, prompt.play},
		{"bucket-late", []evidence{states}, 85, late.play},
		{"bucket-shuffled", []evidence{states}, 85, shuffled.play},
		{"day-one", []evidence{states, plan}, 101, playDayOne},
	} {
		t.Run(mode.name, func(t *testing.T) {
			if mode.name != "files" {
				testenv.Slow(t)
			}
			cases := slices.DeleteFunc(slices.Clone(all), func(c recording) bool { return !slices.Contains(mode.takes, c.Evidence) })
			if len(cases) != mode.count {
				t.Fatalf("%d cases, want %d", len(cases), mode.count)
			}
			for _, c := range cases {
				t.Run(c.name, func(t *testing.T) {
					t.Parallel()
					r := clitest.NewRunner(t)
					mode.play(t, r, c)
					want := planned(t, c)
					if diff := cmp.Diff(want, reported(r.Findings(), want)); diff != "" {
						t.Errorf("(-missed +false):\n%s\nafter:\n%s", diff, strings.Join(c.Story, "\n"))
					}
				})
			}
		})
	}
}

// playFiles gives each file to sync or replay in turn.
func playFiles(_ *testing.T, r *clitest.Runner, c recording) {
	for _, name := range c.Timeline {
		if isState(name) {
			r.Run("sync", "--stack", "demo", r.File(name, c.files[name]))
		} else {
			r.Run("replay", r.File(name, c.files[name]))
		}
	}
	if c.Evidence != states {
		r.Run("sync", "--stack", "demo", r.File("plan.json", c.files["plan.json"]))
	}
}

// playDayOne gives what a new user has: the cloud, the last state, and a plan as the baseline.
func playDayOne(_ *testing.T, r *clitest.Runner, c recording) {
	replay, lastState := []string{"replay"}, ""
	for _, name := range c.Timeline {
		if isState(name) {
			lastState = name
		} else {
			replay = append(replay, r.File(name, c.files[name]))
		}
	}
	r.Run(replay...)
	r.Run("sync", "--stack", "demo", r.File(lastState, c.files[lastState]))
	r.Run("sync", "--stack", "demo", "--baseline", r.File("plan.json", c.files["plan.json"]))
}

// planned returns what the real plan does about drift.
func planned(t *testing.T, c recording) map[change]bool {
	changes := map[change]bool{}
	if c.Evidence != unapplied {
		for _, next := range c.NextApply {
			changes[next] = true
		}
	}
	for _, file := range c.feedFiles() {
		for _, m := range c.messages(t, file) {
			if m.Deleted {
				changes[change{Resource: m.Asset.Name, Action: "create"}] = true
			}
		}
	}
	return changes
}

// reported returns the findings that promise a change or claim drift, in the plan's terms.
func reported(findings []clitest.Finding, planned map[change]bool) map[change]bool {
	changes := map[change]bool{}
	for _, f := range findings {
		promisesChange := f.NextApply == "set" || f.NextApply == "remove"
		// A declared "" can really drift without the provider repairing it.
		mayGoUnrepaired := len(planned) > 0 && f.Expected != nil && *f.Expected == ""
		claimsDrift := f.Severity == "drift" && !mayGoUnrepaired
		if !promisesChange && !claimsDrift {
			continue
		}
		if f.Kind == "deleted" {
			f.Field, f.Key = "", ""
		}
		changes[change{f.Resource, f.Field, f.Key, f.NextApply}] = true
	}
	return changes
}
