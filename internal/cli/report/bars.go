package report

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
)

const maxBars = 5

// chart is a titled list of bars.
type chart struct {
	Title string
	Bars  []bar
}

// bar is one count. Its Width is a percentage of the longest bar's.
type bar struct {
	Label, Link, Width string
	Count              int
}

// facet is a way to group findings. The script filters the list by the same names and values.
type facet struct {
	name string
	of   func(engine.Finding) []string
}

var (
	byStack = facet{"stack", func(f engine.Finding) []string { return orUnclaimed(f.Stacks()) }}
	byKey   = facet{"key", func(f engine.Finding) []string { return []string{keyName(f.Ref)} }}
	byActor = facet{"actor", func(f engine.Finding) []string { return []string{actorOf(f)} }}
	facets  = []facet{byStack, byKey, byActor}
)

func actorOf(f engine.Finding) string { return cmp.Or(principals(f.Actors), unknown) }

// ranking shows the largest groups, and one bar for the rest.
func ranking(counts map[string]int, by facet) chart {
	groups := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	openDrift := func(filter string, values ...string) string {
		return link("resources", url.Values{"show": {string(engine.Drift)}, filter: values})
	}
	named := groups
	if len(groups) > maxBars {
		named = groups[:maxBars-1]
	}
	var bars []bar
	for _, group := range named {
		bars = append(bars, bar{Label: group, Link: openDrift(by.name, group), Count: counts[group]})
	}
	if others := groups[len(named):]; len(others) > 0 {
		rest := bar{Label: count(len(others), "other"), Link: openDrift("not "+by.name, named...)}
		for _, group := range others {
			rest.Count += counts[group]
		}
		bars = append(bars, rest)
	}
	return chart{Title: "By " + by.name, Bars: scaled(bars)}
}

// The spans by which people think of durations.
var (
	durationBounds = []time.Duration{time.Hour, 8 * time.Hour, day, 7 * day}
	durationLabels = []string{"Under 1 hour", "1 to 8 hours", "8 to 24 hours", "1 to 7 days", "A week or more"}
)

func durationBar(d time.Duration) int {
	i, _ := slices.BinarySearch(durationBounds, d+1) // a duration on a bound belongs above it
	return i
}

// chartedLink leads to the intervals that the charts over time count, and that pass some filters.
func chartedLink(filters url.Values) string {
	filters.Set("charted", "drift")
	return link("history", filters)
}

func histogram(durations []time.Duration) (bars []bar) {
	for _, label := range durationLabels {
		bars = append(bars, bar{Label: label, Link: chartedLink(url.Values{"took": {label}})})
	}
	for _, d := range durations {
		bars[durationBar(d)].Count++
	}
	return scaled(bars)
}

func scaled(bars []bar) []bar {
	longest := 0
	for _, b := range bars {
		longest = max(longest, b.Count)
	}
	for i := range bars {
		bars[i].Width = share(bars[i].Count, longest)
	}
	return bars
}

// share is part of whole as an SVG length. Anything more than nothing stays visible.
func share(part, whole int) string {
	if part == 0 {
		return "0"
	}
	return percent(max(float64(part)/float64(whole), 0.01))
}

func percent(fraction float64) string { return strconv.FormatFloat(100*fraction, 'f', 2, 64) + "%" }
