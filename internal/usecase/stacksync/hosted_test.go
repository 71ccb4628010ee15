package stacksync_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/hostedtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// team has one stack in a hosted service, which manages bucket b0.
type team struct {
	*rig.Rig
	service    *hostedtest.Server
	url, stack string
	stateOf    func(l rig.Labels, bucket string) string
}

func newHCPTeam(t *testing.T) *team {
	r := rig.New(t)
	stateOf := func(l rig.Labels, bucket string) string {
		return strings.Replace(r.State(l, bucket), `"lineage": "l"`, fmt.Sprintf(`"lineage": %q`, bucket), 1)
	}
	return (&team{r, hostedtest.NewHCP(t, r.Now), "hcp://acme", "app", stateOf}).onboard()
}

func newPulumiTeam(t *testing.T) *team {
	r := rig.New(t)
	return (&team{r, hostedtest.NewPulumi(t, r.Now), "pulumi://acme", "shop/app", r.PulumiState}).onboard()
}

func (m *team) onboard() *team {
	m.UseHosted(m.service)
	m.applies("billing")
	m.SyncURL(m.url)
	m.Pass(time.Minute)
	return m
}

func forEachService(t *testing.T, test func(*team)) {
	t.Run("hcp", func(t *testing.T) { test(newHCPTeam(t)) })
	t.Run("pulumi", func(t *testing.T) { test(newPulumiTeam(t)) })
}

// runs does something in the middle of a run that takes 20 seconds. The state copies the cloud.
func (m *team) runs(kind hostedtest.Kind, do func()) {
	m.Pass(10 * time.Second)
	run := m.service.Start(m.stack, kind)
	m.Pass(10 * time.Second)
	do()
	m.Pass(10 * time.Second)
	run.Finish(m.stateOf(m.Cloud["b0"], "b0"))
	m.Pass(10 * time.Second)
}

func (m *team) applies(value string) {
	m.runs(hostedtest.Apply, func() { m.Edit("b0", "team", value) })
}
func (m *team) refreshes() { m.runs(hostedtest.Refresh, func() {}) }
func (m *team) waits()     { m.Wait(10*time.Minute, time.Minute) }

func (m *team) delivers(messages ...feed.Message) {
	m.Helper()
	for _, message := range messages {
		m.Must(m.Ingest.Process(m.Context(), message))
	}
}

func (m *team) expects(value string) {
	m.Helper()
	status, err := m.Query.Status(m.Context(), true)
	m.Must(err)
	if len(status.Findings) != 1 || status.Findings[0].Status != engine.Open || *status.Findings[0].Expected != value {
		m.Fatalf("findings: %s, want one that is open and expects %q", docs.Encode(status.Findings), value)
	}
}

func TestFiveHostedAppliesAreSilentAndAnEditIsNot(t *testing.T) {
	forEachService(t, func(m *team) {
		for i := range 5 {
			m.applies(fmt.Sprint("team-", i))
			m.Wait(time.Duration(i%3)*time.Minute, time.Minute)
		}
		m.waits()
		m.WantFindings("")

		m.Edit("b0", "team", "by-hand")
		m.Topic.Want(engine.Opened)
		m.expects("team-4")
	})
}

func TestHostedAppliesAreSilentWhenTheFeedIsHoursLate(t *testing.T) {
	forEachService(t, func(m *team) {
		var late []feed.Message
		for i := range 5 {
			m.runs(hostedtest.Apply, func() { late = append(late, m.Change("b0", "team", fmt.Sprint("team-", i))) })
		}
		m.Wait(3*time.Hour, 10*time.Minute)
		for _, message := range late {
			m.delivers(message)
			m.waits()
		}
		m.WantFindings("")
		m.Topic.Want()
	})
}

func TestAHostedRefreshLeavesDriftOpenUntilTheCodeAdoptsIt(t *testing.T) {
	for _, eventComesFirst := range []bool{true, false} {
		forEachService(t, func(m *team) {
			event := m.Change("b0", "team", "by-hand")
			if eventComesFirst {
				m.delivers(event)
			}
			m.refreshes()
			m.waits()
			m.expects("billing")
			m.delivers(event)
			m.runs(hostedtest.Targeted, func() {})
			m.waits()
			m.expects("billing")

			m.runs(hostedtest.Apply, func() {})
			m.waits()
			m.WantFindings("")
			m.Topic.Want(engine.Opened, engine.Closed)
		})
	}
}

func TestEveryStateSinceTheLastIsReadWithItsKind(t *testing.T) {
	forEachService(t, func(m *team) {
		m.runs(hostedtest.Apply, func() { m.Change("b0", "team", "applied") })
		m.Change("b0", "team", "by-hand")
		m.refreshes()
		m.waits()
		m.expects("applied")
	})
}

