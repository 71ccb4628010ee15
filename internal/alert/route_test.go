package alert_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// router routes the changes of one key of one resource.
type router struct {
	t          *testing.T
	log        alert.NotificationLog
	record     engine.Record
	conditions engine.Conditions
}

func newRouter(t *testing.T, policyText string) *router {
	r := &router{t: t, conditions: engine.Conditions{Now: start}}
	r.setPolicy(policyText)
	return r
}

func (r *router) setPolicy(text string) {
	p, err := policy.Parse([]byte(text))
	if err != nil {
		r.t.Fatal(err)
	}
	r.conditions.Policy = p
}

// after lets time pass, makes a change unless its type is empty, and checks the items that result.
func (r *router) after(d time.Duration, change engine.Type, want string) {
	r.t.Helper()
	r.conditions.Now = r.conditions.Now.Add(d)
	var out engine.Outcome
	if change != "" {
		out.Changes = []engine.Change{{Type: change, Finding: drift("env")}}
		r.record.Findings = nil
	}
	if change == engine.Opened {
		r.record.Findings = []engine.Finding{drift("env")}
	}
	var got []string
	for _, it := range r.log.Route(&r.record, out, r.conditions) {
		got = append(got, fmt.Sprintf("%s#%d %s %s", it.Destination, it.Position, it.Purpose, it.Changes[0].Type))
	}
	if got := strings.Join(got, ", "); got != want {
		r.t.Fatalf("got the items %q, want %q", got, want)
	}
}

const withOps = "destinations: {ops: {slack_channel: C1}}\n"

func TestAResolutionGoesWhereItsFindingWent(t *testing.T) {
	r := newRouter(t, withOps+"routes: [{to: ops}]")
	r.after(0, engine.Opened, "ops#1 news opened")
	r.setPolicy(withOps)
	r.after(time.Minute, "", "")
	r.after(time.Minute, engine.Closed, "ops#2 news resolved")
	r.after(time.Minute, engine.Opened, "slack#1 news opened")
}

func TestAFindingIsAnnouncedAgainWhenItsDestinationIsRemoved(t *testing.T) {
	r := newRouter(t, withOps+"routes: [{to: ops}]")
	r.after(0, engine.Opened, "ops#1 news opened")
	r.setPolicy("")
	r.after(time.Minute, "", "slack#1 news opened")
	r.after(time.Minute, "", "")
}

func TestFlappingSilencesChatsButNotWebhooks(t *testing.T) {
	r := newRouter(t, "destinations: {hook: {webhook_env: URL}}\nroutes: [{to: hook, continue: true}]\nflapping: {changes: 3}")
	r.after(0, engine.Opened, "hook#1 news opened, slack#1 news opened")
	r.after(time.Minute, engine.Closed, "hook#2 news resolved, slack#2 news resolved")
	r.after(time.Minute, engine.Opened, "hook#3 news opened, slack#3 flapping opened")
	r.after(time.Minute, engine.Closed, "hook#4 news resolved")
	r.after(4*time.Minute, "", "")
	r.after(time.Minute, "", "slack#4 settled resolved")
	if len(r.log.Keys) > 0 || !r.log.Due().IsZero() {
		t.Errorf("the log still holds %+v", r.log.Keys)
	}
}

func TestASlowFlapTakesLongerToSettle(t *testing.T) {
	r := newRouter(t, "flapping: {changes: 3}")
	r.after(0, engine.Opened, "slack#1 news opened")
	r.after(10*time.Minute, engine.Closed, "slack#2 news resolved")
	r.after(10*time.Minute, engine.Opened, "slack#3 flapping opened")
	r.after(19*time.Minute, "", "")
	r.after(time.Minute, "", "slack#4 settled opened")
}
