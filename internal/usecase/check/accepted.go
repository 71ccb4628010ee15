package check

import (
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
)

// Honour makes the check pass over what has been accepted. find returns a resource's acceptances, by its full name.
func (c *Check) Honour(find func(name string) []engine.Acceptance) {
	c.findAcceptances, c.acceptances = find, map[string][]engine.Acceptance{}
}

func (c *Check) acceptancesOf(name string) []engine.Acceptance {
	c.lookingUp.Lock()
	defer c.lookingUp.Unlock()
	found, isKept := c.acceptances[name]
	if !isKept && c.findAcceptances != nil {
		found = c.findAcceptances(name)
		c.acceptances[name] = found
	}
	return found
}

// judge returns a resource's record with its findings, and counts those that are accepted. Only one with findings is looked up.
func (c *Check) judge(res *resource) (r *engine.Record, out engine.Outcome, accepted int) {
	r = c.record(res)
	out = engine.Judge(r, c.conditions(r))
	all := len(r.Findings)
	if all == 0 || len(c.acceptancesOf(r.Name)) == 0 {
		return r, out, 0
	}
	r = c.record(res)
	r.Accepted = slices.Clone(c.acceptancesOf(r.Name))
	out = engine.Judge(r, c.conditions(r))
	return r, out, all - len(r.Findings)
}