func TestAFailedHostedApplyAdoptsNothing(t *testing.T) {
	forEachService(t, func(m *team) {
		m.Edit("b0", "team", "by-hand")
		m.Pass(time.Minute)
		m.service.Start(m.stack, hostedtest.Apply).FinishWithError(m.stateOf(m.Cloud["b0"], "b0"))
		m.waits()
		m.expects("billing")
	})
}

func TestAfterAFailedApplyOnlyTheSecondRefreshNeedsNoFeed(t *testing.T) {
	forEachService(t, func(m *team) {
		m.service.Start(m.stack, hostedtest.Apply).FinishWithError(m.stateOf(m.Cloud["b0"], "b0"))
		m.refreshes()
		m.waits()
		m.Change("b0", "team", "by-hand")
		m.refreshes()
		m.waits()
		m.expects("billing")
	})
}

func TestTicksFindANewStackAndMissADeletedOne(t *testing.T) {
	forEachService(t, func(m *team) {
		m.service.Start(m.stack+"-new", hostedtest.Apply).Finish(m.stateOf(rig.Declared(), "b1"))
		m.Wait(2*time.Minute, time.Minute)
		m.Edit("b1", "team", "by-hand")
		m.expects("billing")

		m.service.Remove(m.stack + "-new")
		m.Wait(10*time.Hour, time.Hour)
		m.Topic.Want(engine.Opened, engine.Health)
		m.expects("billing")
	})
}

func TestABadTokenOrAnOutageIsOneHealthNotice(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusServiceUnavailable, http.StatusNotFound} {
		forEachService(t, func(m *team) {
			m.service.Fail(status, -1)
			m.Wait(10*time.Hour, 20*time.Minute)
			m.Topic.Want(engine.Health)
			report, err := m.Query.HealthReport(m.Context())
			m.Must(err)
			if report.Organizations[0].Cause == "" || strings.Contains(report.Organizations[0].Cause, hostedtest.Token) {
				m.Errorf("doctor would say %q", report.Organizations[0].Cause)
			}

			m.Edit("b0", "team", "by-hand")
			m.waits()
			m.expects("billing")
			m.service.Fail(0, 0)
			m.waits()
			m.Topic.Want(engine.Health, engine.Opened, engine.Health)
		})
	}
}

func TestOneFailedPollIsNoOutage(t *testing.T) {
	forEachService(t, func(m *team) {
		m.service.Fail(http.StatusBadGateway, 3)
		m.waits()
		m.Topic.Want()
	})
}

func TestAnIdlePollOfAThousandStacksCostsAFewRequests(t *testing.T) {
	testenv.Slow(t)
	forEachService(t, func(m *team) {
		for i := range 1000 {
			m.service.Start(fmt.Sprint(m.stack, i), hostedtest.Apply).Finish(m.stateOf(rig.Declared(), fmt.Sprint("idle-", i)))
		}
		m.Pass(time.Hour)
		m.SyncURL(m.url)
		m.waits()
		for range 12 * 6 {
			m.service.TakeRequests()
			m.Wait(time.Minute, time.Minute)
			requests := m.service.TakeRequests()
			isDownload := func(path string) bool { return strings.Contains(path, "state") || strings.Contains(path, "export") }
			if len(requests) == 0 || len(requests) > 5 || slices.ContainsFunc(requests, isDownload) {
				m.Fatalf("a tick asked for %q", requests)
			}
		}
	})
}

func TestOnlyPulumisLabelMapsAreDecrypted(t *testing.T) {
	m := newPulumiTeam(t)
	if got, want := fmt.Sprint(m.service.Decrypted()), fmt.Sprint([]string{string(docs.Encode(rig.Declared()))}); got != want {
		t.Errorf("decrypted %s, want %s", got, want)
	}
	m.Edit("b0", "cost-center", "by-hand") // a provider default, which only the secret maps have
	m.expects("cc-1")
}

// redactedPlan is HCP Terraform's form of a plan that leaves b0 with some labels.
func redactedPlan(action string, l rig.Labels) string {
	return fmt.Sprintf(`{"plan_format_version": "1.2", "resource_changes": [{"address": "google_storage_bucket.b0", "mode": "managed",
		"type": "google_storage_bucket", "change": {"actions": [%q], "before": %s, "after": %[2]s}}]}`,
		action, fmt.Sprintf(`{"name": "b0", "labels": %s, "terraform_labels": %[1]s, "effective_labels": %[1]s}`, docs.Encode(l)))
}

func TestARunWithNoChangesAdoptsAValue(t *testing.T) {
	m := newHCPTeam(t)
	m.Edit("b0", "team", "by-hand")
	m.waits()
	run := m.service.Start(m.stack, hostedtest.Apply)
	run.Plan = redactedPlan("no-op", m.Cloud["b0"])
	run.Finish("")
	m.waits()
	m.Topic.Want(engine.Opened, engine.Closed)
}

