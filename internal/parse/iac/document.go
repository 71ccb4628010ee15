// Package iac describes what the readers below it find in a state or a plan.
package iac

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Document is one whole state or plan, reduced to identities and label maps.
type Document struct {
	Tool ownership.Tool
	// Plan is true for a plan or a preview.
	Plan bool
	// Complete is true for a plan that is known to cover its whole stack: not targeted,
	// refresh-only or errored.
	Complete bool
	// MayBeComplete is true for a Terraform plan that is Complete, or does not say and leaves out only
	// blocks whose count or for_each may give them no instances.
	MayBeComplete bool
	// Errored is true for a Terraform plan that stopped at an error, and so lacks resources.
	Errored bool
	// RefreshOnly is true for a Terraform plan that would change no resource, and only update the state.
	RefreshOnly bool
	// Lineage tells one state's history from another's: Terraform's lineage, or Pulumi's
	// "PROJECT/STACK". It is empty when the file has none.
	Lineage string
	// Serial orders the states of one lineage: Terraform's serial, or Pulumi's manifest time in
	// Unix nanoseconds. It is zero when the file has none.
	Serial int64
	// Time is when the file says it was made, or zero.
	Time time.Time
	// Interrupted is true for a Pulumi state that has pending operations.
	Interrupted bool
	// HasResources is true for a state that manages anything, watched or not.
	HasResources bool

	Resources []ownership.Declaration
	// Projects lists the ID and number pairs that the file reveals, each once.
	Projects []ownership.ProjectAlias
	// Unsupported counts, by type, managed resources that have labels but no row in the catalog.
	Unsupported map[string]int
	// Unwatched names each label map that has keys and is not watched, those of unsupported types too.
	Unwatched Unwatched
	// Unmatched lists resources of a supported type whose cloud name the file does not give.
	Unmatched []Unmatched
	// Outcomes has all that a plan would create or leave, the Unmatched resources too.
	Outcomes []Outcome
	// Renames lists what a plan would delete and create only because its name in code changed.
	Renames []Rename
}

// Encrypted lists the addresses of a state's resources that own keys whose values it does not show.
func (d *Document) Encrypted() (addresses []string) {
	isPulumiState := d.Tool == ownership.Pulumi && !d.Plan
	for _, r := range d.Resources {
		if isPulumiState && slices.ContainsFunc(r.Maps, hidesValues) {
			addresses = append(addresses, r.Address)
		}
	}
	return addresses
}

func hidesValues(m ownership.Declared) bool {
	for _, e := range m.Keys {
		if e.Unknown {
			return true
		}
	}
	return m.Unknown
}

// Unmatched is a resource that cannot be tied to a cloud resource.
type Unmatched struct {
	Address string `json:"address"`
	Reason  string `json:"reason"` // the cause and the fix
}

// Rename is a delete and a create of the same cloud resource under two names in code.
type Rename struct {
	From string `json:"from"`
	To   string `json:"to"`
	Fix  string `json:"fix"` // the moved block or alias that prevents it
}

// File returns what the document tells of itself, without any resource's declarations.
func (d *Document) File(stack string) ownership.File {
	if d.Plan {
		return ownership.File{Kind: ownership.Plan, Stack: stack, Tool: d.Tool, Complete: d.Complete}
	}
	return ownership.File{Kind: ownership.State, Stack: stack, Tool: d.Tool}
}

// AddIntent gives a state's resources the maps that the saved plan which wrote it would have left.
func (d *Document) AddIntent(plan *Document) {
	type block struct{ address, name string }
	planned := make(map[block][]ownership.Declared, len(plan.Resources))
	// One address can describe several assets, through its inline blocks.
	blockOf := func(r ownership.Declaration) block {
		if r.Inline {
			return block{r.Address, r.Name}
		}
		return block{address: r.Address}
	}
	for _, r := range plan.Resources {
		if len(r.Maps) > 0 {
			planned[blockOf(r)] = r.Maps
		}
	}
	sameKeys := func(a, b ownership.Declared) bool { return maps.Equal(a.Keys, b.Keys) }
	for i, r := range d.Resources {
		if intended := planned[blockOf(r)]; !slices.EqualFunc(intended, r.Maps, sameKeys) {
			d.Resources[i].Intended = intended
		}
	}
}

// CheckBaseline says why the document cannot be a baseline, or returns nil.
func (d *Document) CheckBaseline() error {
	switch {
	case d.RefreshOnly:
		return errors.New("it is a refresh-only plan, which does not say what the code wants; make an ordinary plan")
	case !d.Plan:
		return errNoBaseline
	}
	return nil
}

var errNoBaseline = errors.New(`it is a state, and a baseline is a plan; use the output of "terraform show -json PLAN" or "pulumi preview --refresh --json"`)
