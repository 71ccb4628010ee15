package stacksync_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/hostedtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// openRun is a full apply of the stack that manages b0, which has begun.
type openRun struct {
	*team
	// agent is its provider's user agent.
	agent string
	// finishes writes a state that copies the cloud. dies ends the run with no state of what it did.
	finishes, dies func()
}

func underHold(t *testing.T) openRun {
	r := rig.New(t)
	r.UseHosted()
	r.Manage("b0")
	r.Edit("b0", "team", "billing")
	r.Pass(time.Hour)
	hold := r.Sync.Hold("billing", ownership.UnknownRun)
	r.Must(hold.Renew(t.Context()))
	finishes := func() {
		r.Pass(time.Minute)
		state, err := reader.Read(strings.NewReader(r.State(r.Cloud["b0"], "b0")))
		r.Must(err)
		_, err = r.Sync.Sync(t.Context(), stacksync.Request{Stack: "billing", Document: state, Applied: true, Written: r.Now()})
		r.Must(err)
		r.Must(hold.Release(t.Context(), false))
	}
	neverRenews := func() { r.Wait(stacksync.HoldLease, time.Minute) }
	return openRun{&team{Rig: r}, rig.Terraform, finishes, neverRenews}
}

// startsRun begins a hosted run, which leaves stateIfKilled if it dies.
func (m *team) startsRun(agent, stateIfKilled string) openRun {
	m.Wait(time.Hour, 20*time.Minute)
	run := m.service.Start(m.stack, hostedtest.Apply)
	finishes := func() { m.Pass(time.Minute); run.Finish(m.stateOf(m.Cloud["b0"], "b0")) }
	dies := func() { m.Pass(time.Minute); run.FinishWithError(stateIfKilled) }
	return openRun{m, agent, finishes, dies}
}

func duringEachKindOfRun(t *testing.T, test func(openRun)) {
	t.Run("hold", func(t *testing.T) { test(underHold(t)) })
	t.Run("hcp", func(t *testing.T) { test(newHCPTeam(t).startsRun(rig.Terraform, "")) })
	t.Run("pulumi", func(t *testing.T) {
		m := newPulumiTeam(t)
		test(m.startsRun(rig.Pulumi, m.stateOf(rig.Declared(), "b0"))) // every update has a checkpoint
	})
}

// sets changes the team, and returns the audit entry and the feed's message.
func (m *team) sets(agent, value string) (entry, message feed.Message) {
	m.Pass(time.Minute)
	return m.CallWith(agent, "b0", "ops@example.com"), m.Change("b0", "team", value)
}

// outwaits lets every wait pass.
func (m *team) outwaits() {
	m.waits()
	m.Wait(ownership.InventoryLag+time.Hour, time.Hour)
}

func TestAHandEditOpensDuringARunAndSurvivesItsState(t *testing.T) {
	duringEachKindOfRun(t, func(run openRun) {
		run.delivers(run.sets(rig.Gcloud, "by-hand"))
		run.Topic.Want(engine.Opened)
		run.finishes()
		run.outwaits()
		run.expects("billing")
		run.Topic.Want(engine.Opened)
	})
}

func TestAProvidersWriteInARunThatDiesRaisesNothing(t *testing.T) {
	duringEachKindOfRun(t, func(run openRun) {
		run.delivers(run.sets(run.agent, "web"))
		run.dies()
		run.outwaits()
		run.WantFindings("")
		run.Topic.Want()

		run.delivers(run.sets(rig.Gcloud, "billing"))
		run.expects("web")
	})
}

func TestALateEntryOpensAnEditThatAStateTookIn(t *testing.T) {
	duringEachKindOfRun(t, func(run openRun) {
		entry, message := run.sets(rig.Gcloud, "by-hand")
		run.delivers(message)
		run.finishes()
		run.outwaits()
		run.WantFindings("")
		run.delivers(entry)
		run.expects("billing")
		run.Topic.Want(engine.Opened)
	})
}

func TestALateEntryClosesWhatADeadRunWrote(t *testing.T) {
	duringEachKindOfRun(t, func(run openRun) {
		entry, message := run.sets(run.agent, "web")
		run.delivers(message)
		run.dies()
		run.outwaits()
		run.expects("billing")
		run.delivers(entry)
		run.WantFindings("")
		run.Topic.Want(engine.Opened, engine.Closed)
	})
}