func TestAnEditAfterAHostedPlanIsNotAdoptedByItsApply(t *testing.T) {
	m := newHCPTeam(t)
	planned := maps.Clone(m.Cloud["b0"])
	m.Edit("b0", "team", "by-hand")
	m.Pass(time.Minute)
	run := m.service.Start(m.stack, hostedtest.Apply)
	run.Plan = redactedPlan("update", planned)
	run.Finish(m.stateOf(m.Cloud["b0"], "b0"))
	m.waits()
	m.expects("billing")
}

func TestALockByHandHoldsNoFindingBack(t *testing.T) {
	m := newHCPTeam(t)
	m.service.LockByHand(m.stack)
	m.Edit("b0", "team", "by-hand")
	m.expects("billing")
}

func TestALongLocalApplyIsSilentEvenWhenItsEventIsLate(t *testing.T) {
	m := newHCPTeam(t)
	m.service.RunLocally(m.stack)
	m.runs(hostedtest.Apply, func() {
		event := m.Change("b0", "team", "web")
		m.waits()
		m.delivers(event)
		m.waits()
	})
	m.waits()
	m.WantFindings("")
	m.Topic.Want()
}

func TestARenamedWorkspaceStaysOneStack(t *testing.T) {
	m := newHCPTeam(t)
	m.service.Rename(m.stack, "renamed")
	m.stack = "renamed"
	m.applies("web")
	m.waits()
	stacks, err := m.Query.ListStacks(t.Context())
	m.Must(err)
	if len(stacks) != 1 {
		t.Errorf("stacks: %+v", stacks)
	}
	m.WantFindings("")
}

func TestANewWorkspaceWithARenamedOnesNameIsAnotherStack(t *testing.T) {
	m := newHCPTeam(t)
	m.service.Rename(m.stack, "renamed")
	m.service.Start(m.stack, hostedtest.Apply).Finish(m.stateOf(rig.Declared(), "b1"))
	m.waits()
	m.SyncURL(m.url)
	m.Edit("b0", "team", "by-hand")
	m.Edit("b1", "team", "by-hand")
	m.WantFindings("b0 team open, b1 team open")
}

func TestAStackThatItsServiceFailsToServeHasAHealthNotice(t *testing.T) {
	for _, failing := range []string{"/state-versions", "hosted_state"} {
		t.Run(failing, func(t *testing.T) {
			m := newHCPTeam(t)
			m.service.FailOnly(http.StatusServiceUnavailable, failing)
			m.runs(hostedtest.Apply, func() {})
			m.waits()
			m.Topic.Want(engine.Health)
			m.service.Fail(0, 0)
			m.waits()
			m.Topic.Want(engine.Health, engine.Health)
		})
	}
}

func TestATickFollowsAStateFromAFileToItsService(t *testing.T) {
	m := newHCPTeam(t)
	m.Manage("b1")
	m.service.Start("moved", hostedtest.Apply).Finish(m.State(rig.Declared(), "b1"))
	m.waits()
	m.Topic.Want()
	wantStacks(m.Rig, "acme/app:1", "acme/moved:1")
}

func TestAnEditAfterAPlanThatCannotBeReadIsNotAdopted(t *testing.T) {
	m := newHCPTeam(t)
	run := m.service.Start(m.stack, hostedtest.Apply)
	m.Pass(time.Minute)
	event := m.Change("b0", "team", "by-hand")
	m.Pass(time.Minute)
	run.Confirm()
	m.Pass(time.Minute)
	run.Finish(m.stateOf(m.Cloud["b0"], "b0"))
	m.delivers(event)
	m.waits()
	m.expects("billing")
}

func TestAppliedDoesNotOverruleAKnownRefresh(t *testing.T) {
	forEachService(t, func(m *team) {
		m.Edit("b0", "team", "by-hand")
		m.refreshes()
		found, err := m.Sync.Locations(m.Context(), m.url)
		m.Must(err)
		_, err = m.Sync.SyncLocation(m.Context(), stacksync.Request{Applied: true}, found[0])
		m.Must(err)
		m.expects("billing")
	})
}

func TestCommandsSelectAWorkspaceByItsPresentName(t *testing.T) {
	m := newHCPTeam(t)
	m.Edit("b0", "team", "by-hand")
	m.service.Rename(m.stack, "renamed")
	m.service.Start(m.stack, hostedtest.Apply).Finish(m.stateOf(rig.Declared(), "b1"))
	m.waits()
	m.Edit("b1", "team", "by-hand")
	status, err := m.Query.Status(t.Context(), false)
	m.Must(err)
	for i, want := range []string{"TF_WORKSPACE=renamed terraform", "TF_WORKSPACE=app terraform"} {
		if got := status.Findings[i].Fix.Apply; !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
