package report

import (
	"cmp"
	"net/url"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
)

const (
	minColumns = 14
	maxColumns = 60 // as weeks, a little over the 400 days that history is kept by default
)

// timeline counts the findings that were wrong at any time in each day, or each week.
type timeline struct {
	Unit        string
	Columns     []column
	Peak        int
	First, Last string
}

// column is one day or week. Its lengths are percentages, measured from the bottom left.
type column struct {
	Label, Link              string
	Total, Unresolved        int
	X, Width                 string
	Height, UnresolvedHeight string
}

// span is the first and the last day of a finding. An unresolved one has no last day.
type span struct{ first, last time.Time }

// spans counts findings by their span.
type spans map[span]int

// add takes one interval for each finding: its last, which has no To if it is unresolved.
func (s spans) add(i engine.Interval) {
	s[span{began(i.Finding).UTC().Truncate(day), i.To.UTC().Truncate(day)}]++
}

func timelineOf(findings spans, now time.Time) timeline {
	end := now.UTC().Truncate(day).Add(day)
	var reach time.Duration
	for s := range findings {
		reach = max(reach, end.Sub(s.first))
	}
	t, step := timeline{Unit: "day"}, day
	if reach > maxColumns*day {
		t.Unit, step = "week", 7*day
	}
	n := min(max(int((reach-1)/step)+1, minColumns), maxColumns)
	start := end.Add(-time.Duration(n) * step)
	index := func(at time.Time) int { return min(int(at.Sub(start)/step), n-1) }

	t.Columns = make([]column, n)
	for s, count := range findings {
		to := cmp.Or(s.last, now)
		if to.Before(start) {
			continue
		}
		for i := max(index(s.first), 0); i <= index(to); i++ {
			c := &t.Columns[i]
			c.Total += count
			if s.last.IsZero() {
				c.Unresolved += count
			}
			t.Peak = max(t.Peak, c.Total)
		}
	}

	const layout, gap = "2 Jan 2006", 0.2
	for i := range t.Columns {
		c := &t.Columns[i]
		first := start.Add(time.Duration(i) * step)
		c.Label = first.Format(layout)
		c.Link = chartedLink(url.Values{"from": {first.Format(time.DateOnly)}, "to": {first.Add(step - day).Format(time.DateOnly)}})
		c.X, c.Width = percent((float64(i)+gap/2)/float64(n)), percent((1-gap)/float64(n))
		c.Height, c.UnresolvedHeight = share(c.Total, t.Peak), share(c.Unresolved, t.Peak)
	}
	t.First, t.Last = start.Format(layout), now.UTC().Format(layout)
	return t
}
