package catalog

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// method is one method of a discovery document.
type method struct {
	HTTPMethod, Path, FlatPath string
	Parameters                 map[string]struct{ Enum []string }
	Response                   schema
}

// methodTree is the part of a discovery document that lists its methods.
type methodTree struct {
	Methods   map[string]method
	Resources map[string]methodTree
}

var pathParameter = regexp.MustCompile(`\{[^}]*\}`)

// getOf returns the GET of a path, or the zero method.
func (t methodTree) getOf(path string) method {
	for _, m := range t.Methods {
		if given := pathParameter.ReplaceAllString(m.FlatPath+" "+m.Path, "*"); m.HTTPMethod == "GET" && slices.Contains(strings.Fields(given), path) {
			return m
		}
	}
	for _, nested := range t.Resources {
		if m := nested.getOf(path); m.HTTPMethod != "" {
			return m
		}
	}
	return method{}
}

func TestReadsAgreeWithGooglesDiscoveryDocuments(t *testing.T) {
	module, types, documents := apiModule(t), map[string]bool{}, map[string]*discovery{}
	for _, r := range Reads() {
		types[r.AssetType] = true
		service, _, _ := strings.Cut(r.Host, ".")
		version := regexp.MustCompile(`v\d+`).FindString(r.prefix)
		pattern := filepath.Join(module, service, version, service+"-api.json")
		if documents[pattern] == nil {
			documents[pattern] = readDiscovery(t, pattern, version)
		}
		d, url := documents[pattern], "https://"+r.Host+"/"+r.prefix+"/"+strings.Join(r.segments, "/")
		get := d.getOf(strings.TrimPrefix(url, d.RootURL+d.ServicePath))
		answer := get.Response.Ref
		if answer == "" {
			t.Errorf("%s: the API has no GET of %s", r.AssetType, url)
		}
		for parameter := range strings.FieldsSeq(strings.ReplaceAll(r.parameters, "&", " ")) {
			if name, value, _ := strings.Cut(parameter, "="); !slices.Contains(get.Parameters[name].Enum, value) {
				t.Errorf("%s: the API does not take %s", r.AssetType, parameter)
			}
		}
		asset, _ := Asset(r.AssetType)
		for i, m := range asset.Maps {
			if len(r.Maps) != len(asset.Maps) || r.Maps[i].Field != m.Field {
				t.Fatalf("%s: the read has %v, and the asset %v", r.AssetType, r.Maps, asset.Maps)
			}
			// The feed's reader keeps only the assets' paths.
			if path := r.Maps[i].Paths[0]; !d.hasMap(answer, path) || !slices.Contains(m.Paths, path) {
				t.Errorf("%s: schema %q or the asset has no map at %s", r.AssetType, answer, path)
			}
		}
		if !strings.HasSuffix(r.Permission, ".get") {
			t.Errorf("%s needs %s, which is no get", r.AssetType, r.Permission)
		}
	}
	if len(types) < 25 {
		t.Errorf("only %d types can be read", len(types))
	}
}

func TestEachReadFitsTheNamesOfItsType(t *testing.T) {
	attribute := func(name string) string {
		if value, ok := map[string]string{"key_ring": "projects/p/locations/l/keyRings/r", "id": ""}[name]; ok {
			return value
		}
		return "x"
	}
	for _, r := range Resources() {
		hasRow := slices.ContainsFunc(Reads(), func(read *Read) bool { return read.AssetType == r.Asset.Name })
		name, _ := r.Name(attribute)
		// A regional secret has a host for each region.
		want := hasRow && r.Terraform != "google_secret_manager_regional_secret"
		if _, got := ReadOf(r.Asset.Name, name); got != want {
			t.Errorf("%s, named %s: readable is %v", r.Terraform, name, got)
		}
	}
}

func TestANameCannotChangeTheRequest(t *testing.T) {
	const secret, cluster = "secretmanager.googleapis.com/Secret", "container.googleapis.com/Cluster"
	for _, tc := range []struct{ assetType, name, want string }{
		{secret, "//elsewhere.invalid/projects/p/secrets/s", "secretmanager.googleapis.com/v1/projects/p/secrets/s?fields=labels%2Cannotations"},
		{secret, "//h/projects/a.b:p/secrets/s:access?x=1#%2F", "secretmanager.googleapis.com/v1/projects/a.b%3Ap/secrets/s%3Aaccess%3Fx=1%23%252F?fields=labels%2Cannotations"},
		{cluster, "//h/projects/p/zones/z/clusters/c", "container.googleapis.com/v1/projects/p/locations/z/clusters/c?fields=resourceLabels"},
		{secret, "//h/projects/p/secrets/s/versions/1", ""},
		{secret, "//h/projects/p/secrets/..", ""},
		{secret, "//h/projects//secrets/s", ""},
		{secret, "//h/projects/p/topics/s", ""},
		{secret, "", ""},
	} {
		got := ""
		if request, ok := ReadOf(tc.assetType, tc.name); ok {
			got = request.Host + request.Target
		}
		if got != tc.want {
			t.Errorf("%s is read at %q, want %q", tc.name, got, tc.want)
		}
	}
}
