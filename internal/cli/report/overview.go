package report

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

const maxOldest = 5

// overview is what needs action.
type overview struct {
	Drift, Drifted                             int // open findings, and the resources that have them
	Violations, Pending, Muted, Info, Accepted int
	Resolved                                   int
	Median                                     string // of the time to resolve
	Rankings                                   []chart
	Timeline                                   timeline
	Durations                                  []bar
	Oldest                                     []openFinding
}

// openFinding is one open finding, in brief.
type openFinding struct {
	Name, Place, Link, Project, Key, Stack, Age string
	Kind                                        engine.Kind
}

// overviewCounter builds an overview from one resource or interval at a time.
type overviewCounter struct {
	estate   *estate.Estate
	overview overview
	spans    spans
	took     []time.Duration  // by each resolved finding
	groups   []map[string]int // of open findings, for each facet
	oldest   []engine.Interval
}

func newOverviewCounter(e *estate.Estate) *overviewCounter {
	c := &overviewCounter{estate: e, spans: spans{}}
	for range facets {
		c.groups = append(c.groups, map[string]int{})
	}
	return c
}

func (c *overviewCounter) addResource(r estate.Resource) {
	standings := map[string]int{}
	for _, f := range r.Findings {
		standings[standing(f)]++
	}
	o := &c.overview
	o.Drift += standings[string(engine.Drift)]
	o.Drifted += min(standings[string(engine.Drift)], 1)
	o.Violations += standings[string(engine.Violation)]
	o.Info += standings[string(engine.Info)]
	o.Pending += standings[string(engine.Pending)]
	o.Muted += standings[string(engine.Muted)]
	o.Accepted += len(r.Accepted)

	for _, f := range r.Findings {
		if standing(f) == string(engine.Drift) {
			c.addOpen(engine.Interval{Resource: r.Name, Project: r.Project, Finding: f})
		}
	}
	for _, i := range c.estate.Ongoing(r) {
		if isCharted(i) {
			c.spans.add(i)
		}
	}
}

// isCharted reports whether an interval is the last of a finding of drift, so that each finding counts once.
func isCharted(i engine.Interval) bool {
	isLast := i.Resolved || i.To.IsZero()
	return isLast && !i.Accepted && i.Finding.Severity == engine.Drift
}

func (c *overviewCounter) addOpen(i engine.Interval) {
	for n, by := range facets {
		for _, group := range by.of(i.Finding) {
			c.groups[n][group]++
		}
	}
	c.oldest = append(c.oldest, i)
	slices.SortStableFunc(c.oldest, func(a, b engine.Interval) int {
		return cmp.Or(began(a.Finding).Compare(began(b.Finding)), cmp.Compare(a.Resource, b.Resource))
	})
	c.oldest = c.oldest[:min(len(c.oldest), maxOldest)]
}

func (c *overviewCounter) addEnded(i engine.Interval) {
	if isCharted(i) {
		c.spans.add(i)
		c.took = append(c.took, i.To.Sub(began(i.Finding)))
	}
}

func (c *overviewCounter) result() overview {
	o, took := c.overview, c.took
	o.Timeline, o.Oldest = timelineOf(c.spans, c.estate.Time), inBrief(c.oldest, c.estate.Time)
	o.Resolved = len(took)
	if o.Resolved > 0 {
		slices.Sort(took)
		o.Median, o.Durations = formatDuration((took[(len(took)-1)/2]+took[len(took)/2])/2), histogram(took)
	}
	for n, by := range facets {
		noActors := by.name == byActor.name && c.estate.NoStore
		if !noActors {
			o.Rankings = append(o.Rankings, ranking(c.groups[n], by))
		}
	}
	return o
}

// standing is a finding's status, or if it is open its severity: the one word that sorts it.
func standing(f engine.Finding) string {
	if f.Status == engine.Open {
		return string(f.Severity)
	}
	return string(f.Status)
}

// began is when a key first differed, through however many wrong values.
func began(f engine.Finding) time.Time { return cmp.Or(f.FirstDiffered, f.ValueSetAt) }

func inBrief(open []engine.Interval, now time.Time) (findings []openFinding) {
	for _, i := range open {
		f := i.Finding
		findings = append(findings, openFinding{
			Name: shortName(i.Resource), Place: placeOf(i.Resource), Link: link("resource", url.Values{"name": {i.Resource}}),
			Project: i.Project, Key: keyName(f.Ref), Stack: f.Stack, Age: formatDuration(now.Sub(began(f))), Kind: f.Kind,
		})
	}
	return findings
}
