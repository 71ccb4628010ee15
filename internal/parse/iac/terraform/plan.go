package terraform

import (
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// plan holds a plan's parts until the end of the file, since the configuration that explains its
// changes comes after them.
type plan struct {
	found    bool
	errored  bool
	hasCode  bool
	redacted bool  // it is HCP Terraform's, with a digest in place of each sensitive value
	complete *bool // OpenTofu and Terraform before 1.8 do not say

	planned, drifted []resourceChange
	prior, data      []*instance // what prior_state manages, and what it only reads
	config           configuration
}

// resourceChange is an element of resource_changes or resource_drift.
type resourceChange struct {
	object
	resourceType  string
	previous      string // its address before a move
	managed       bool
	actions       []string
	importing     bool
	before, after jsonwalk.Node
}

// object tells an instance from the deposed ones at its address.
type object struct{ address, deposed string }

func (p *plan) readMember(s *jsonwalk.Stream, name string) {
	switch name {
	case "planned_values":
		p.found = true // it only repeats the changes, without saying what is unknown
	case "resource_changes":
		p.found, p.planned = true, readChanges(s)
	case "resource_drift":
		p.drifted = readChanges(s)
	case "prior_state":
		for member := range s.Members() {
			if string(member) == "values" {
				readValues(s, p.addPrior)
			}
		}
	case "configuration":
		p.hasCode = true
		p.config.read(s)
	case "variables":
		p.config.readVariables(s)
	case "provider_schemas": // which `show -json` never has
		p.redacted = true
	case "errored":
		p.errored = s.Bool()
	case "complete":
		p.complete = new(s.Bool())
	}
}

func (p *plan) addPrior(in *instance) {
	if !in.managed {
		p.data = append(p.data, in)
		return
	}
	if len(p.planned) > 0 {
		in.Inputs, in.Outputs = jsonwalk.Node{}, jsonwalk.Node{} // the changes have them too
	}
	p.prior = append(p.prior, in)
}

func readChanges(s *jsonwalk.Stream) (changes []resourceChange) {
	for range s.Elements() {
		var c resourceChange
		for member := range s.Members() {
			switch string(member) {
			case "address":
				c.address = s.Text()
			case "previous_address":
				c.previous = s.Text()
			case "deposed":
				c.deposed = s.Text()
			case "mode":
				c.managed = readMode(s)
			case "type":
				c.resourceType = s.Text()
			case "change":
				if mayMatter(c.resourceType) {
					c.readChange(s)
				}
			}
		}
		if c.managed {
			changes = append(changes, c)
		}
	}
	return changes
}

func (c *resourceChange) readChange(s *jsonwalk.Stream) {
	var unknown, sensitiveBefore, sensitiveAfter jsonwalk.Node
	for member := range s.Members() {
		switch string(member) {
		case "actions":
			for range s.Elements() {
				c.actions = append(c.actions, s.Text())
			}
		case "importing":
			c.importing = s.Node(jsonwalk.Shape{}).Kind == jsonwalk.Object
		case "before":
			c.before = readAttributes(s)
		case "after":
			c.after = readAttributes(s)
		case "after_unknown":
			unknown = s.Node(attributeShape())
		case "before_sensitive":
			sensitiveBefore = s.Node(attributeShape())
		case "after_sensitive":
			sensitiveAfter = s.Node(attributeShape())
		}
	}
	if c.before.Kind == jsonwalk.Object {
		markFlagged(&c.before, sensitiveBefore, jsonwalk.Sensitive)
	}
	if c.after.Kind == jsonwalk.Object {
		markFlagged(&c.after, unknown, jsonwalk.Unknown)
		markFlagged(&c.after, sensitiveAfter, jsonwalk.Sensitive)
	}
}

func (c *resourceChange) action() (action ownership.Action, replaces bool) {
	creates := slices.Contains(c.actions, "create")
	switch {
	case creates && len(c.actions) > 1:
		return ownership.Keep, true
	case creates:
		return ownership.Create, false
	case slices.Contains(c.actions, "delete"):
		return ownership.Delete, false
	case slices.Contains(c.actions, "forget"):
		return ownership.Forget, false
	case c.importing:
		return ownership.Import, false
	}
	return ownership.Keep, false
}

func (p *plan) changes() []declare.Change {
	if len(p.planned) == 0 {
		return p.refreshOnly()
	}
	stored := map[object]jsonwalk.Node{}
	for _, c := range p.drifted {
		stored[c.object] = c.before
	}
	changes := make([]declare.Change, 0, len(p.planned))
	for _, c := range p.planned {
		change := declare.Change{
			Stored:     p.instance(c.resourceType, c.address, stored[c.object]),
			Before:     p.instance(c.resourceType, c.address, c.before),
			Superseded: c.deposed != "",
		}
		change.Action, change.Replaces = c.action()
		if change.Action != ownership.Delete && change.Action != ownership.Forget {
			change.After = p.instance(c.resourceType, c.address, c.after)
		}
		if change.Before != nil || change.After != nil {
			changes = append(changes, change)
		}
	}
	return changes
}

// refreshOnly lists the state that a plan without changes was made against. Its prior_state is
// already refreshed, so what the drift says was stored comes first.
func (p *plan) refreshOnly() (changes []declare.Change) {
	listed := map[object]bool{}
	keep := func(o object, resourceType string, attributes jsonwalk.Node) {
		if in := p.instance(resourceType, o.address, attributes); in != nil && !listed[o] {
			listed[o] = true
			changes = append(changes, declare.Change{Action: ownership.Keep, Stored: in, Superseded: o.deposed != ""})
		}
	}
	for _, c := range p.drifted {
		keep(c.object, c.resourceType, c.before)
	}
	for _, in := range p.prior {
		keep(object{in.Address, in.deposed}, in.Type, in.Outputs)
	}
	return changes
}

// instance returns nil for a null, and for another provider's type.
func (p *plan) instance(resourceType, address string, attributes jsonwalk.Node) *declare.Instance {
	if attributes.Kind != jsonwalk.Object || !declare.Relevant(resourceType) {
		return nil
	}
	if p.redacted {
		forgetDigests(&attributes)
	}
	in := &declare.Instance{Type: resourceType, Address: address, Block: declare.BlockOf(address), Inputs: attributes, Outputs: attributes}
	if block, ok := p.config.blocks[in.Block]; ok {
		in.Config, in.Provider = block, block.provider().alias
	} else {
		in.Provider = p.config.soleAlias(resourceType)
	}
	return in
}

// isComplete trusts the plan's "complete" member. A plan without one must list all that the code
// and the state have, but for the code under the optional addresses.
func (p *plan) isComplete(optional []string) bool {
	succeeded := p.found && !p.errored
	if !succeeded || p.isRefreshOnly() {
		return false
	}
	if p.complete != nil {
		return *p.complete
	}
	listed := map[string]bool{}
	for _, c := range p.planned {
		listed[c.address], listed[c.previous], listed[declare.BlockOf(c.address)] = true, true, true
	}
	for block := range p.config.blocks {
		holdsBlock := func(address string) bool { return strings.HasPrefix(block+".", address+".") }
		if !listed[block] && !slices.ContainsFunc(optional, holdsBlock) {
			return false
		}
	}
	return len(p.config.blocks) > 0 && !slices.ContainsFunc(p.prior, func(in *instance) bool { return !listed[in.Address] })
}

// isRefreshOnly reports whether the plan lists no resource, although its stack may have some.
func (p *plan) isRefreshOnly() bool {
	stackIsEmpty := p.hasCode && len(p.config.blocks)+len(p.prior)+len(p.drifted) == 0
	listsNothing := p.found && len(p.planned) == 0
	return listsNothing && !p.errored && !stackIsEmpty
}
