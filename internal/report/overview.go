package report

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/estate"
)

const maxOldest = 5

// overview is what needs action.
type overview struct {
	Drift, Drifted       int // open findings, and the resources that have them
	Pending, Muted, Info int
	Resolved             int
	Median               string // of the time to resolve
	Rankings             []chart
	Timeline             timeline
	Durations            []bar
	Oldest               []openFinding
}

// openFinding is one open finding, in brief.
type openFinding struct {
	Name, Link, Project, Key, Stack, Age string
	Kind                                 engine.Kind
}

// overviewCounter builds an overview from one resource or interval at a time.
type overviewCounter struct {
	now      time.Time
	overview overview
	spans    spans
	took     []time.Duration  // by each resolved finding
	groups   []map[string]int // of open findings, for each facet
	oldest   []engine.Interval
}

func newOverviewCounter(now time.Time) *overviewCounter {
	c := &overviewCounter{now: now, spans: spans{}}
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
	o.Info += standings[string(engine.Info)]
	o.Pending += standings[string(engine.Pending)]
	o.Muted += standings[string(engine.Muted)]

	for _, i := range ongoing(r) {
		c.spans.add(i)
		if i.Finding.Status == engine.Open {
			c.addOpen(i)
		}
	}
}

func (c *overviewCounter) addOpen(i engine.Interval) {
	for n, by := range facets {
		c.groups[n][by.of(i.Finding)]++
	}
	c.oldest = append(c.oldest, i)
	slices.SortStableFunc(c.oldest, func(a, b engine.Interval) int {
		return cmp.Or(began(a.Finding).Compare(began(b.Finding)), cmp.Compare(a.Resource, b.Resource))
	})
	c.oldest = c.oldest[:min(len(c.oldest), maxOldest)]
}

func (c *overviewCounter) addEnded(i engine.Interval) {
	if i.Resolved {
		c.spans.add(i)
		c.took = append(c.took, i.To.Sub(began(i.Finding)))
	}
}

func (c *overviewCounter) result() overview {
	o, took := c.overview, c.took
	o.Timeline, o.Oldest = timelineOf(c.spans, c.now), inBrief(c.oldest, c.now)
	if o.Resolved = len(took); o.Resolved > 0 {
		slices.Sort(took)
		o.Median, o.Durations = formatDuration((took[(len(took)-1)/2]+took[len(took)/2])/2), histogram(took)
	}
	for n, by := range facets {
		o.Rankings = append(o.Rankings, ranking(c.groups[n], o.Drift, by))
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
func began(f engine.Finding) time.Time { return cmp.Or(f.Since, f.From) }

func inBrief(open []engine.Interval, now time.Time) (findings []openFinding) {
	for _, i := range open {
		f := i.Finding
		findings = append(findings, openFinding{
			Name: shortName(i.Resource), Link: "#resource?" + url.Values{"name": {i.Resource}}.Encode(),
			Project: i.Project, Key: keyName(f.Ref), Stack: f.Stack, Age: formatDuration(now.Sub(began(f))), Kind: f.Kind,
		})
	}
	return findings
}
