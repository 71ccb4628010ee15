package stacksync_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/hostedtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

func TestSyncReadsAPulumiStackWhoseUpdateIsRunning(t *testing.T) {
	r := rig.New(t)
	m := &team{r, hostedtest.NewPulumi(t, r.Now), "pulumi://acme", "shop/app", r.PulumiState}
	m.UseHosted(m.service)
	m.applies("billing")
	m.service.Start(m.stack, hostedtest.Apply)
	m.SyncURL(m.url)
	wantStacks(r, "acme/shop/app:1")
}

func TestSyncSaysThatAPulumiStacksFirstUpdateIsRunning(t *testing.T) {
	m := newPulumiTeam(t)
	run := m.service.Start("shop/new", hostedtest.Apply)
	found, err := m.Sync.Locations(t.Context(), m.url+"/shop/new")
	if err != nil || len(found) != 1 {
		t.Fatalf("found %v: %v", found, err)
	}
	_, err = m.Sync.SyncLocation(t.Context(), stacksync.Request{}, found[0])
	if !strings.Contains(fmt.Sprint(err), "no state yet") {
		t.Errorf("got %v", err)
	}
	m.waits()
	run.Finish(m.stateOf(rig.Declared(), "b1"))
	m.waits()
	wantStacks(m.Rig, "acme/shop/app:1", "acme/shop/new:1")
	m.Topic.Want()
}

func TestTheStateOfALongRunIsReadWhenItEnds(t *testing.T) {
	for _, length := range []time.Duration{20 * time.Minute, 4 * time.Hour} {
		forEachService(t, func(m *team) {
			run := m.service.Start(m.stack+"-new", hostedtest.Apply)
			m.Wait(length, 5*time.Minute)
			run.Finish(m.stateOf(rig.Declared(), "b1"))
			m.waits()
			wantStacks(m.Rig, "acme/"+m.stack+":1", "acme/"+m.stack+"-new:1")
		})
	}
}

func TestAnAwaitingUpdateHasEndedButIsNoFullApply(t *testing.T) {
	m := newPulumiTeam(t)
	run := m.service.Start(m.stack, hostedtest.Apply)
	m.Pass(10 * time.Second)
	m.Edit("b0", "team", "web")
	m.Pass(10 * time.Second)
	run.FinishAs("awaiting", m.stateOf(m.Cloud["b0"], "b0"))
	m.waits()
	m.WantFindings("")

	m.Edit("b0", "team", "by-hand")
	m.Pass(time.Minute)
	m.service.Start(m.stack, hostedtest.Apply).FinishAs("awaiting", m.stateOf(m.Cloud["b0"], "b0"))
	m.waits()
	m.expects("web")
}

func TestARunThatWaitsHoldsNothingBackAndItsApplyIsSilent(t *testing.T) {
	for status := range strings.FieldsSeq(`pre_plan_awaiting_decision tf_policy_checked tf_policy_override assessing assessed
		confirmed pre_apply_running pre_apply_completed queuing_apply apply_queued a_status_of_the_future`) {
		t.Run(status, func(t *testing.T) {
			m := newHCPTeam(t)
			run := m.service.Start(m.stack, hostedtest.Apply)
			run.WaitIn(status)
			m.Pass(time.Minute)
			m.Edit("b0", "team", "by-hand")
			m.WantFindings("b0 team open")
			m.Pass(time.Minute)
			m.Edit("b0", "team", "billing")
			m.Wait(4*time.Hour, time.Hour)

			run.Confirm()
			m.Pass(10 * time.Second)
			m.Edit("b0", "team", "web")
			m.waits()
			run.Finish(m.stateOf(m.Cloud["b0"], "b0"))
			m.waits()
			m.Topic.Want(engine.Opened, engine.Closed)
		})
	}
}

func TestARunThatOnlyInvokesActionsAdoptsNothing(t *testing.T) {
	m := newHCPTeam(t)
	m.Edit("b0", "team", "by-hand")
	m.runs(hostedtest.Invoke, func() {})
	m.waits()
	m.expects("billing")
}

// planWithSensitiveTeam is a redacted plan that has a digest for the value of the label team.
func planWithSensitiveTeam(l rig.Labels) string {
	l = maps.Clone(l)
	l["team"] = fmt.Sprintf("%x", sha256.Sum256([]byte(l["team"])))
	const marks = `{"labels": {"team": true}, "terraform_labels": {"team": true}, "effective_labels": {"team": true}}`
	return strings.Replace(redactedPlan("update", l), `"before":`, `"before_sensitive": `+marks+`, "after_sensitive": `+marks+`, "before":`, 1)
}

func TestADigestInARedactedPlanIsNotIntent(t *testing.T) {
	m := newHCPTeam(t)
	run := m.service.Start(m.stack, hostedtest.Apply)
	m.Pass(10 * time.Second)
	m.Edit("b0", "team", "web")
	run.Plan = planWithSensitiveTeam(m.Cloud["b0"])
	run.Finish(m.stateOf(m.Cloud["b0"], "b0"))
	m.Wait(8*time.Hour, time.Hour)
	m.WantFindings("")
	m.Topic.Want()
}

func TestAnEditAfterAPlanThatHidesTheKeyIsNotAdopted(t *testing.T) {
	m := newHCPTeam(t)
	run := m.service.Start(m.stack, hostedtest.Apply)
	run.Plan = planWithSensitiveTeam(m.Cloud["b0"])
	run.WaitIn("planned")
	m.Pass(time.Minute)
	m.Edit("b0", "team", "by-hand")
	m.Pass(time.Minute)
	run.Confirm()
	m.Pass(time.Minute)
	run.Finish(m.stateOf(m.Cloud["b0"], "b0"))
	m.waits()
	m.WantFindings("b0 team open")
	m.Edit("b0", "team", "billing")
	m.WantFindings("")
}
