package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
)

// table is a Markdown table, whose first row is its head.
type table [][]string

func (t table) print(w io.Writer) {
	for i, row := range t {
		fmt.Fprintf(w, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(w, "|%s\n", strings.Repeat("---|", len(row)))
		}
	}
	fmt.Fprintln(w)
}

// report is what a run has found.
type report struct {
	rows   table
	tables []table
	missed []string
}

// print writes the tables as the performance page has them.
func (r *report) print(w io.Writer) {
	if len(r.rows) > 0 {
		append(table{{"Work", "Measured", "Baseline", "Its measure", "Ratio"}}, r.rows...).print(w)
	}
	for _, t := range r.tables {
		t.print(w)
	}
}

// compare adds a row whose target bounds the ratio of the product to its baseline.
func (r *report) compare(work, baseline string, c comparison, show unit, t target) {
	r.rows = append(r.rows, []string{work, show(c.product), baseline, show(c.baseline), ratio(c.ratio)})
	if t.missedBy(c.ratio) {
		r.missed = append(r.missed, fmt.Sprintf("%s: the ratio is %s, and should be %s", work, ratio(c.ratio), t.text))
	}
}

// limit adds a row whose target bounds the measure itself.
func (r *report) limit(work string, measured float64, show unit, t target) {
	r.rows = append(r.rows, []string{work, show(measured), "", "", ""})
	if t.missedBy(measured) {
		r.missed = append(r.missed, fmt.Sprintf("%s: it is %s, and should be %s", work, show(measured), t.text))
	}
}

// target is what a figure should be. The zero target is for a row that only informs.
type target struct {
	text  string
	holds func(float64) bool
}

func (t target) missedBy(figure float64) bool { return t.holds != nil && !t.holds(figure) }

func atLeast(bound float64) target {
	return target{fmt.Sprint("at least ", bound), func(v float64) bool { return v >= bound }}
}

func atMost(bound float64) target {
	return target{fmt.Sprint("at most ", bound), func(v float64) bool { return v <= bound }}
}

func exactly(want float64) target {
	return target{fmt.Sprint("exactly ", want), func(v float64) bool { return v == want }}
}

func underMiB(bound float64) target {
	return target{"under " + mebibytes(bound), func(v float64) bool { return v < bound }}
}

// unit writes a measure.
type unit func(float64) string

func seconds(s float64) string {
	if s < 1 {
		return fmt.Sprintf("%.3g ms", s*1000)
	}
	return fmt.Sprintf("%.3g s", s)
}

func mebibytes(m float64) string { return fmt.Sprintf("%.0f MiB", m) }
func perSecond(n float64) string { return count(n) + "/s" }
func ratio(r float64) string     { return strconv.FormatFloat(r, 'g', 3, 64) }

// count rounds a number and groups its thousands.
func count(n float64) string {
	text := strconv.FormatFloat(n, 'f', 0, 64)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
