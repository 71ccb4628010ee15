package sentinel_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/gcp/gcptest"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/sentinel"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

const (
	currentType = "networkservices.googleapis.com/AuthzExtension"
	formerType  = "networkservices.googleapis.com/AuthzExtensions"
	retiredType = "blockchainnodeengine.googleapis.com/BlockchainNode"
)

// rewrite changes the stored documents of a kind into what an earlier release would have stored.
func (r *rig) rewrite(kind store.Kind, from, to string) {
	r.Helper()
	docs, err := r.Store.Find(r.Context(), store.Query{Kind: kind, Limit: 100})
	r.must(err)
	found := false
	for _, doc := range docs {
		found = found || bytes.Contains(doc.Body, []byte(from))
		doc.Body = bytes.ReplaceAll(doc.Body, []byte(from), []byte(to))
		r.must(r.Store.Commit(r.Context(), store.Write{Op: store.Set, Doc: doc}))
	}
	if !found {
		r.Fatalf("no document of %s has %s", kind, from)
	}
}

func (r *rig) askForScan(types ...string) {
	r.Helper()
	command := feed.Command{Name: feed.Scan, Scope: project.Scope, AssetTypes: types}
	r.must(r.Process(r.Context(), feed.Message{Data: store.Encode(command)}))
}

func listExtension(server *gcptest.Server) {
	server.Put(gcptest.Asset{
		Name: "//networkservices.googleapis.com/projects/shop/locations/l/authzExtensions/x", Type: currentType, Ancestors: []string{project.Scope},
	})
}

func (r *rig) wantType(resource, want string) {
	r.Helper()
	e, err := r.Explain(r.Context(), resource, sentinel.KeyChoice{})
	if r.must(err); e.AssetType != want {
		r.Errorf("%s is a %s, want %s", resource, e.AssetType, want)
	}
}

func TestAScanMessageMayHaveOldNames(t *testing.T) {
	r, server := withInventory(t)
	listExtension(server)
	r.askForScan(formerType, retiredType)
	r.wantType("x", currentType)
	r.wantRefusals()
}

func TestAStoredScanWithOldNamesListsAgainUnderTheCurrentOnes(t *testing.T) {
	r, server := withInventory(t)
	listExtension(server)
	for _, name := range buckets(6) {
		r.list(server, name, "billing")
	}
	r.askForScan(bucketType, topicType)
	r.rewrite("jobs", topicType, formerType+`","`+retiredType)
	r.wait(10*time.Minute, time.Minute)
	r.wantType("x", currentType)
	r.wantRefusals()
}

func TestAStoredRecordReadsAsItsCurrentTypeAndAnOldMuteMatchesIt(t *testing.T) {
	r := newRig(t)
	r.manage("b0")
	r.edit("b0", "team", "data")
	r.rewrite("records", bucketType, formerType)
	r.wantType("b0", currentType)
	status, err := r.Status(t.Context(), true)
	if r.must(err); status.Findings[0].AssetType != currentType {
		t.Errorf("status has %+v", status.Findings)
	}

	mute := policy.Mute{Match: policy.Matcher{AssetType: ownership.Patterns{formerType}}, Reason: "a move", Until: start.Add(time.Hour)}
	_, err = r.Mute(t.Context(), mute)
	r.must(err)
	r.wait(time.Minute, time.Minute)
	r.wantFindings("b0 team muted")
}

func TestARecordOfARetiredTypeStaysAsItIs(t *testing.T) {
	r, server := withInventory(t)
	r.manage("node")
	r.edit("node", "team", "data")
	r.rewrite("records", bucketType, retiredType)
	r.list(server, "b0", "billing")

	if got := r.scan(retiredType); got.Assets != 0 || server.Listings() != 0 {
		t.Errorf("a scan of only a retired type made %d requests: %+v", server.Listings(), got)
	}
	r.scan(bucketType, retiredType)
	r.policy("strict: true") // judges it again
	r.wantFindings("node team open")
	r.wantType("node", retiredType)
	e, err := r.Estate(t.Context())
	if r.must(err); len(e.Resources) != 2 {
		t.Errorf("the estate has %+v", e.Resources)
	}
}
