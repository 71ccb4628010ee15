package iac

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Code is what a root module says for one stack.
type Code struct {
	Ignores ownership.Ignores
	// Instances is nil if the labels were not evaluated. What was evaluated before then still holds.
	Instances Instances
	Revision
}

// Revision says which code was read, and how to read it again.
type Revision struct {
	// Checkout tells one repository from another. It is a digest.
	Checkout string `json:"checkout,omitzero"`
	// Dir is the root module, and VarFiles are its variables' files, from the top of the checkout.
	Dir       string   `json:"dir,omitzero"`
	VarFiles  []string `json:"var_files,omitempty"`
	Workspace string   `json:"workspace,omitzero"`
	// Commit is the checkout's, and Committed its date. Both are empty outside git, and if the code has changed since.
	Commit    string           `json:"commit,omitzero"`
	Committed time.Time        `json:"committed,omitzero"`
	Links     engine.CodeLinks `json:"links,omitzero"`
}

// Instances holds resource instances by address.
type Instances map[string]Instance

// Instance is what the code says of one address, before it is known which variables are set as they seem.
type Instance struct {
	Line ownership.Line `json:"line"`
	Maps []CodeMap      `json:"maps,omitempty"`
}

// CodeMap is what the code puts in one map, provider defaults included.
type CodeMap struct {
	Field label.Field        `json:"field"`
	Keys  map[string]CodeKey `json:"keys,omitempty"`
	// HasAllKeys means that the code declares no other key, unless one of Variables is set elsewhere.
	HasAllKeys bool       `json:"all_keys,omitzero"`
	Variables  []Variable `json:"variables,omitempty"`
}

// CodeKey is one key that the code declares.
type CodeKey struct {
	ownership.EvaluatedKey
	// From lists the variables that its value is computed from, and RestsOn also those that could override it.
	From    []Variable `json:"from,omitempty"`
	RestsOn []Variable `json:"rests_on,omitempty"`
}

// Trusting returns the instance at an address, if there is one. What rests on another variable than the
// trusted ones is tentative.
func (all Instances) Trusting(trusted []Variable, address string) (_ ownership.Instance, exists bool) {
	areTrusted := func(variables []Variable) bool {
		return !slices.ContainsFunc(variables, func(v Variable) bool { return !slices.Contains(trusted, v) })
	}
	in, exists := all[address]
	result := ownership.Instance{Address: address, Line: in.Line}
	for _, m := range in.Maps {
		keys := make(map[string]ownership.EvaluatedKey, len(m.Keys))
		for name, k := range m.Keys {
			if k.Certainty == ownership.Certain && !areTrusted(k.RestsOn) {
				k.Certainty = ownership.Tentative
			}
			keys[name] = k.EvaluatedKey
		}
		result.Maps = append(result.Maps, ownership.EvaluatedMap{Field: m.Field, Keys: keys, HasAllKeys: m.HasAllKeys && areTrusted(m.Variables)})
	}
	return result, exists
}

// Evaluate returns the instances that a stack's claims on a resource have.
func (all Instances) Evaluate(r *ownership.Ledger, stack string, trusted []Variable) (found []ownership.Instance) {
	for _, c := range r.Claims {
		if c.Stack != stack || c.Inline {
			continue
		}
		if in, exists := all.Trusting(trusted, c.Address); exists {
			found = append(found, in)
		}
	}
	return found
}

// KeyCount counts the keys that a stack's code declares and its states expect, and those of them that were evaluated.
type KeyCount struct {
	Keys      int `json:"keys"`
	Evaluated int `json:"evaluated"`
}

// Add counts the keys of a stack's claims on one resource.
func (n *KeyCount) Add(r *ownership.Ledger, stack string) {
	for _, c := range r.Claims {
		if c.Stack != stack {
			continue
		}
		for _, m := range c.Maps {
			for _, k := range m.Keys {
				isCodes := k.Expected.Present && k.Owner != label.Client || k.Code.Want.Present
				if isCodes {
					n.Keys++
				}
				if isCodes && k.Code.IsKnown {
					n.Evaluated++
				}
			}
		}
	}
}

// Head is the commit that a checkout has.
type Head struct {
	Commit    string
	Committed time.Time
	// Remote is the host and path of its repository, and URL where a forge shows the commit's files. Either may be empty.
	Remote, URL string
	// Changed lists the files that differ from the commit, and Ignored those that git ignores. Both are from the top
	// of the checkout, and name a whole folder with a slash at its end.
	Changed, Ignored []string
}

// Count counts the keys of the code alone, for a stack that has no state.
func (all Instances) Count() (n KeyCount) {
	for _, in := range all {
		for _, m := range in.Maps {
			for _, k := range m.Keys {
				n.Keys++
				if k.Certainty != ownership.NotEvaluated {
					n.Evaluated++
				}
			}
		}
	}
	return n
}

// Stack is what is known of a stack, for finding its code.
type Stack struct {
	Name string
	// Workspace is set if its state has a source, which tells that.
	Workspace string
	HasState  bool
	MovedTo   string
	// Code is zero if none has been evaluated.
	Code Revision
}
