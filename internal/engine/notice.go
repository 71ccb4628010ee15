package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
)

// Type is what a notice announces.
type Type string

// The types. The first three are a resource's transitions.
const (
	Opened  Type = "opened"   // it had nothing open, and now has
	Updated Type = "updated"  // something changed, and something is still open
	Closed  Type = "resolved" // nothing is open any more
	Health  Type = "health"   // a stack's state cannot be read, or can be again
	Probe   Type = "test"     // sent by doctor
)

// Notice is one transition of one resource. Wire is its public form.
type Notice struct {
	Type      Type      `json:"type"`
	Sequence  int64     `json:"sequence"`
	Time      time.Time `json:"time"`
	Resource  string    `json:"resource"`
	AssetType string    `json:"asset_type,omitzero"`
	Project   string    `json:"project,omitzero"`
	// Findings lists what is open after the transition, and what it resolved.
	Findings []Finding    `json:"findings,omitempty"`
	Health   *StackHealth `json:"health,omitzero"`
}

// StackHealth says whether a stack's state can be read.
type StackHealth struct {
	Stack string `json:"stack"`
	State string `json:"state"` // one of the constants below
	Cause string `json:"cause,omitzero"`
}

// The states of a stack's health.
const (
	Healthy    = "ok"
	Missing    = "missing"
	Unreadable = "unreadable"
)

// notice is called once the record holds its new findings.
func (j judge) notice(changes []Change) *Notice {
	r := j.record
	n := &Notice{Sequence: r.Sequence, Time: j.conditions.Now, Resource: r.Name, AssetType: r.AssetType, Project: r.Project(j.conditions.ProjectID)}
	n.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !f.EverNotified })
	return new(n.About(changes))
}

// About returns the notice of some changes. n.Findings must hold what is open after them.
func (n Notice) About(changes []Change) Notice {
	open, opened := len(n.Findings), 0
	n.Findings = slices.Clone(n.Findings)
	for _, c := range changes {
		switch c.Type {
		case Opened:
			opened++
		case Closed:
			n.Findings = append(n.Findings, c.Finding)
		}
	}
	sortFindings(n.Findings)
	switch {
	case open == 0:
		n.Type = Closed
	case opened == len(n.Findings):
		n.Type = Opened
	default:
		n.Type = Updated
	}
	return n
}

// Project returns the resource's project by ID where that is known, and else by number. id is what
// the caller has learned of it, if anything.
func (r *Record) Project(id string) string {
	return cmp.Or(id, catalog.Project(r.Name), r.ProjectNumber())
}
