package stacksync_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/hostedtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

const oldStack, newStack = "states/old/default", "states/new/default"

// site is a bucket in which Terraform keeps states under several prefixes.
type site struct {
	*rig.Rig
	bucket *rig.Bucket
	// sent has every notification so far. While isLate, they are not delivered.
	sent   []feed.Message
	isLate bool
}

func newSite(t *testing.T) *site {
	r := rig.New(t)
	return &site{Rig: r, bucket: r.AddBucket()}
}

// deployed returns a site whose stack "old" manages b0 and b1, at serial 2.
func deployed(t *testing.T) *site {
	s := newSite(t)
	s.run("old", s.state(2, "billing", "b0", "b1"), func() {
		s.Edit("b0", "team", "billing")
		s.Edit("b1", "team", "billing")
	})
	return s
}

func (s *site) state(serial int, team string, buckets ...string) string {
	text := s.State(rig.Labels{"cost-center": "cc-1", "team": team}, buckets...)
	return strings.Replace(text, fmt.Sprintf(`"serial": %d`, s.Serial), fmt.Sprintf(`"serial": %d`, serial), 1)
}

func (s *site) send(m feed.Message) {
	s.Helper()
	s.sent = append(s.sent, m)
	if !s.isLate {
		s.Must(s.Ingest.Process(s.Context(), m))
	}
	s.Pass(time.Second)
}

func (s *site) repeatAll() {
	s.Helper()
	for _, m := range s.sent {
		s.Must(s.Ingest.Process(s.Context(), m))
	}
}

// run does something under a prefix's lock, and writes its state.
func (s *site) run(prefix, state string, do ...func()) {
	s.Helper()
	s.Pass(time.Minute)
	s.send(s.bucket.Write(prefix+"/default.tflock", "{}"))
	for _, each := range do {
		each()
	}
	s.send(s.bucket.Write(prefix+"/default.tfstate", state))
	s.send(s.bucket.Remove(prefix + "/default.tflock"))
	s.Pass(time.Minute)
}

// migrate writes what "init -migrate-state" does.
func (s *site) migrate(from, to, state string) {
	s.Helper()
	if _, exists := s.bucket.Objects[to+"/default.tfstate"]; !exists {
		s.run(to, strings.Replace(s.state(1, ""), `"lineage": "l"`, `"lineage": "init"`, 1))
	}
	s.send(s.bucket.Write(from+"/default.tflock", "{}"))
	s.run(to, state)
	s.send(s.bucket.Remove(from + "/default.tflock"))
}

func (s *site) move() { s.migrate("old", "new", s.state(3, "billing", "b0", "b1")) }

// wantStacks takes each stack as "NAME:RESOURCES", and fails on one that is stale.
func wantStacks(r *rig.Rig, want ...string) {
	r.Helper()
	list, err := r.Query.ListStacks(r.Context())
	r.Must(err)
	var got []string
	for _, st := range list {
		got = append(got, fmt.Sprint(st.Name, ":", st.Resources, st.Cause))
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Fatalf("stacks: %q, want %q", got, want)
	}
}

func (s *site) wantFinding(stack string, absorbed bool) {
	s.Helper()
	status, err := s.Query.Status(s.Context(), true)
	s.Must(err)
	if f := status.Findings; len(f) != 1 || f[0].Stack != stack || f[0].Absorbed != absorbed || f[0].Status != engine.Open {
		s.Fatalf("findings: %s, want one open in %s with absorbed %v", docs.Encode(f), stack, absorbed)
	}
}

func TestAMovedStateIsOneStackWhateverHappensToTheOldPlace(t *testing.T) {
	for _, late := range []bool{false, true} {
		t.Run(fmt.Sprint("late=", late), func(t *testing.T) {
			s := deployed(t)
			s.isLate = late
			s.move()
			s.isLate = false
			s.run("new", s.state(4, "web", "b0", "b1"), func() {
				s.Edit("b0", "team", "web")
				s.Edit("b1", "team", "web")
			})
			for _, then := range []func(){
				s.repeatAll,
				func() { s.SyncURL("gs://states") },
				func() { s.Wait(13*time.Hour, time.Hour) },
				func() { s.send(s.bucket.Remove("old/default.tfstate")) },
				s.repeatAll,
			} {
				then()
				wantStacks(s.Rig, newStack+":2")
				s.WantFindings("")
			}
			s.Topic.Want()
		})
	}
}

