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
	of   func(engine.Finding) string
}

var (
	byStack = facet{"stack", func(f engine.Finding) string { return f.Stack }}
	byKey   = facet{"key", func(f engine.Finding) string { return keyName(f.Ref) }}
	byActor = facet{"actor", func(f engine.Finding) string { return cmp.Or(principals(f.Actors), "(unknown)") }}
	facets  = []facet{byStack, byKey, byActor}
)

// ranking shows the largest groups, and one bar for the rest, so that its counts add up.
func ranking(counts map[string]int, total int, by facet) chart {
	groups := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	var bars []bar
	rest := total
	for i, group := range groups {
		if i == maxBars-1 && len(groups) > maxBars {
			bars = append(bars, bar{Label: count(len(groups)-i, "other"), Count: rest})
			break
		}
		link := "#resources?" + url.Values{"show": {string(engine.Drift)}, by.name: {group}}.Encode()
		bars = append(bars, bar{Label: group, Link: link, Count: counts[group]})
		rest -= counts[group]
	}
	return chart{Title: "By " + by.name, Bars: scaled(bars)}
}

// histogram counts durations into the spans by which people think of them.
func histogram(durations []time.Duration) []bar {
	bounds := []time.Duration{time.Hour, 8 * time.Hour, day, 7 * day}
	bars := []bar{{Label: "Under 1 hour"}, {Label: "1 to 8 hours"}, {Label: "8 to 24 hours"}, {Label: "1 to 7 days"}, {Label: "A week or more"}}
	for _, d := range durations {
		i, _ := slices.BinarySearch(bounds, d+1) // a duration on a bound belongs above it
		bars[i].Count++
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
