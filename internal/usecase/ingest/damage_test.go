package ingest_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/health"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
)

// Each document of a store that has everything is damaged in turn.
func TestOneDamagedDocumentStopsNothingElse(t *testing.T) {
	const path = "testdata/format-2.jsonl"
	perKind := map[store.Kind]int{}
	for _, doc := range readSample(t, path) {
		// Nothing can be judged without the policy. Of the other documents, a few of each kind will do.
		perKind[doc.Kind]++
		if doc.Ref == settings.Ref || perKind[doc.Kind] > 8 {
			continue
		}
		t.Run(string(doc.Kind)+" "+doc.ID, func(t *testing.T) {
			r := openSample(t, path, sampleTime)
			doc.Body = []byte(`{"cut`)
			r.Must(r.Meter.Commit(t.Context(), store.Write{Op: store.Set, Doc: doc}))

			r.Wait(20*time.Minute, 10*time.Minute)
			r.Estate()
			_, err := r.Query.HealthReport(t.Context())
			r.Must(err)
			status, err := r.Query.Status(t.Context(), true)
			r.Must(err)
			if len(status.Findings) < 30 {
				t.Errorf("only %d findings are left", len(status.Findings))
			}
			_, err = r.Query.Explain(t.Context(), status.Findings[0].Resource, records.KeyChoice{})
			r.Must(err)
		})
	}
}

func TestADamagedRecordIsNamedUntilItIsRemoved(t *testing.T) {
	r := rig.New(t)
	r.Manage("b0", "b1")
	r.Edit("b0", "team", "data")
	r.Edit("b1", "team", "data")
	record, err := r.Ingest.Records.FindByName(t.Context(), "b0")
	r.Must(err)
	found, err := r.Meter.Get(t.Context(), record.Ref())
	r.Must(err)
	found[0].Body = []byte("[]")
	r.Must(r.Meter.Commit(t.Context(), store.Write{Op: store.Set, Doc: found[0]}))
	isNamed := func() bool {
		report, err := r.Query.HealthReport(t.Context())
		r.Must(err)
		return slices.ContainsFunc(report.Skips, func(s health.Skip) bool { return s.ID == record.Ref().ID })
	}

	r.WantFindings("b1 team open")
	if !isNamed() {
		t.Error("the health report does not name it")
	}
	r.Must(r.Meter.Commit(t.Context(), docs.Remove(record.Ref())))
	if isNamed() {
		t.Error("the health report still names it")
	}
}

func TestADamagedNodePoolDoesNotRejectItsClustersEvent(t *testing.T) {
	const cluster = "//container.googleapis.com/projects/demo/locations/europe-west1/clusters/main"
	r := rig.New(t)
	damaged := store.Doc{Ref: records.Ref(catalog.Identity(cluster+"/nodePools/a", "")), Format: docs.Format, Body: []byte("[]")}
	r.Must(r.Meter.Commit(t.Context(), store.Write{Op: store.Set, Doc: damaged}))
	r.Must(r.Ingest.Process(t.Context(), feed.Message{Data: fmt.Appendf(nil, `{"asset": {"name": %q, "assetType": "container.googleapis.com/Cluster",
		"updateTime": %q, "resource": {"data": {"resourceLabels": {"team": "web"}, "nodePools": [
			{"name": "a", "config": {"resourceLabels": {"team": "web"}}}, {"name": "b", "config": {"resourceLabels": {"team": "web"}}}]}}}}`,
		cluster, r.Now().Format(time.RFC3339))}))
	resources, _ := r.Estate()
	if len(resources) != 2 || resources[0].Name != cluster || resources[1].Name != cluster+"/nodePools/b" {
		t.Errorf("the resources: %+v", resources)
	}
}
