package outbox_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

const routesByStack = `
destinations:
  sandbox: {slack_channel: "#sandbox"}
  prod: {slack_channel: "#prod"}
routes:
  - {match: {stack: a-sandbox}, to: sandbox}
  - {match: {stack: prod}, to: prod}
`

// claim syncs a stack that gives b0 a team.
func claim(r *rig.Rig, stack, team string) {
	r.Helper()
	state := strings.Replace(r.State(rig.Labels{"cost-center": "cc-1", "team": team}, "b0"), `"lineage": "l"`, `"lineage": "`+stack+`"`, 1)
	doc, err := reader.Read(strings.NewReader(state))
	r.Must(err)
	_, err = r.Sync.Sync(r.Context(), stacksync.Request{Stack: stack, Document: doc})
	r.Must(err)
}

func withTwoClaims(t *testing.T, policyText string) *rig.Rig {
	r := rig.New(t, func(o *app.Options) { o.Workers = 1 })
	r.ApplyPolicy(policyText)
	claim(r, "a-sandbox", "billing")
	claim(r, "prod", "billing")
	return r
}

func TestEachClaimingStacksRouteHears(t *testing.T) {
	r := withTwoClaims(t, routesByStack)
	r.Edit("b0", "team", "data")
	r.Expect("0s #prod: prod", "0s #sandbox: a-sandbox")
	r.Topic.Want(engine.Opened)
}

func TestIgnoringOneStackHidesNothingFromAnother(t *testing.T) {
	r := withTwoClaims(t, routesByStack+"rules: [{match: {stack: a-sandbox}, ignore: true}]")
	r.Edit("b0", "team", "data")
	r.Expect("0s #prod: Drift")
	r.WantFindings("b0 team open")
}

func TestMutingOneStackSilencesOnlyItsRoute(t *testing.T) {
	r := withTwoClaims(t, routesByStack)
	_, err := r.Admin.Mute(t.Context(), policy.Mute{Match: policy.Matcher{Stack: label.Patterns{"a-sandbox"}}, Until: r.Now().Add(time.Hour), Reason: "why"})
	r.Must(err)
	r.Edit("b0", "team", "data")
	r.Wait(2*time.Hour, time.Hour)
	r.Expect("0s #prod: Drift", "1h0m0s #sandbox: Drift")
}

func TestAConflictWhoseValuesChangeIsUpdated(t *testing.T) {
	r := withTwoClaims(t, "")
	r.Edit("b0", "team", "billing")
	for _, team := range []string{"data", "web"} {
		claim(r, "prod", team)
		r.Edit("b0", "team", team)
		r.Edit("b0", "team", "billing") // the other stack applies too
	}
	last := r.Topic.Notices[len(r.Topic.Notices)-1]
	if last.Type != engine.Updated || !strings.Contains(string(last.JSON()), `"web"`) {
		t.Errorf("the last notice: %s", last.JSON())
	}
	r.Topic.Notices = nil
	claim(r, "third", "ops")
	r.Edit("b0", "cost-center", "cc-1")
	r.Topic.Want(engine.Updated)
}
