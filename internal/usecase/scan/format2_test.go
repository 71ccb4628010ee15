package scan_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
)

const (
	currentType = "networkservices.googleapis.com/AuthzExtension"
	formerType  = "networkservices.googleapis.com/AuthzExtensions"
	retiredType = "blockchainnodeengine.googleapis.com/BlockchainNode"
)

// rewrite changes the stored documents of a kind into what format 2 would have stored.
func rewrite(r *rig.Rig, kind store.Kind, from, to string) {
	r.Helper()
	stored, err := r.Meter.Find(r.Context(), store.Query{Kind: kind, Limit: 100})
	r.Must(err)
	found := false
	for _, doc := range stored {
		found = found || bytes.Contains(doc.Body, []byte(from))
		doc.Format = 2
		doc.Body = bytes.ReplaceAll(doc.Body, []byte(from), []byte(to))
		r.Must(r.Meter.Commit(r.Context(), store.Write{Op: store.Set, Doc: doc}))
	}
	if !found {
		r.Fatalf("no document of %s has %s", kind, from)
	}
}

func askForScan(r *rig.Rig, types ...string) {
	r.Helper()
	command := feed.Command{Name: feed.Scan, Scope: project.Scope, AssetTypes: types}
	r.Must(r.Ingest.Process(r.Context(), feed.Message{Data: docs.Encode(command)}))
}

func listExtension(server *gcptest.Server) {
	server.Put(gcptest.Asset{
		Name: "//networkservices.googleapis.com/projects/shop/locations/l/authzExtensions/x", Type: currentType, Ancestors: []string{project.Scope},
	})
}

func wantType(r *rig.Rig, resource, want string) {
	r.Helper()
	e, err := r.Query.Explain(r.Context(), resource, records.KeyChoice{})
	r.Must(err)
	if e.AssetType != want {
		r.Errorf("%s is a %s, want %s", resource, e.AssetType, want)
	}
}

func TestAnOldNameIsRefusedWithTheCurrentOne(t *testing.T) {
	r, _ := rig.WithInventory(t)
	scanErr := r.Ingest.Process(t.Context(), feed.Message{Data: docs.Encode(feed.Command{Name: feed.Scan, Scope: project.Scope, AssetTypes: []string{formerType}})})
	_, policyErr := r.Admin.SetPolicy(t.Context(), "rules: [{ignore: true, match: {asset_type: "+formerType+"}}]")
	for _, err := range []error{scanErr, policyErr} {
		if err == nil || !strings.Contains(err.Error(), `did you mean "`+currentType+`"?`) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAStoredPolicyWithOldNamesStillHolds(t *testing.T) {
	for written, want := range map[string]string{
		formerType: "", `"*/AuthzExtensions"`: "", "&types [" + retiredType + ", " + formerType + "]": "", retiredType: "b0 team open",
	} {
		t.Run(written, func(t *testing.T) {
			r := rig.New(t)
			r.Manage("b0")
			r.Edit("b0", "team", "data")
			_, err := r.Admin.SetPolicy(t.Context(), "rules: [{ignore: true, match: {asset_type: "+topicType+"}}]")
			r.Must(err)
			rewrite(r, "records", bucketType, formerType)
			rewrite(r, "settings", topicType, strings.ReplaceAll(written, `"`, `\"`))
			r.Wait(time.Minute, time.Minute)
			r.WantFindings(want)
		})
	}
}

func TestAStoredScanWithOldNamesListsAgainUnderTheCurrentOnes(t *testing.T) {
	r, server := rig.WithInventory(t)
	listExtension(server)
	for _, name := range rig.Buckets(6) {
		r.List(server, name, "billing")
	}
	askForScan(r, bucketType, topicType)
	rewrite(r, "jobs", topicType, formerType+`","`+retiredType)
	r.Wait(10*time.Minute, time.Minute)
	wantType(r, "x", currentType)
	wantRefusals(r)
}

func TestAStoredRecordReadsAsItsCurrentTypeAndAnOldMuteMatchesIt(t *testing.T) {
	r := rig.New(t)
	r.Manage("b0")
	r.Edit("b0", "team", "data")
	rewrite(r, "records", bucketType, formerType)
	wantType(r, "b0", currentType)
	status, err := r.Query.Status(t.Context(), true)
	r.Must(err)
	if status.Findings[0].AssetType != currentType {
		t.Errorf("status has %+v", status.Findings)
	}

	mute := policy.Mute{Match: policy.Matcher{AssetType: label.Patterns{topicType}}, Reason: "a move", Until: rig.Start.Add(time.Hour)}
	_, err = r.Admin.Mute(t.Context(), mute)
	r.Must(err)
	rewrite(r, "settings", topicType, formerType)
	r.Wait(time.Minute, time.Minute)
	r.WantFindings("b0 team muted")
}

func TestARecordOfARetiredTypeStaysAsItIs(t *testing.T) {
	r, server := rig.WithInventory(t)
	r.Manage("node")
	r.Edit("node", "team", "data")
	rewrite(r, "records", bucketType, retiredType)
	r.List(server, "b0", "billing")

	scanTypes(r, bucketType)
	r.ApplyPolicy("strict: true") // judges it again
	r.WantFindings("node team open")
	wantType(r, "node", retiredType)
	if resources, _ := r.Estate(); len(resources) != 2 {
		t.Errorf("the estate has %+v", resources)
	}
}
