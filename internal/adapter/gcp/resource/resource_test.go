package resource_test

import (
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/resource"
	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
)

func TestBigQueryIsReadWithGetPermissionsAlone(t *testing.T) {
	api := gcptest.StartResources(func(string) string { return `{"labels": {"team": "data"}}` })
	defer api.Close()
	for kind, name := range map[string]string{"Dataset": "datasets/d", "Table": "datasets/d/tables/t"} {
		request, _ := catalog.ReadOf("bigquery.googleapis.com/"+kind, "//bigquery.googleapis.com/projects/p/"+name)
		got, err := resource.StandIn(api.URL).Read(t.Context(), request)
		if err != nil || got[label.FieldLabels]["team"] != "data" {
			t.Errorf("%s: %v, %v", kind, got, err)
		}
	}
}
