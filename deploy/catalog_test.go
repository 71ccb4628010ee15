package deploy

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
)

var update = flag.Bool("update", false, "rewrite terraform/catalog.json from internal/catalog")

// catalogFile is what the module knows of internal/catalog.
type catalogFile struct {
	AssetTypes      []string `json:"asset_types"`
	HighChurn       []string `json:"high_churn_asset_types"`
	AuditFilter     string   `json:"audit_filter"`
	ReadPermissions []string `json:"read_permissions"`
	ReadAPIs        []string `json:"read_apis"`
}

func TestCatalogIsCurrent(t *testing.T) {
	const path = "terraform/catalog.json"
	facts := catalogFile{
		AssetTypes: catalog.DefaultAssetTypes(), AuditFilter: auditFilter(), ReadPermissions: catalog.ReadPermissions(),
		ReadAPIs: catalog.ReadAPIs(),
	}
	for _, a := range catalog.AssetTypes() {
		if a.Churn && !a.Duplicate {
			facts.HighChurn = append(facts.HighChurn, a.Name)
		}
	}

	var want bytes.Buffer
	encoder := json.NewEncoder(&want)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	must(t, encoder.Encode(facts))
	if *update {
		must(t, os.WriteFile(path, want.Bytes(), 0o644))
	}
	got, err := os.ReadFile(path)
	must(t, err)
	if diff := cmp.Diff(want.String(), string(got)); diff != "" {
		t.Errorf("%s is stale; run \"go test ./deploy -run Catalog -update\" (-want +got):\n%s", path, diff)
	}
}

// Cloud Asset refuses a whole feed or scan over one type that it does not list.
func TestModuleAcceptsOnlyListedTypes(t *testing.T) {
	var file catalogFile
	must(t, json.Unmarshal([]byte(read(t, "terraform/catalog.json")), &file))
	offered := slices.Concat(file.AssetTypes, file.HighChurn)
	if len(offered) == 0 {
		t.Fatal("terraform/catalog.json has no types")
	}
	for _, name := range offered {
		if !catalog.IsListed(name) {
			t.Errorf("the module can ask for %s, which Cloud Asset does not list", name)
		}
	}
}

func TestDefaultFeedsAskForListedTypes(t *testing.T) {
	eachExample(t, func(t *testing.T, d *deployment) {
		for _, feed := range d.all(t, "_feed") {
			for _, name := range feed.value("asset_types").([]any) {
				if !catalog.IsListed(name.(string)) {
					t.Errorf("%s asks for %q, which Cloud Asset does not list", feed.Address, name)
				}
			}
		}
	})
}
