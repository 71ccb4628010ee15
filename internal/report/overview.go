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

func overviewOf(e *estate.Estate) overview {
	var o overview
	for _, r := range e.Resources {
		standings := map[string]int{}
		for _, f := range r.Findings {
			standings[standing(f)]++
		}
		o.Drifted += min(standings[string(engine.Drift)], 1)
		o.Info += standings[string(engine.Info)]
		o.Pending += standings[string(engine.Pending)]
		o.Muted += standings[string(engine.Muted)]
	}

	unresolved := ongoing(e)
	resolved := slices.DeleteFunc(slices.Clone(e.History), func(i engine.Interval) bool { return !i.Resolved })
	o.Timeline = timelineOf(slices.Concat(resolved, unresolved), e.Time)

	var took []time.Duration
	for _, i := range resolved {
		took = append(took, i.To.Sub(began(i.Finding)))
	}
	if o.Resolved = len(took); o.Resolved > 0 {
		slices.Sort(took)
		o.Median, o.Durations = formatDuration((took[(len(took)-1)/2]+took[len(took)/2])/2), histogram(took)
	}

	open := slices.DeleteFunc(unresolved, func(i engine.Interval) bool { return i.Finding.Status != engine.Open })
	o.Drift, o.Oldest = len(open), oldest(open, e.Time)
	for _, by := range facets {
		o.Rankings = append(o.Rankings, ranking(open, by))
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

func oldest(open []engine.Interval, now time.Time) []openFinding {
	slices.SortStableFunc(open, func(a, b engine.Interval) int { return began(a.Finding).Compare(began(b.Finding)) })
	var findings []openFinding
	for _, i := range open[:min(len(open), maxOldest)] {
		f := i.Finding
		findings = append(findings, openFinding{
			Name: shortName(i.Resource), Link: "#resource?" + url.Values{"name": {i.Resource}}.Encode(),
			Project: i.Project, Key: keyName(f.Ref), Stack: f.Stack, Age: formatDuration(now.Sub(began(f))), Kind: f.Kind,
		})
	}
	return findings
}
