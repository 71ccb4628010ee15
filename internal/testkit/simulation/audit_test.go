package simulation

import (
	"fmt"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

// auditKind is how many audit entries reach the sentinel.
type auditKind int

const (
	noEntries auditKind = iota
	allEntries
	someEntries
)

const (
	providerAgent = "Terraform/1.15.5 (+https://www.terraform.io) Terraform-Plugin-SDK/2.37.0 terraform-provider-google/7.33.0,gzip(gfe)"
	gcloudAgent   = "google-cloud-sdk gcloud/540.0.0 command/gcloud.pubsub.topics.update,gzip(gfe)"
	consoleAgent  = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36,gzip(gfe)"
	// callTime is how long before its change a call is dated. Two changes are at least twice that far apart.
	callTime = time.Millisecond / 2
)

// call is one successful write to the cloud.
type call struct {
	// run is nil for a change by hand.
	run *run
	// logged means that its entry is sent, and heard is when that was acknowledged.
	logged bool
	heard  time.Time
}

func (c *call) byHand() bool { return c.run == nil }

// audit sends the entry for a change that is about to be made.
func (w *world) audit(r *resource, after labels, by *run) *call {
	c := &call{run: by, heard: never}
	c.logged = w.entries == allEntries || w.entries == someEntries && !w.chance(4)
	if !c.logged {
		return c
	}
	method := "UpdateTopic"
	switch {
	case after == nil:
		method = "DeleteTopic"
	case r.cloud == nil:
		method = "CreateTopic"
	}
	principal, agent := "terraform@demo.iam.gserviceaccount.com", providerAgent
	if c.byHand() {
		principal, agent = "on-call@example.com", pick(w, gcloudAgent, consoleAgent)
	}
	metadata := fmt.Sprintf(`{"callerSuppliedUserAgent": %q}`, agent)
	if w.agentless && by != w.runs[0] {
		metadata = "{}"
	}
	entry := fmt.Appendf(nil, `{"logName": "projects/demo/logs/cloudaudit.googleapis.com%%2Factivity", "timestamp": %q, "protoPayload":
		{"serviceName": "pubsub.googleapis.com", "methodName": "google.pubsub.v1.Publisher.%s", "resourceName": "projects/demo/topics/%s",
		"authenticationInfo": {"principalEmail": %q}, "requestMetadata": %s}}`,
		w.now.Add(-callTime).Format(time.RFC3339Nano), method, r.name, principal, metadata)
	name := fmt.Sprintf("%s of %s at %s by %s", method, r.name, w.now.Format(time.TimeOnly), principal)
	w.publish(name, feed.Message{Data: entry}, func() { c.heard = w.now })
	return c
}
