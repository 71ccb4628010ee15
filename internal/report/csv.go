package report

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/estate"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// columns is the CSV's contract. People load it by position, so add only at the end.
var columns = []struct {
	name string
	of   func(engine.Interval) string
}{
	{"resource", func(i engine.Interval) string { return i.Resource }},
	{"project", func(i engine.Interval) string { return i.Project }},
	{"key", func(i engine.Interval) string { return i.Finding.Key }},
	{"expected", func(i engine.Interval) string { return i.Finding.Expected.Value.String() }},
	{"actual", func(i engine.Interval) string { return i.Finding.Actual.Value.String() }},
	{"from", func(i engine.Interval) string { return timestamp(i.Finding.From) }},
	{"to", func(i engine.Interval) string { return timestamp(i.To) }},
	{"actor", func(i engine.Interval) string { return principals(i.Finding.Actors) }},
	{"field", func(i engine.Interval) string { return string(i.Finding.Field) }},
	{"kind", func(i engine.Interval) string { return string(i.Finding.Kind) }},
	{"expected_state", func(i engine.Interval) string { return stateOf(i.Finding.Expected) }},
	{"actual_state", func(i engine.Interval) string { return stateOf(i.Finding.Actual) }},
	{"status", statusOf},
	{"owner", func(i engine.Interval) string { return string(i.Finding.Owner) }},
	{"stack", func(i engine.Interval) string { return i.Finding.Stack }},
	{"address", func(i engine.Interval) string { return i.Finding.Address }},
	{"asset_type", func(i engine.Interval) string { return i.AssetType }},
}

// CSV writes a header, and a row for each interval in which a key had one wrong value, whether that
// has ended or not. Rows are in order of resource, field, key and time.
func CSV(w io.Writer, e *estate.Estate) error {
	err := sorted(
		func(s *sorter[row]) error { return addRows(s, e) },
		func(rows estate.Each[row]) error { return writeRows(w, rows) },
	)
	if err != nil {
		return fmt.Errorf("writing the CSV report: %w", err)
	}
	return nil
}

// row has a cell for each column.
type row = []string

func addRows(s *sorter[row], e *estate.Estate) error {
	add := func(i engine.Interval) error {
		cells := make(row, len(columns))
		for j, c := range columns {
			cells[j] = escapeFormula(c.of(i))
		}
		f := i.Finding
		return s.add(strings.Join([]string{i.Resource, string(f.Field), f.Key, sortable(f.From)}, "\x00"), cells)
	}
	if err := e.History(add); err != nil {
		return err
	}
	return e.Resources(func(r estate.Resource) error { return estate.EachOf(ongoing(r)...)(add) })
}

func writeRows(w io.Writer, rows estate.Each[row]) error {
	header := make(row, len(columns))
	for i, c := range columns {
		header[i] = c.name
	}
	out := csv.NewWriter(w)
	_ = out.Write(header) // errors stick until Error
	err := rows(out.Write)
	out.Flush()
	return cmp.Or(err, out.Error())
}

// ongoing returns a resource's drift that has not ended, as intervals with no To. Muted drift is still wrong.
func ongoing(r estate.Resource) (intervals []engine.Interval) {
	for _, f := range r.Findings {
		if unresolved := f.Status == engine.Open || f.Status == engine.Muted; unresolved && f.Severity == engine.Drift {
			intervals = append(intervals, engine.Interval{Resource: r.Name, AssetType: r.AssetType, Project: r.Project, Finding: f})
		}
	}
	return intervals
}

func statusOf(i engine.Interval) string {
	switch {
	case i.To.IsZero():
		return string(i.Finding.Status)
	case i.Resolved:
		return string(engine.Resolved)
	}
	return "superseded"
}

// stateOf says what a cell's text cannot: CSV has no null, and any text could be a value.
func stateOf(s ownership.Slot) string {
	switch {
	case !s.Present:
		return "absent"
	case s.Value.IsRedacted():
		return "sensitive"
	case !s.Value.Whole():
		return "shortened"
	}
	return "present"
}

// escapeFormula puts an apostrophe before text that a spreadsheet might run as a formula. Text that starts
// with an apostrophe gets one too, so that taking one off always gives the original.
func escapeFormula(cell string) string {
	first, _ := utf8.DecodeRuneInString(cell)
	invisible := unicode.IsSpace(first) || !unicode.IsPrint(first)
	if invisible || strings.ContainsRune("=+-@＝＋－＠'", first) {
		return "'" + cell
	}
	return cell
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
