package report

import (
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

// inventoryColumns is a contract. People load it by position, so add only at the end.
var inventoryColumns = csvColumns[estate.Resource]{
	{"resource", func(r estate.Resource) string { return r.Name }},
	{"project", func(r estate.Resource) string { return r.Project }},
	{"stack", func(r estate.Resource) string { return strings.Join(r.Stacks, " ") }},
	{"coverage", coverageOf},
	{"labels", liveLabels},
	{"breaches", breaches},
	{"asset_type", func(r estate.Resource) string { return r.AssetType }},
	{"address", func(r estate.Resource) string { return strings.Join(r.Addresses, " ") }},
}

// Inventory writes a CSV with a header, and a row for each resource, in order of name.
func Inventory(w io.Writer, e *estate.Estate) error {
	return inventoryColumns.writeSorted(w, e.Resources, func(r estate.Resource) string { return r.Name })
}

func coverageOf(r estate.Resource) string {
	if r.Deleted {
		return "deleted"
	}
	return string(r.Coverage)
}

// liveLabels returns a JSON object, or "" if the labels are not known.
func liveLabels(r estate.Resource) string {
	if r.Labels == nil {
		return ""
	}
	labels := make(map[string]string, len(r.Labels))
	for key, value := range r.Labels {
		labels[key] = value.String()
	}
	text, _ := json.Marshal(labels, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // strings cannot fail
	return string(text)
}

// breaches lists each as KEY:KIND, or FIELD.KEY:KIND in a nested map, whatever has become of its finding.
func breaches(r estate.Resource) string {
	var all []string
	for _, v := range r.Keys {
		key := v.Key
		if v.Field != label.FieldLabels {
			key = string(v.Field) + "." + key
		}
		switch {
		case v.Compliance != engine.Breached:
		case v.Actual.Present:
			all = append(all, key+":"+string(engine.InvalidLabel))
		default:
			all = append(all, key+":"+string(engine.MissingLabel))
		}
	}
	return strings.Join(all, " ")
}
