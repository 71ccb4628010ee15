package catalog

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// discovery is the part of a Google API's discovery document that describes its resources.
type discovery struct {
	Schemas              map[string]*schema
	RootURL, ServicePath string
	methodTree
}

type schema struct {
	Ref                         string `json:"$ref"`
	Properties                  map[string]*schema
	Items, AdditionalProperties *schema
}

// hasMap reports whether a dotted path leads from the named schema to a map.
func (d *discovery) hasMap(name, path string) bool {
	s := d.Schemas[name]
	for step := range strings.SplitSeq(strings.ReplaceAll(path, "[]", ".[]"), ".") {
		switch {
		case s == nil:
			return false
		case step == "[]":
			s = s.Items
		default:
			s = s.Properties[step]
		}
		if s != nil && s.Ref != "" {
			s = d.Schemas[s.Ref]
		}
	}
	return s != nil && s.AdditionalProperties != nil
}

func apiModule(t *testing.T) (dir string) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

func TestSchemasAgreeWithGooglesDiscoveryDocuments(t *testing.T) {
	module := apiModule(t)
	documents := map[string]*discovery{}
	for row := range rows("schemas.tsv") {
		asset, _ := Asset(row[0])
		service, _, _ := strings.Cut(asset.Name, ".")
		for entry := range strings.FieldsSeq(row[1]) {
			version, name, _ := strings.Cut(entry, ":")
			// The module keeps a version such as "beta" in the folder "v0.beta".
			pattern := filepath.Join(module, service, "*"+version, service+"-api.json")
			if documents[pattern] == nil {
				documents[pattern] = readDiscovery(t, pattern, version)
			}
			for _, m := range asset.Maps {
				if !slices.ContainsFunc(m.Paths, func(path string) bool { return documents[pattern].hasMap(name, path) }) {
					t.Errorf("%s: schema %s has no map at %q", asset.Name, entry, m.Paths)
				}
			}
		}
	}
}

func readDiscovery(t *testing.T, pattern, version string) *discovery {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var document struct {
			discovery
			Version string
		}
		if err := json.Unmarshal(text, &document); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if document.Version == version {
			return &document.discovery
		}
	}
	t.Fatalf("no discovery document of version %s matches %s", version, pattern)
	return nil
}
