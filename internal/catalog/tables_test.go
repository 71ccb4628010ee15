package catalog

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// oneOrMore matches a cell of such words, and maybe an empty cell too.
func oneOrMore(word string) string { return "(" + word + ")( (" + word + "))*" }
func maybe(cell string) string     { return "(" + cell + ")?" }

func TestEveryRowIsWellFormed(t *testing.T) {
	const (
		field     = `(template\.)?(labels|annotations)`
		path      = `\w+(\.\w+)*`
		assetType = `[a-z0-9.]+/[A-Z]\w+`
		segments  = `(/([\w.]+|\{\w+\}))+`
	)
	for table, columns := range map[string][]string{
		"resources.tsv": {
			maybe(`google_\w+`),
			maybe(oneOrMore(`gcp:\w+/\w+:[A-Z]\w*`)),
			assetType,
			maybe(`//[a-z0-9]+\.googleapis\.com` + segments),
			oneOrMore(field + maybe(`:`+path+`:`+path+`(\|`+path+`)*`)),
			maybe(oneOrMore(`confirmed|slow|churn|duplicate|no-id`)),
		},
		"kubernetes.tsv": {`[a-z0-9.]+`, `[A-Z]\w+`, assetType, `[\w.]+` + maybe(segments) + `/\{name\}`, maybe(oneOrMore(`kubernetes_\w+`)), maybe(`churn`)},
		"traits.tsv": {
			`google_[\w*]+`, `\*|` + field, `\*|additive|authoritative`, maybe(oneOrMore(`only-if-set|misses-lone-empty`)), maybe(oneOrMore(`\S+`)),
		},
		"keys.tsv": {`attribution|client|service`, oneOrMore(`\S+`)},
	} {
		for i, column := range columns {
			form := regexp.MustCompile("^(" + column + ")$")
			for row := range rows(table) {
				if len(row) != len(columns) {
					t.Fatalf("%s: %q has %d cells, want %d", table, row, len(row), len(columns))
				}
				if !form.MatchString(row[i]) {
					t.Errorf("%s: cell %d of %q is not of the form %s", table, i+1, row, column)
				}
			}
		}
	}
}

func TestEveryTypeIsListedOnce(t *testing.T) {
	if got := len(Resources()); got != 226 {
		t.Errorf("the catalog has %d Terraform types, want 226", got)
	}
	for _, r := range Resources() {
		for _, name := range append([]string{r.Terraform}, r.Pulumi...) {
			if found, _ := Type(name); found != r {
				t.Errorf("%s is in two rows", name)
			}
		}
		if len(r.Pulumi) == 0 || r.host == "" {
			t.Errorf("%s lacks a Pulumi token or a name", r.Terraform)
		}
	}
}

// The first row of an asset type decides these for all, so a later row must not say otherwise.
func TestRowsOfOneAssetTypeAgree(t *testing.T) {
	for row := range rows("resources.tsv") {
		asset, _ := Asset(row[2])
		own := &Resource{Asset: &AssetType{}}
		for spec := range strings.FieldsSeq(row[4]) {
			own.addMap(spec, strings.Contains(row[5], "confirmed"), nil)
		}
		for _, m := range own.Asset.Maps {
			agrees := func(a AssetMap) bool {
				return a.Field == m.Field && slices.Equal(a.Paths, m.Paths) && a.Confirmed == m.Confirmed
			}
			if !slices.ContainsFunc(asset.Maps, agrees) {
				t.Errorf("%s has %+v, and its asset type %+v", row[0], m, asset.Maps)
			}
		}
		if asset.Churn != strings.Contains(row[5], "churn") || asset.Duplicate != strings.Contains(row[5], "duplicate") {
			t.Errorf("the flags of %s are not those of its asset type", row[0])
		}
	}
}

func TestEveryTraitAppliesToSomeMap(t *testing.T) {
	for row := range rows("traits.tsv") {
		applies := func(r *Resource) bool {
			return ownership.Pattern(row[0]).Match(r.Terraform) &&
				slices.ContainsFunc(r.Maps, func(m Map) bool { return ownership.Pattern(row[1]).Match(string(m.Field)) })
		}
		if !slices.ContainsFunc(Resources(), applies) {
			t.Errorf("no type %s has a map %s", row[0], row[1])
		}
	}
}
