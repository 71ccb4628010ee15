//go:build unix

package e2e

import (
	"sync"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
)

// lateFeed keeps a module's events back until the test delivers them.
type lateFeed struct {
	server *server
	mu     sync.Mutex
	held   [][]byte
}

func (w *wrapped) delayFeed() *lateFeed {
	f := &lateFeed{server: w.server}
	w.module.cloud.OnChange(func(c terraformtest.Change) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.held = append(f.held, c.Message())
	})
	return f
}

func (f *lateFeed) deliver() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.server.deliver(f.held...)
	f.held = nil
}

func TestARefreshThatBeatsTheFeedHidesNothing(t *testing.T) {
	t.Parallel()
	w := newWrapped(t, "terraform")
	w.apply(0)
	feed := w.delayFeed()

	t.Log("Someone edits a label, and a refresh copies it before the feed has told of it.")
	must(t, w.module.cloud.SetLabel("invoices", "env", "dev"))
	w.apply(0, "-refresh-only")
	w.inbox.hears("opened: open invoices env: prod -> dev, absorbed")
	feed.deliver()
	expect(t, "findings", w.findings(), []string{"open invoices env: prod -> dev, absorbed"})

	t.Log("Putting the label back is a repair, and no new drift.")
	must(t, w.module.cloud.SetLabel("invoices", "env", "prod"))
	feed.deliver()
	w.inbox.hears("resolved: resolved invoices env")

	t.Log("Someone deletes a bucket, and a saved refresh drops it from the state.")
	must(t, w.module.cloud.Delete("exports"))
	w.module.run("plan", "-refresh-only", "-out=refresh.tfplan")
	w.apply(0, "refresh.tfplan")
	w.inbox.hears("opened: open exports deleted")
	feed.deliver()
	expect(t, "findings", w.findings(), []string{"open exports deleted"})

	t.Log("An apply creates it again.")
	w.apply(0)
	feed.deliver()
	w.inbox.hears("resolved: resolved exports ")
	expect(t, "findings", w.findings(), nil)
}

func TestAnEditAfterPlanningOutlastsTheSavedPlansApply(t *testing.T) {
	t.Parallel()
	w := newWrapped(t, "terraform")
	w.apply(0)

	t.Log("The plan updates the bucket and not its labels, so its apply leaves the edit in place.")
	must(t, w.module.Write("override.tf.json", `{"resource": {"google_storage_bucket": {"invoices": {"force_destroy": true}}}}`))
	w.module.run("plan", "-out=full.tfplan")
	must(t, w.module.cloud.SetLabel("invoices", "env", "dev"))
	w.inbox.hears("opened: open invoices env: prod -> dev")
	expect(t, "the saved plan", w.apply(0, "full.tfplan"), "terraform, applied")

	expect(t, "findings", w.findings(), []string{"open invoices env: prod -> dev"})
	w.inbox.hears()
	w.apply(0)
	w.inbox.hears("resolved: resolved invoices env")
}

func TestABaselineOpensOldDriftAsOneSummary(t *testing.T) {
	t.Parallel()
	s, m := newSite(t), newModule(t, "terraform")
	slack := s.newSlack()
	m.declare(declared, declared)
	must(t, m.Init(t.Context()))
	m.run("apply", "-auto-approve")
	must(t, m.cloud.SetLabel("invoices", "env", "dev"))
	must(t, m.cloud.RemoveLabel("exports", "cost-center"))
	m.run("apply", "-auto-approve", "-refresh-only")
	m.run("plan", "-out=tfplan")

	s.sync("billing", m.output("state", "pull"))
	expect(t, "findings from the state alone", s.findings(), nil)
	s.run(0, "sync", "--stack", "billing", "--baseline", s.write("plan.json", m.output("show", "-json", "tfplan")))

	expect(t, "findings", s.findings(), []string{
		"open exports cost-center: cc-1042 -> (absent), absorbed",
		"open invoices env: prod -> dev, absorbed",
	})
	posts := slack.Posts()
	expect(t, "posts in Slack", len(posts), 1)
	expect(t, "resources in Slack", accountedFor(posts), 2)
}
