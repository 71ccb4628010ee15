package ownership

import (
	"maps"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Line is a place in a stack's code.
type Line struct {
	// File is relative to the directory that the code was read from.
	File string `json:"file"`
	Line int    `json:"line"`
	// SharedBy counts the resources that get a value from it.
	SharedBy int `json:"shared_by,omitzero"`
	// Uncommitted means that no commit has the file as it was read, so there is no link to it.
	Uncommitted bool `json:"uncommitted,omitzero"`
}

// Evaluation is what one revision of a stack's code says of one cloud resource.
type Evaluation struct {
	// At is when the code was committed, or else when it was read.
	At          time.Time `json:"at"`
	IsCommitted bool      `json:"committed,omitzero"`
	// IsApplied means that the revision is a baseline: all that it would change is drift.
	IsApplied bool `json:"applied,omitzero"`
	// Instances has those of the stack's claims that the code has.
	Instances []Instance `json:"instances,omitempty"`
}

// Instance is what the code says of one address.
type Instance struct {
	Address string `json:"address"`
	Line    Line   `json:"line"` // of its block
	// Maps lacks a map of which nothing is known.
	Maps []EvaluatedMap `json:"maps,omitempty"`
}

// EvaluatedMap is what the code puts in one map, provider defaults included.
type EvaluatedMap struct {
	Field label.Field             `json:"field"`
	Keys  map[string]EvaluatedKey `json:"keys,omitempty"`
	// HasAllKeys means that the code declares no other key.
	HasAllKeys bool `json:"all_keys,omitzero"`
}

// EvaluatedKey is one key that the code declares.
type EvaluatedKey struct {
	// Value is redacted if the code marks it as sensitive.
	Value     label.Value `json:"value,omitzero"`
	Owner     label.Owner `json:"owner"`
	Line      Line        `json:"line,omitzero"`
	Certainty Certainty   `json:"certainty,omitzero"`
}

// Certainty is how far an evaluated value can be believed.
type Certainty string

// The certainties.
const (
	Certain Certainty = ""
	// Tentative rests on a variable that may be set where the sentinel cannot see. It counts only if it is
	// expected anyway.
	Tentative Certainty = "tentative"
	// NotEvaluated has no value.
	NotEvaluated Certainty = "unknown"
)

// Map returns what the code puts in a map, if anything is known of it.
func (in Instance) Map(field label.Field) (_ EvaluatedMap, isKnown bool) {
	for _, m := range in.Maps {
		if m.Field == field {
			return m, true
		}
	}
	return EvaluatedMap{}, false
}

// eachMap visits every map of every instance. code may be nil.
func (code *Evaluation) eachMap(visit func(*EvaluatedMap)) {
	if code == nil {
		return
	}
	for _, in := range code.Instances {
		for i := range in.Maps {
			visit(&in.Maps[i])
		}
	}
}

func (code *Evaluation) clone() *Evaluation {
	if code == nil {
		return nil
	}
	copied := *code
	copied.Instances = slices.Clone(code.Instances)
	for i, in := range copied.Instances {
		copied.Instances[i].Maps = slices.Clone(in.Maps)
	}
	copied.eachMap(func(m *EvaluatedMap) { m.Keys = maps.Clone(m.Keys) })
	return &copied
}
