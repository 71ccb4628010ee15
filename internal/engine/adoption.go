package engine

import "github.com/driftsentinel/drift-sentinel/internal/ownership"

// Adopter is a stack whose code may have adopted a drifted value, or a deletion.
type Adopter struct {
	Stack     string         `json:"stack"` // under its alias, if it has one
	Address   string         `json:"address"`
	Tool      ownership.Tool `json:"tool"`
	Workspace string         `json:"workspace,omitzero"`
}

// Doubt returns the stack whose plan must say whether Expected is still what the code wants, or nil if
// that is not in doubt. An absorbed value is in doubt unless the verdict rules that out.
func (v Verdict) Doubt() *Adopter {
	if v.Adopter == nil && v.Absorbed && !v.Unadopted {
		return &Adopter{v.Stack, v.Address, v.Tool, v.Workspace}
	}
	return v.Adopter
}

// withDoubt names the first of the claims that may have adopted the drift, if there is one.
func (j judge) withDoubt(v Verdict, adopters []*ownership.Claim) Verdict {
	if len(adopters) == 0 {
		v.Unadopted = v.Absorbed
		return v
	}
	c := adopters[0]
	v.Adopter = &Adopter{j.conditions.Policy.Alias(c.Stack), c.Address, c.Tool, j.workspaceOf(c)}
	return v
}

// adoptersOfKey returns the claims whose code may have adopted a drifted value of a key.
func adoptersOfKey(key string, claimed []claimedMap) (adopters []*ownership.Claim) {
	for _, m := range claimed {
		k := m.Key(key)
		if k.MayBeAdopted() && !m.Ignore.Covers(key, k.Owner) {
			adopters = append(adopters, m.claim)
		}
	}
	return adopters
}

// adoptersOfDeletion returns the claims whose code may have dropped the resource.
func adoptersOfDeletion(claims []*ownership.Claim) (adopters []*ownership.Claim) {
	for _, c := range claims {
		if c.DeletionMayBeAdopted() {
			adopters = append(adopters, c)
		}
	}
	return adopters
}
