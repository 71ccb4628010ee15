package apply

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// runReport is the file in which Terragrunt says how each unit's run has ended.
type runReport struct {
	path, format string
	// temporary means that the user has asked for none.
	temporary bool
	// before is when the file was last written before the run, if it was there.
	before time.Time
}

type reportRow struct{ Name, Result string }

type unitResult struct {
	path      string
	succeeded bool
}

func newRunReport(t *terragrunt) (runReport, error) {
	if path := t.flag("report-file"); path != "" {
		r := runReport{path: t.path(path), format: cmp.Or(t.flag("report-format"), strings.TrimPrefix(filepath.Ext(path), "."))}
		r.before = r.written()
		return r, nil
	}
	format := cmp.Or(t.flag("report-format"), "json")
	file, err := os.CreateTemp("", "terragrunt-*."+format)
	if err != nil {
		return runReport{}, err
	}
	return runReport{path: file.Name(), format: format, temporary: true}, file.Close()
}

// written is zero if there is no file.
func (r runReport) written() time.Time {
	if info, err := os.Stat(r.path); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// env asks Terragrunt for the report.
func (r runReport) env() []string { return []string{"TG_REPORT_FILE=" + r.path} }

// take returns the units that have run, and removes a temporary report.
func (r runReport) take() (results []unitResult, _ error) {
	if r.temporary {
		defer os.Remove(r.path)
	}
	rows, err := r.rows()
	if err != nil {
		return nil, fmt.Errorf("reading Terragrunt's report of its units: %w", err)
	}
	for _, row := range rows {
		if row.Result == "succeeded" || row.Result == "failed" {
			results = append(results, unitResult{row.Name, row.Result == "succeeded"})
		}
	}
	return results, nil
}

func (r runReport) rows() (rows []reportRow, _ error) {
	if r.written().Equal(r.before) {
		return nil, errors.New("this run wrote none")
	}
	file, err := os.Open(r.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if r.format == "json" {
		err := json.UnmarshalRead(file, &rows)
		return rows, err
	}
	return csvRows(file)
}

func csvRows(file io.Reader) (rows []reportRow, _ error) {
	lines, err := csv.NewReader(file).ReadAll()
	if err != nil || len(lines) == 0 {
		return nil, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	name, result := slices.Index(lines[0], "Name"), slices.Index(lines[0], "Result")
	if name < 0 || result < 0 {
		return nil, errors.New("it has no Name or no Result column")
	}
	for _, line := range lines[1:] {
		rows = append(rows, reportRow{line[name], line[result]})
	}
	return rows, nil
}