func TestAMoveKeepsFindingsAcceptancesAndIgnores(t *testing.T) {
	s := deployed(t)
	ignores := ownership.Ignores{"google_storage_bucket.b1": {label.FieldLabels: {Keys: label.Patterns{"cost-center"}}}}
	_, err := s.Sync.Sync(t.Context(), stacksync.Request{Stack: oldStack, Code: &iac.Code{Ignores: ignores}})
	s.Must(err)
	s.Edit("b0", "team", "data")
	s.Edit("b1", "team", "data")
	s.run("old", s.state(3, "data", "b0", "b1"))
	_, err = s.Admin.Accept(t.Context(), "b1", records.KeyChoice{}, engine.Terms{Reason: "agreed"})
	s.Must(err)
	s.wantFinding(oldStack, true)
	announced := len(s.Topic.Notices)

	s.migrate("old", "new", s.state(4, "data", "b0", "b1"))
	s.run("new", s.state(5, "data", "b0", "b1"))
	s.Edit("b1", "cost-center", "ignored")
	s.Wait(8*time.Hour, time.Hour)
	s.wantFinding(newStack, true)
	if extra := s.Topic.Notices[announced:]; len(extra) > 0 {
		t.Errorf("the move was announced: %s", extra[0].JSON())
	}
}

func TestRunsAtTheOldPlaceExplainLateEvents(t *testing.T) {
	s := deployed(t)
	var late []feed.Message
	for i, team := range []string{"web", "shop"} {
		s.run("old", s.state(3+i, team, "b0", "b1"), func() { late = append(late, s.Change("b0", "team", team), s.Change("b1", "team", team)) })
	}
	s.migrate("old", "new", s.state(5, "shop", "b0", "b1"))
	for _, m := range late {
		s.send(m)
		s.Wait(10*time.Minute, 5*time.Minute)
	}
	s.WantFindings("")
	s.Topic.Want()
}

func TestAFreshStoreSeesAMoveAndASplitInEitherOrder(t *testing.T) {
	for _, order := range [][]string{{"/old", "/new"}, {"/new", "/old"}, {""}} {
		for _, isSplit := range []bool{false, true} {
			t.Run(fmt.Sprint(order, " split=", isSplit), func(t *testing.T) {
				s := newSite(t)
				s.isLate = true
				s.run("old", s.state(2, "billing", "b0", "b1"))
				s.move()
				want := []string{newStack + ":2"}
				if isSplit {
					s.run("old", s.state(3, "billing", "b0"))
					s.run("new", s.state(4, "billing", "b1"))
					want = []string{newStack + ":1", oldStack + ":1"}
				}
				for _, prefix := range order {
					s.SyncURL("gs://states" + prefix)
				}
				s.repeatAll()
				wantStacks(s.Rig, want...)
				s.Topic.Want()
			})
		}
	}
}

func TestASplitMakesTwoStacksAndKeepsAnAbsorbedFinding(t *testing.T) {
	for _, oldGoesFirst := range []bool{true, false} {
		t.Run(fmt.Sprint("oldGoesFirst=", oldGoesFirst), func(t *testing.T) {
			s := deployed(t)
			s.Edit("b0", "team", "data")
			b0Drifted := func(serial int, buckets ...string) string {
				return strings.Replace(s.state(serial, "billing", buckets...), "billing", "data", 3)
			}
			s.run("old", b0Drifted(3, "b0", "b1"))
			s.migrate("old", "new", b0Drifted(4, "b0", "b1"))
			if oldGoesFirst {
				s.run("old", b0Drifted(4, "b0"))
			}
			s.run("new", s.state(5, "billing", "b1"))
			if !oldGoesFirst {
				s.run("old", b0Drifted(4, "b0"))
			}
			wantStacks(s.Rig, newStack+":1", oldStack+":1")
			s.wantFinding(oldStack, true)
		})
	}
}

func TestACopyThatGoesOnInBothPlacesConflicts(t *testing.T) {
	s := deployed(t)
	s.move()
	s.run("old", s.state(3, "web", "b0", "b1"), func() {
		s.Edit("b0", "team", "web")
		s.Edit("b1", "team", "web")
	})
	s.run("new", s.state(4, "billing", "b0", "b1"))
	wantStacks(s.Rig, newStack+":2", oldStack+":2")
	s.WantFindings("b0 team open, b1 team open")
}

