package report

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/estate"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/remedy"
)

// gone is the coverage of a resource that is only in the history.
const gone estate.Coverage = "gone"

// inScript encodes JSON so that no text can end the script element that holds it.
var inScript = json.JoinOptions(jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), json.Deterministic(true))

// reasons holds each sentence once, rather than once for every key.
type reasons map[engine.Reason]string

// resource is what the script reads. The typedefs in assets/report.js mirror it and the types below.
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
type slot = jsontext.Value

func slotOf(s ownership.Slot) slot {
	switch {
	case !s.Present:
		return nil
	case s.Value.IsRedacted():
		return slot("{}")
	}
	quoted, _ := jsontext.AppendQuote(nil, s.Value.String()) // Invalid UTF-8 is replaced.
	return quoted
}

// writeData writes the script's data. A resource's parts follow one another: the resource itself, if
// it still exists, and then one part for each interval of its history, oldest first.
func writeData(w io.Writer, parts estate.Each[resource], rs reasons) error {
	var current resource
	separator := ""
	flush := func() error {
		if current.Name == "" {
			return nil
		}
		slices.Reverse(current.History)
		_, _ = io.WriteString(w, separator) // A failed write fails the next one too.
		separator = ","
		return json.MarshalWrite(w, current, inScript)
	}
	_, _ = io.WriteString(w, `{"resources":[`)
	err := parts(func(part resource) error {
		if part.Name == current.Name {
			current.History = append(current.History, part.History...)
			return nil
		}
		err := flush()
		current = part
		return err
	})
	if err := cmp.Or(err, flush()); err != nil {
		return err
	}
	_, _ = io.WriteString(w, `],"reasons":`)
	err = json.MarshalWrite(w, rs, inScript)
	_, _ = io.WriteString(w, "}")
	return err
}

// past returns a resource that has only one interval of history.
func (rs reasons) past(i engine.Interval) resource {
	r, f := rs.resource(estate.Resource{Name: i.Resource, AssetType: i.AssetType, Project: i.Project, Coverage: gone}), i.Finding
	r.History = []interval{{
		verdict: rs.verdict(f.Verdict), From: minute(f.From), Lasted: formatDuration(i.To.Sub(f.From)), Who: who(f.Actors), Resolved: i.Resolved,
	}}
	return r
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
