package catalog

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write docs/reference/catalog.md from the tables")

func TestTheDocsListTheTables(t *testing.T) {
	const path = "../../docs/reference/catalog.md"
	want := renderPage(t)
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("the page is stale; run go test ./internal/catalog -update (-tables +page):\n%s", diff)
	}
}

func renderPage(t *testing.T) string {
	t.Helper()
	var assetsOnly []string
	for row := range rows("resources.tsv") {
		if row[0] == "" {
			assetsOnly = append(assetsOnly, row[2])
		}
	}
	confirmedRows := 0
	for _, r := range Resources() {
		if confirmed(r.Asset) {
			confirmedRows++
		}
	}
	page, err := template.New("catalog.md.tmpl").
		Funcs(template.FuncMap{"code": code, "fields": fields, "assetFields": assetFields, "notes": notes, "words": strings.Fields}).
		ParseFiles("testdata/catalog.md.tmpl")
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	err = page.Execute(&text, map[string]any{
		"Resources": Resources(), "Confirmed": confirmedRows, "AssetsOnly": assetsOnly, "Kinds": Kinds(), "Reads": slices.Collect(rows("reads.tsv")),
		"Deployers": slices.Collect(rows("deployers.tsv")), "Keys": slices.Collect(rows("keys.tsv")), "Opaque": slices.Collect(rows("opaque.tsv")), "Makers": slices.Collect(rows("service-made.tsv")),
	})
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func confirmed(t *AssetType) bool { return t.Sampled || len(t.Versions) > 0 }

func code(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

func fields(maps []Map) string {
	var names []string
	for _, m := range maps {
		name := string(m.Field)
		if m.Authoritative(func(string) bool { return true }).Replaces {
			name += " (replaces)"
		} else if m.Authoritative(func(string) bool { return false }).MayReplace {
			name += " (older providers replace)"
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

func assetFields(t *AssetType) string {
	var names []string
	for _, m := range t.Maps {
		names = append(names, string(m.Field))
	}
	return strings.Join(names, ", ")
}

func notes(t *AssetType) string {
	var words []string
	if !confirmed(t) && !t.Kubernetes {
		words = append(words, "unconfirmed")
	}
	if t.SyncDelay > 0 {
		words = append(words, "slow")
	}
	if !slices.Contains(DefaultAssetTypes(), t.Name) {
		words = append(words, "off")
	}
	return strings.Join(words, ", ")
}
