package check

import (
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
)

// stackCode is one stack's code.
type stackCode struct {
	*iac.Code
	isApplied bool
	trusted   []iac.Variable
}

// AddCode adds a stack's code, after its states and plans. isApplied makes it a baseline.
func (c *Check) AddCode(stack string, code *iac.Code, isApplied bool) {
	c.code[stack] = &stackCode{Code: code, isApplied: isApplied}
	for i := range c.files {
		if c.files[i].Stack == stack {
			c.files[i].Ignores = code.Ignores
		}
	}
}

// trustVariables finds the variables that the states show to be set as they seem.
func (c *Check) trustVariables(resources []*resource) {
	for stack, code := range c.code {
		if len(code.Instances.Variables()) == 0 {
			continue
		}
		agreement := iac.Agreement{}
		for _, res := range resources {
			if slices.ContainsFunc(res.declared, func(d declaration) bool { return c.files[d.file].Stack == stack }) {
				r := &engine.Record{}
				c.learn(r, res, false)
				agreement.Add(code.Instances, &r.Ledger, stack)
			}
		}
		code.trusted = agreement.Confirmed()
	}
}

// learnCode gives a record the code of the stacks that claim it.
func (c *Check) learnCode(r *engine.Record) {
	for _, stack := range r.Stacks() {
		if code := c.code[stack]; code != nil {
			evaluation := &ownership.Evaluation{At: c.now, IsApplied: code.isApplied, Instances: code.Instances.Evaluate(&r.Ledger, stack, code.trusted)}
			r.Learn(ownership.File{Kind: ownership.Code, Stack: stack, WithCode: true, Evaluation: evaluation}, c.now)
		}
	}
}

// links returns the conditions that make links to the code of a record's stacks.
func (c *Check) links(r *engine.Record) map[string]engine.Activity {
	var byStack map[string]engine.Activity
	for _, claim := range r.Claims {
		if code := c.code[claim.Stack]; code != nil {
			if byStack == nil {
				byStack = map[string]engine.Activity{}
			}
			byStack[claim.Stack] = engine.Activity{Links: code.Links}
		}
	}
	return byStack
}