func TestAStackMovesBack(t *testing.T) {
	s := deployed(t)
	s.Edit("b0", "team", "data")
	s.move()
	s.migrate("new", "old", s.state(4, "billing", "b0", "b1"))
	s.repeatAll()
	s.SyncURL("gs://states")
	wantStacks(s.Rig, oldStack+":2")
	s.wantFinding(oldStack, false)
	s.Topic.Want(engine.Opened)
}

func TestAStackMovesToAHostedServiceAndBack(t *testing.T) {
	s := deployed(t)
	s.Edit("b0", "team", "data")
	hcp := hostedtest.NewHCP(t, s.Now)
	s.UseHosted(hcp)
	s.Pass(time.Minute)
	hcp.Start("app", hostedtest.Targeted).Finish(s.state(3, "billing", "b0", "b1"))
	s.SyncURL("hcp://acme")
	s.Wait(13*time.Hour, time.Hour)
	wantStacks(s.Rig, "acme/app:2")
	s.wantFinding("acme/app", false)

	s.run("old", s.state(4, "billing", "b0", "b1"))
	s.SyncURL("hcp://acme")
	s.Wait(13*time.Hour, time.Hour)
	wantStacks(s.Rig, oldStack+":2")
	s.Topic.Want(engine.Opened)
}

func TestAMoveThatIsCutOffAtAnyCommitIsFinishedByATick(t *testing.T) {
	const enough = 10
	for allowed := range enough + 1 {
		t.Run(fmt.Sprint(allowed), func(t *testing.T) {
			s := deployed(t)
			s.Edit("b0", "team", "data")
			s.isLate = true
			s.move()
			healthy, left := s.Meter.Store, allowed+1 // the first commit notes the state
			s.BeforeCommit(func([]store.Write) error {
				left--
				if left < 0 {
					return errors.New("the process is gone")
				}
				return nil
			})
			_ = s.Ingest.Process(t.Context(), s.bucket.Notification("OBJECT_FINALIZE", "new/default.tfstate"))
			s.Meter.Store = healthy
			if allowed == enough && left < 0 {
				t.Fatal("a move takes more commits than were tried")
			}
			s.Wait(15*time.Minute, time.Minute)
			wantStacks(s.Rig, newStack+":2")
			s.wantFinding(newStack, false)
			s.Topic.Want(engine.Opened)
		})
	}
}

func TestRulesAliasesAndMutesFollowAMove(t *testing.T) {
	for aliases, shown := range map[string]string{"": newStack, "stacks: {" + oldStack + ": {alias: billing}}": "billing"} {
		t.Run(shown, func(t *testing.T) {
			s := deployed(t)
			s.ApplyPolicy("rules: [{match: {stack: states/old/*, key: cost-center}, ignore: true}]\n" + aliases)
			_, err := s.Admin.Mute(t.Context(), policy.Mute{Match: policy.Matcher{Stack: label.Patterns{oldStack}}, Until: s.Now().Add(time.Hour)})
			s.Must(err)
			s.move()
			s.Edit("b0", "cost-center", "cc-2")
			s.Edit("b0", "team", "data")
			s.WantFindings("b0 team muted")
			wantStacks(s.Rig, shown+":2")
			health, err := s.Query.HealthReport(t.Context())
			s.Must(err)
			if got := fmt.Sprint(health.Inherited); !strings.Contains(got, "rules[0] "+oldStack+" "+newStack) {
				t.Errorf("inherited: %s", got)
			}

			_, err = s.Sync.Forget(t.Context(), oldStack)
			s.Must(err)
			s.Wait(5*time.Minute, time.Minute)
			s.WantFindings("b0 cost-center muted, b0 team muted")
		})
	}
}

func TestAFormerNameTakesNoFileAndLeadsARunToItsPlace(t *testing.T) {
	s := deployed(t)
	s.move()
	for serial, want := range map[int]stacksync.Request{2: {Stack: oldStack, Force: true}, 3: {Stack: newStack}} {
		doc, err := reader.Read(strings.NewReader(s.state(serial, "billing", "b0", "b1")))
		s.Must(err)
		if _, err := s.Sync.Sync(t.Context(), stacksync.Request{Stack: oldStack, Document: doc}); !errors.Is(err, stacksync.ErrWrongStack) {
			t.Errorf("a file of serial %d: %v", serial, err)
		}
		got := stacksync.Request{Stack: oldStack}
		s.Must(s.Sync.CheckName(t.Context(), &got, doc))
		if got.Stack != want.Stack || got.Force != want.Force {
			t.Errorf("a run from serial %d is of %q, with Force %v", serial, got.Stack, got.Force)
		}
	}
}
