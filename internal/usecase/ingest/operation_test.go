package ingest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
)

// cluster is a GKE cluster that nothing claims, under a policy that requires a team.
type cluster struct {
	*rig.Rig
	prior string // the asset as the feed last showed it
}

const clusterPath = "projects/shop/zones/z/clusters/main"

func newCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{Rig: rig.New(t)}
	c.ApplyPolicy("require: [{labels: {team: {values: [billing]}}}]")
	c.Pass(time.Hour)
	return c
}

func (c *cluster) delivers(messages ...feed.Message) {
	c.Helper()
	for _, m := range messages {
		c.Must(c.Ingest.Process(c.Context(), m))
	}
}

func (c *cluster) entry(method, operation, caller string) feed.Message {
	return feed.Message{Data: fmt.Appendf(nil, `{"logName": "projects/shop/logs/cloudaudit.googleapis.com%%2Factivity", "timestamp": %q,
		"operation": {%s}, "protoPayload": {%s "serviceName": "container.googleapis.com", "resourceName": %q,
		"methodName": "google.container.v1.ClusterManager.%s"}}`, c.Now().Format(time.RFC3339), operation, caller, clusterPath, method)}
}

// starts returns the first entry of an operation, which is named after its principal.
func (c *cluster) starts(method, principal string) feed.Message {
	return c.entry(method, fmt.Sprintf(`"id": %q, "first": true`, principal),
		fmt.Sprintf(`"authenticationInfo": {"principalEmail": %q}, "requestMetadata": {"callerSuppliedUserAgent": %q},`, principal, rig.Gcloud))
}

// ends returns the last entry, which names nobody.
func (c *cluster) ends(method, principal string) feed.Message {
	return c.entry(method, fmt.Sprintf(`"id": %q, "last": true`, principal), "")
}

// shows returns the feed's message of a new team.
func (c *cluster) shows(team string) feed.Message {
	asset := fmt.Sprintf(`{"name": "//container.googleapis.com/%s", "assetType": "container.googleapis.com/Cluster", "ancestors": ["projects/1"],
		"updateTime": %q, "resource": {"data": {"resourceLabels": {"team": %q}}}}`, clusterPath, c.Now().Format(time.RFC3339), team)
	before := `"priorAssetState": "DOES_NOT_EXIST"`
	if c.prior != "" {
		before = `"priorAssetState": "PRESENT", "priorAsset": ` + c.prior
	}
	c.prior = asset
	return feed.Message{Data: fmt.Appendf(nil, `{"asset": %s, %s}`, asset, before)}
}

// wantActor lets the grace pass, and checks the one finding's actor as "STATUS PRINCIPAL TOOL".
func (c *cluster) wantActor(want string) {
	c.Helper()
	c.Wait(10*time.Minute, time.Minute)
	c.WantFindings("main team open")
	status, err := c.Query.Status(c.Context(), false)
	c.Must(err)
	actor := status.Findings[0].Actor
	if got := strings.TrimSpace(fmt.Sprint(actor.Status, " ", actor.Principal, " ", actor.Tool)); got != want {
		c.Errorf("the actor is %q, want %q", got, want)
	}
}

func TestALongOperationKeepsItsActorInAnyOrder(t *testing.T) {
	// The letters are the start, the change and the end, in order of arrival.
	for _, order := range []string{"sce", "sec", "cse", "ces", "esc", "ecs", "secesc", "sc"} {
		for _, changeAfter := range []time.Duration{6 * time.Minute, 8 * time.Minute} {
			t.Run(fmt.Sprint(order, " ", changeAfter), func(t *testing.T) {
				c := newCluster(t)
				c.delivers(c.shows("billing"))
				c.Pass(time.Hour)
				messages := map[rune]feed.Message{'s': c.starts("SetLabels", "ann")}
				c.Pass(changeAfter)
				messages['c'] = c.shows("data")
				c.Pass(8*time.Minute - changeAfter)
				messages['e'] = c.ends("SetLabels", "ann")
				for _, letter := range order {
					c.delivers(messages[letter])
				}
				c.wantActor("known ann gcloud")
			})
		}
	}
}

func TestAnOperationIsNotBlamedForTheNextChange(t *testing.T) {
	c := newCluster(t)
	c.delivers(c.starts("CreateCluster", "ann"))
	c.Pass(time.Minute)
	c.delivers(c.shows("billing"))
	c.Pass(7 * time.Minute)
	c.delivers(c.ends("CreateCluster", "ann"))
	c.Pass(time.Minute)
	c.delivers(c.starts("SetLabels", "bob"), c.shows("data"), c.ends("SetLabels", "bob"))
	c.wantActor("known bob gcloud")
}

func TestAnOperationThatIsOverIsNotBlamed(t *testing.T) {
	for name, tc := range map[string]struct {
		changeAfter time.Duration
		endIsHeard  bool
	}{"its end is heard of late": {20 * time.Minute, true}, "its end is lost": {2 * time.Hour, false}} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			c.delivers(c.shows("billing"))
			c.Pass(time.Hour)
			c.delivers(c.starts("UpdateCluster", "ann"))
			end := c.ends("UpdateCluster", "ann")
			c.Pass(tc.changeAfter)
			c.delivers(c.shows("data"))
			if tc.endIsHeard {
				c.delivers(end)
			}
			c.wantActor("unknown")
		})
	}
}

func TestAViolationsNoticeNamesTheCreator(t *testing.T) {
	for _, shownAfter := range []time.Duration{time.Second, 8 * time.Minute} {
		t.Run(shownAfter.String(), func(t *testing.T) {
			c := newCluster(t)
			c.delivers(c.starts("CreateCluster", "ann"))
			c.Pass(shownAfter)
			c.delivers(c.shows("data"), c.ends("CreateCluster", "ann"))
			c.wantActor("known ann gcloud")
			c.Topic.Want(engine.Opened)
			if got := c.Topic.Notices[0].Findings[0].Actor.Principal; got != "ann" {
				t.Errorf("the notice names %q", got)
			}
		})
	}
}
