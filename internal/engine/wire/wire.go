// Package wire gives findings and notices their public form: JSON for programs, and words for people.
package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Schema is the version of the public JSON. Fields are only ever added within one version.
const Schema = 1

// Notice is a notice as it is published. docs/notice.schema.json describes it.
type Notice struct {
	Schema   int                 `json:"schema"`
	ID       string              `json:"id"`
	Type     engine.Type         `json:"type"`
	Sequence int64               `json:"sequence"`
	Time     time.Time           `json:"time"`
	Resource string              `json:"resource"`
	Project  string              `json:"project,omitempty"`
	Findings []View              `json:"findings"`
	Health   *engine.StackHealth `json:"health,omitempty"`
}

// View is a finding as it is published and printed.
type View struct {
	Resource  string            `json:"resource"`
	AssetType string            `json:"asset_type"`
	Field     label.Field       `json:"field"`
	Key       string            `json:"key"`
	Kind      engine.Kind       `json:"kind"`
	Expected  *string           `json:"expected"`
	Actual    *string           `json:"actual"`
	Owner     label.Owner       `json:"owner"`
	Basis     ownership.Basis   `json:"basis,omitempty"`
	Severity  engine.Severity   `json:"severity"`
	Status    engine.Status     `json:"status"`
	Absorbed  bool              `json:"absorbed"`
	NextApply engine.NextApply  `json:"next_apply"`
	Stack     string            `json:"stack"`
	Address   string            `json:"address"`
	Since     time.Time         `json:"since"`
	Reason    engine.Reason     `json:"reason"`
	Actor     ActorView         `json:"actor"`
	Guess     engine.Guess      `json:"guess,omitempty"`
	Claims    []RivalView       `json:"claims,omitempty"`
	Until     time.Time         `json:"until,omitzero"`
	Required  *engine.Required  `json:"required,omitempty"`
	Code      *engine.CodePlace `json:"code,omitempty"`
	// InDoubt means that the code may have adopted the value, in which case NextApply does not hold.
	InDoubt bool `json:"-"`
}

// ActorView says who made a change: one actor, several candidates, or nobody known.
type ActorView struct {
	Status       string            `json:"status"` // "known", "ambiguous" or "unknown"
	Principal    string            `json:"principal,omitempty"`
	Impersonator string            `json:"impersonator,omitempty"`
	Tool         string            `json:"tool,omitempty"`
	Candidates   []ownership.Actor `json:"candidates,omitempty"`
}

// RivalView is one side of a conflict.
type RivalView struct {
	Stack    string  `json:"stack"`
	Address  string  `json:"address"`
	Expected *string `json:"expected"`
}

// ViewOf returns a finding's public form.
func ViewOf(f engine.Finding, resource, assetType string) View {
	v := View{
		Resource: resource, AssetType: assetType, Field: f.Field, Key: f.Key, Kind: f.Kind,
		Expected: f.Expected.Text(), Actual: f.Actual.Text(), Owner: f.Owner, Basis: f.Basis, Severity: f.Severity, Status: f.Status,
		Absorbed: f.Absorbed, NextApply: f.NextApply, Stack: f.Stack, Address: f.Address, Since: f.FirstDiffered.UTC(),
		Reason: f.Reason, Guess: f.Guess, Actor: ActorView{Status: "unknown"}, Until: f.Until.UTC(), Required: f.Required, InDoubt: f.Doubt() != nil,
		Code: f.Code,
	}
	if len(f.Actors) == 1 {
		a := f.Actors[0]
		v.Actor = ActorView{Status: "known", Principal: a.Principal, Impersonator: a.Impersonator, Tool: a.Tool}
	} else if len(f.Actors) > 1 {
		v.Actor = ActorView{Status: "ambiguous", Candidates: f.Actors}
	}
	for _, r := range f.Rivals {
		v.Claims = append(v.Claims, RivalView{r.Stack, r.Address, r.Expected.Text()})
	}
	return v
}

// Of returns a notice's public form. Its ID is a hash of the rest, so one ID never has two contents.
func Of(n engine.Notice) Notice {
	w := Notice{
		Schema: Schema, Type: n.Type, Sequence: n.Sequence, Time: n.Time.UTC(), Resource: n.Resource,
		Project: n.Project, Findings: make([]View, len(n.Findings)), Health: n.Health,
	}
	for i, f := range n.Findings {
		w.Findings[i] = ViewOf(f, n.Resource, n.AssetType)
	}
	sum := sha256.Sum256(w.JSON())
	w.ID = hex.EncodeToString(sum[:16])
	return w
}

// JSON returns the notice's bytes, on one line.
func (w Notice) JSON() []byte {
	text, err := json.Marshal(w)
	if err != nil {
		panic(err) // only a time beyond the year 9999 can fail, and no parser yields one
	}
	return text
}

// Severity is the highest of the notice's findings: drift, then violation, then info.
func (w Notice) Severity() engine.Severity {
	for _, severity := range []engine.Severity{engine.Drift, engine.Violation} {
		if slices.ContainsFunc(w.Findings, func(f View) bool { return f.Severity == severity }) {
			return severity
		}
	}
	return engine.Info
}
