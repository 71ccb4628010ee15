package report

import (
	"cmp"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/remedy"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

// gone is the coverage of a resource that is only in the history.
const gone estate.Coverage = "gone"

// inScript encodes JSON so that no text can end the script element that holds it.
var inScript = json.JoinOptions(jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), json.Deterministic(true))

// reasons holds each sentence once, rather than once for every key.
type reasons map[engine.Reason]string

// resource is what the script reads. The typedefs in assets/script/1-data.js mirror it and the types below.
type resource struct {
	Name       string          `json:"name"`
	Type       string          `json:"type"`
	Place      string          `json:"place,omitzero"`
	Project    string          `json:"project,omitzero"`
	Coverage   estate.Coverage `json:"coverage"`
	Deleted    bool            `json:"deleted,omitzero"`
	Compliance string          `json:"compliance,omitzero"`
	Console    string          `json:"console"`
	Stacks     []string        `json:"stacks,omitempty"`
	Addresses  []string        `json:"addresses,omitempty"`
	Keys       []verdict       `json:"keys,omitempty"`
	Findings   []finding       `json:"findings,omitempty"` // the accepted ones too
	History    []interval      `json:"history,omitempty"`  // those that have ended come first, newest first
}

type verdict struct {
	Key        string        `json:"key"`
	Owner      label.Owner   `json:"owner"`
	Kind       engine.Kind   `json:"kind,omitzero"`
	Expected   slot          `json:"expected,omitzero"`
	Actual     slot          `json:"actual,omitzero"`
	Reason     engine.Reason `json:"reason"`
	Required   string        `json:"required,omitzero"`
	Compliance string        `json:"compliance,omitzero"`
}

type finding struct {
	verdict
	Standing  string            `json:"standing"`
	Stacks    []string          `json:"stacks"`
	Stack     string            `json:"stack,omitzero"`
	Address   string            `json:"address,omitzero"`
	Code      *engine.CodePlace `json:"code,omitzero"`
	Actor     string            `json:"actor"`
	Who       string            `json:"who,omitzero"`
	Since     string            `json:"since,omitzero"`
	Until     string            `json:"until,omitzero"`
	Next      string            `json:"next"`
	Rivals    []rival           `json:"rivals,omitempty"`
	Fix       remedy.Commands   `json:"fix"`
	Decisions []decision        `json:"decisions,omitempty"`
}

// decision is a mute or an acceptance.
type decision struct {
	Reason string `json:"reason"`
	By     string `json:"by,omitzero"`
	Until  string `json:"until,omitzero"`
}

type rival struct {
	Stack    string `json:"stack"`
	Address  string `json:"address"`
	Expected slot   `json:"expected,omitzero"`
}

type interval struct {
	verdict
	Status string   `json:"status"`
	Stacks []string `json:"stacks"`
	Actor  string   `json:"actor"`
	Who    string   `json:"who,omitzero"`
	Began  string   `json:"began"`
	From   string   `json:"from"`
	To     string   `json:"to,omitzero"`
	Lasted string   `json:"lasted"`
	// Charted means that the overview's charts count it, and Took is its bar of the time to resolve.
	Charted bool   `json:"charted,omitzero"`
	Took    string `json:"took,omitzero"`
}

// slot is left out for an absent key. It is an object for a sensitive value, so that no text can
// pose as one, and otherwise a string.
type slot = jsontext.Value

func slotOf(s label.Slot) slot {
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
func writeData(w io.Writer, parts stream.Each[resource], rs reasons) error {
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
