package report

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/estate"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/remedy"
)

// gone is the coverage of a resource that is only in the history.
const gone estate.Coverage = "gone"

// data is what the script reads. The typedefs in assets/report.js mirror these types.
type data struct {
	Resources []resource `json:"resources"`
	Reasons   reasons    `json:"reasons"`
}

// reasons holds each sentence once, rather than once for every key.
type reasons map[engine.Reason]string

type resource struct {
	Name     string          `json:"name"`
	Type     string          `json:"type"`
	Project  string          `json:"project,omitzero"`
	Coverage estate.Coverage `json:"coverage"`
	Console  string          `json:"console"`
	Stacks   []string        `json:"stacks,omitempty"`
	Keys     []verdict       `json:"keys,omitempty"`
	Findings []finding       `json:"findings,omitempty"`
	History  []interval      `json:"history,omitempty"` // newest first
}

type verdict struct {
	Key      string          `json:"key"`
	Owner    ownership.Owner `json:"owner"`
	Kind     engine.Kind     `json:"kind,omitzero"`
	Expected slot            `json:"expected,omitzero"`
	Actual   slot            `json:"actual,omitzero"`
	Reason   engine.Reason   `json:"reason"`
}

type finding struct {
	verdict
	Standing string          `json:"standing"`
	Stack    string          `json:"stack"`
	Address  string          `json:"address"`
	Actor    string          `json:"actor"`
	Who      string          `json:"who,omitzero"`
	Since    string          `json:"since,omitzero"`
	Until    string          `json:"until,omitzero"`
	Next     string          `json:"next"`
	Rivals   []rival         `json:"rivals,omitempty"`
	Fix      remedy.Commands `json:"fix"`
}

type rival struct {
	Stack    string `json:"stack"`
	Address  string `json:"address"`
	Expected slot   `json:"expected,omitzero"`
}

type interval struct {
	verdict
	From     string `json:"from"`
	Lasted   string `json:"lasted"`
	Who      string `json:"who,omitzero"`
	Resolved bool   `json:"resolved,omitzero"`
}

// slot is left out for an absent key. It is an object for a sensitive value, so that no text can
// pose as one, and otherwise a string.
type slot any

func slotOf(s ownership.Slot) slot {
	switch {
	case !s.Present:
		return nil
	case s.Value.IsRedacted():
		return struct{}{}
	}
	return s.Value.String()
}

func dataOf(e *estate.Estate) data {
	d := data{Resources: make([]resource, 0, len(e.Resources)), Reasons: reasons{}}
	index := make(map[string]int, len(e.Resources))
	add := func(r estate.Resource) {
		index[r.Name] = len(d.Resources)
		d.Resources = append(d.Resources, d.Reasons.resource(r))
	}
	for _, r := range e.Resources {
		add(r)
	}
	newestFirst := func(a, b engine.Interval) int { return b.Finding.From.Compare(a.Finding.From) }
	for _, i := range slices.SortedStableFunc(slices.Values(e.History), newestFirst) {
		if _, known := index[i.Resource]; !known {
			add(estate.Resource{Name: i.Resource, AssetType: i.AssetType, Project: i.Project, Coverage: gone})
		}
		r, f := &d.Resources[index[i.Resource]], i.Finding
		r.History = append(r.History, interval{
			verdict: d.Reasons.verdict(f.Verdict), From: minute(f.From), Lasted: formatDuration(i.To.Sub(f.From)), Who: who(f.Actors), Resolved: i.Resolved,
		})
	}
	return d
}

func (rs reasons) resource(r estate.Resource) resource {
	out := resource{
		Name: r.Name, Type: typeName(r.AssetType), Project: r.Project, Coverage: r.Coverage, Stacks: r.Stacks,
		Console: remedy.ConsoleURL(r.Name, r.AssetType),
	}
	for _, f := range r.Keys {
		if f.Ref != (ownership.Ref{}) {
			out.Keys = append(out.Keys, rs.verdict(f))
		}
	}
	for _, f := range r.Findings {
		shown := finding{
			verdict: rs.verdict(f.Verdict), Standing: standing(f), Stack: byStack.of(f), Address: f.Address,
			Actor: byActor.of(f), Who: who(f.Actors), Since: minuteIfKnown(began(f)), Until: minuteIfKnown(f.Until), Next: nextApply(f),
		}
		if f.Status != engine.Pending { // it may well be an apply at work, which a fix would undo
			shown.Fix = remedy.For(r.Name, r.AssetType, f)
		}
		for _, v := range f.Rivals {
			shown.Rivals = append(shown.Rivals, rival{v.Stack, v.Address, slotOf(v.Expected)})
		}
		out.Findings = append(out.Findings, shown)
	}
	return out
}

func (rs reasons) verdict(f engine.Verdict) verdict {
	rs[f.Reason] = f.Reason.Sentence()
	return verdict{Key: keyName(f.Ref), Owner: f.Owner, Kind: f.Kind, Expected: slotOf(f.Expected), Actual: slotOf(f.Actual), Reason: f.Reason}
}

func minuteIfKnown(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return minute(t)
}
