package catalog

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Read says how to get one type's maps from its own API.
type Read struct {
	AssetType, Host, Permission string
	// Maps has paths in the API's answer.
	Maps []AssetMap
	// Hidden matches the keys that the API cannot show.
	Hidden label.Patterns

	prefix     string
	segments   []string
	parameters string
}

// Reads returns every row, in order of type.
var Reads = sync.OnceValue(func() (all []*Read) {
	for row := range rows("reads.tsv") {
		r := &Read{AssetType: row[0], segments: strings.Split(row[2], "/"), Permission: row[4], Hidden: patterns(row[5]), parameters: row[6]}
		r.Host, r.prefix, _ = strings.Cut(row[1], "/")
		for spec := range strings.FieldsSeq(row[3]) {
			field, path, _ := strings.Cut(spec, ":")
			r.Maps = append(r.Maps, AssetMap{Field: label.Field(field), Paths: []string{cmp.Or(path, field)}})
		}
		all = append(all, r)
	}
	return all
})

// Request is the GET of one resource.
type Request struct {
	*Read
	// Target is the escaped path, and a query that asks for the maps alone.
	Target string
}

// ReadOf returns the request for an asset, if its type and the form of its name have a row.
func ReadOf(assetType, name string) (_ Request, ok bool) {
	for _, r := range Reads() {
		if r.AssetType != assetType {
			continue
		}
		if path, ok := r.path(name); ok {
			return Request{r, "/" + r.prefix + "/" + path + "?" + r.query()}, true
		}
	}
	return Request{}, false
}

func (r *Read) path(name string) (_ string, ok bool) {
	segments := strings.Split(strings.TrimPrefix(name, "//"), "/")[1:]
	if len(segments) != len(r.segments) {
		return "", false
	}
	for i, want := range r.segments {
		switch given := segments[i]; {
		case want == "*" && strings.Trim(given, ".") != "":
			// After a colon, an API would read the name of another method.
			segments[i] = strings.ReplaceAll(url.PathEscape(given), ":", "%3A")
		case want == given, want == "locations" && slices.Contains([]string{"zones", "regions"}, given):
			segments[i] = want
		default:
			return "", false
		}
	}
	return strings.Join(segments, "/"), true
}

func (r *Read) query() string {
	var fields []string
	for _, m := range r.Maps {
		fields = append(fields, strings.ReplaceAll(m.Paths[0], ".", "/"))
	}
	query := url.Values{"fields": {strings.Join(fields, ",")}}.Encode()
	if r.parameters != "" {
		query += "&" + r.parameters
	}
	return query
}

// ReadPermissions returns, in order, the permissions that all the reads need.
func ReadPermissions() (permissions []string) {
	for _, r := range Reads() {
		permissions = append(permissions, r.Permission)
	}
	slices.Sort(permissions)
	return slices.Compact(permissions)
}

// ReadAPIs returns, in order, the APIs that the reads ask.
func ReadAPIs() (hosts []string) {
	for _, r := range Reads() {
		hosts = append(hosts, r.Host)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
