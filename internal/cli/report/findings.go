package report

import (
	"io"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

// findingColumns is a contract. People load it by position, so add only at the end.
var findingColumns = csvColumns[query.ShownFinding]{
	{"resource", func(f query.ShownFinding) string { return f.Resource }},
	{"project", func(f query.ShownFinding) string { return f.Project }},
	{"stack", func(f query.ShownFinding) string { return f.Stack }},
	{"address", func(f query.ShownFinding) string { return f.Address }},
	{"field", func(f query.ShownFinding) string { return string(f.Field) }},
	{"key", func(f query.ShownFinding) string { return f.Key }},
	{"kind", func(f query.ShownFinding) string { return string(f.Kind) }},
	{"severity", func(f query.ShownFinding) string { return string(f.Severity) }},
	{"status", func(f query.ShownFinding) string { return string(f.Status) }},
	{"expected", func(f query.ShownFinding) string { return f.Source.Expected.Value.String() }},
	{"actual", func(f query.ShownFinding) string { return f.Source.Actual.Value.String() }},
	{"expected_state", func(f query.ShownFinding) string { return stateOf(f.Source.Expected) }},
	{"actual_state", func(f query.ShownFinding) string { return stateOf(f.Source.Actual) }},
	{"owner", func(f query.ShownFinding) string { return string(f.Owner) }},
	{"since", func(f query.ShownFinding) string { return timestamp(f.Since) }},
	{"actor", func(f query.ShownFinding) string { return principals(f.Source.Actors) }},
	{"next_apply", func(f query.ShownFinding) string { return string(f.NextApply) }},
	{"fix", func(f query.ShownFinding) string { return f.Fix.Best() }},
	{"asset_type", func(f query.ShownFinding) string { return f.AssetType }},
	{"code", ofPlace(engine.CodePlace.String)},
	{"code_url", ofPlace(func(p engine.CodePlace) string { return p.URL })},
}

// ofPlace makes a column that is empty for a finding with no place in the code.
func ofPlace(cell func(engine.CodePlace) string) func(query.ShownFinding) string {
	return func(f query.ShownFinding) string {
		if f.Code == nil {
			return ""
		}
		return cell(*f.Code)
	}
}

// Findings writes a CSV with a header, and a row for each of a store's findings.
func Findings(w io.Writer, findings stream.Each[query.Found]) error {
	return findingColumns.write(w, func(do func(row) error) error {
		return findings(func(f query.Found) error { return do(findingColumns.row(f.Shown())) })
	})
}
