package outbox_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func TestANewRequirementIsOneSummaryHoweverManyBreakIt(t *testing.T) {
	testenv.Slow(t)
	r := rig.New(t)
	names := rig.Buckets(10_300) // more than one post holds
	r.Manage(names[:300]...)
	for _, name := range names {
		r.Edit(name, "team", "billing")
	}

	r.ApplyPolicy("require: [{labels: {env: {}}}]")
	r.Wait(20*time.Minute, 5*time.Minute)

	posts := r.Slack.Posts()
	if len(posts) != 1 {
		t.Fatalf("Slack has %d posts, want 1", len(posts))
	}
	for _, want := range []string{"10300 violations on 10300 resources", "By key: env 10300", "By project: 1 10300", "By stack: unclaimed 10000, billing 300", "drift-sentinel fix --key env"} {
		if !strings.Contains(posts[0].All, want) {
			t.Errorf("no %q in:\n%s", want, posts[0].All)
		}
	}
	if got := len(r.Topic.Notices); got != len(names) {
		t.Errorf("the topic has %d notices, want %d", got, len(names))
	}
}

func TestADigestNamesItsStacksAndTheirCommands(t *testing.T) {
	r := rig.New(t)
	names := rig.Buckets(3)
	r.Manage(names...)
	for _, name := range names {
		r.Edit(name, "team", "web")
	}
	r.Wait(time.Minute, time.Minute)

	digest := r.Expect("0s #drift: team", "1m0s #drift: By stack: billing 2")[1].All
	for _, want := range []string{"drift-sentinel status --stack billing --key team", "drift-sentinel fix --stack billing --key team"} {
		if !strings.Contains(digest, want) {
			t.Errorf("no %q in:\n%s", want, digest)
		}
	}
}

func TestAnUnclaimedResourceIsRoutedByItsLiveLabels(t *testing.T) {
	r := rig.New(t)
	r.ApplyPolicy(`
require: [{labels: {env: {}}}]
destinations: {web: {slack_channel: "#web"}}
routes: [{match: {labels: {team: web}}, to: web}]`)
	r.Edit("b0", "team", "web")
	r.Expect("0s #web: env")
}
