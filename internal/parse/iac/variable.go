package iac

import (
	"cmp"
	"maps"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Variable is an input that a run may be given otherwise than the files show: a root variable, or the workspace.
type Variable struct {
	Name string `json:"name"`
	// Source is where its value was found, such as "prod.tfvars".
	Source string `json:"source"`
	// IsAssumed means that the value is likely enough to be overridden, as a default is.
	IsAssumed bool `json:"assumed,omitzero"`
}

// CompareVariables orders variables by name and source.
func CompareVariables(a, b Variable) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Source, b.Source))
}

// Variables returns, in order, all that any label rests on.
func (all Instances) Variables() []Variable {
	found := map[Variable]bool{}
	note := func(variables []Variable) {
		for _, v := range variables {
			found[v] = true
		}
	}
	for _, in := range all {
		for _, m := range in.Maps {
			note(m.Variables)
			for _, k := range m.Keys {
				note(k.RestsOn)
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), CompareVariables)
}

// Agreement holds, for each variable and each key that is computed from it, whether any resource expects that value.
type Agreement map[Variable]map[label.Ref]bool

// Add compares a stack's claims on one resource with its code.
func (a Agreement) Add(code Instances, r *ownership.Ledger, stack string) {
	for _, c := range r.Claims {
		if c.Stack != stack || c.Inline || c.Planned {
			continue
		}
		for _, evaluated := range code[c.Address].Maps {
			if m := c.Map(evaluated.Field); m != nil {
				a.addMap(evaluated, r, m)
			}
		}
	}
}

func (a Agreement) addMap(evaluated CodeMap, r *ownership.Ledger, m *ownership.Map) {
	agreesWholly := evaluated.HasAllKeys && len(evaluated.Keys) > 0
	for name, k := range evaluated.Keys {
		ref := label.Ref{Field: m.Field, Key: name}
		// The expectation is what the state says, less the edits that it has absorbed.
		agrees := k.Certainty == ownership.Certain && m.Key(name).Expected == r.Redact(ref, label.Holding(k.Value))
		a.note(k.From, ref, agrees)
		agreesWholly = agreesWholly && agrees
	}
	for name, k := range m.Keys {
		_, isDeclared := evaluated.Keys[name]
		if !isDeclared && k.Expected.Present && k.Owner != label.Client {
			agreesWholly = false
			a.note(evaluated.Variables, label.Ref{Field: m.Field}, false)
		}
	}
	if agreesWholly { // which bears out the variables that decide its keys
		a.note(evaluated.Variables, label.Ref{Field: m.Field}, true)
	}
}

func (a Agreement) note(variables []Variable, ref label.Ref, agrees bool) {
	for _, v := range variables {
		if a[v] == nil {
			a[v] = map[label.Ref]bool{}
		}
		a[v][ref] = a[v][ref] || agrees
	}
}

// Confirmed returns the variables that are set as they seem: one of their keys agrees, or if they are assumed, each does.
func (a Agreement) Confirmed() (confirmed []Variable) {
	for v, keys := range a {
		agreeing := slices.Collect(maps.Values(keys))
		isInDoubt := v.IsAssumed && slices.Contains(agreeing, false)
		if slices.Contains(agreeing, true) && !isInDoubt {
			confirmed = append(confirmed, v)
		}
	}
	return confirmed
}
