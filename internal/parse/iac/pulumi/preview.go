package pulumi

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// step is one operation of a preview.
type step struct {
	op       string
	old, new *resource
	reasons  []string // the properties that differ
}

// actions leaves out reads and refreshes, and the steps that are only parts of a "replace".
var actions = map[string]ownership.Action{
	"same":               ownership.Keep,
	"update":             ownership.Keep,
	"replace":            ownership.Keep,
	"create":             ownership.Create,
	"import":             ownership.Import,
	"import-replacement": ownership.Import,
	"delete":             ownership.Delete,
}

func (f *File) readSteps(s *jsonwalk.Stream) {
	for range s.Elements() {
		var st step
		for member := range s.Members() {
			switch string(member) {
			case "op":
				st.op = s.Text()
			case "urn": // many files have steps, but only a preview's have URNs
				f.preview = strings.HasPrefix(s.Text(), "urn:pulumi:") || f.preview
			case "diffReasons":
				for range s.Elements() {
					st.reasons = append(st.reasons, s.Text())
				}
			case "oldState":
				st.old = f.readResource(s)
			case "newState":
				st.new = f.readResource(s)
			}
		}
		f.steps = append(f.steps, st)
	}
}

func (f *File) readDiagnostics(s *jsonwalk.Stream) {
	for range s.Elements() {
		d := s.Node(jsonwalk.Shape{"severity": {}, "message": {}})
		// Terraform's diagnostics have a summary in place of a message.
		isError := d.Get("severity").Text == "error" && d.Get("message").Text != ""
		f.failed = f.failed || isError
	}
}

func (f *File) changes() (changes []declare.Change) {
	formerProviders := map[string]jsonwalk.Node{} // their inputs, by URN
	for _, st := range f.steps {
		if st.old != nil && strings.HasPrefix(st.old.token, providerPrefix) {
			formerProviders[st.old.urn] = f.properties.providerInputs(st.old.inputs)
		}
	}
	for _, st := range f.steps {
		if st.old != nil {
			st.old.formerDefaults = st.formerDefaults(formerProviders)
		}
		action, ok := actions[st.op]
		dropsExternal := st.old != nil && st.old.external && st.new == nil
		if !ok || dropsExternal {
			continue
		}
		if st.op == "replace" && st.new != nil {
			st.new.id = "" // any id is still the old resource's
		}
		c := declare.Change{Action: action, Before: f.instance(st.old), Replaces: st.op == "replace"}
		if action == ownership.Delete {
			c.Superseded = c.Before != nil && st.old.delete
		} else {
			c.After = f.instance(st.new)
		}
		if c.After != nil {
			c.After.Outputs = outcome(c.Before, c.After)
		}
		if c.Before != nil || c.After != nil {
			changes = append(changes, c)
		}
	}
	return changes
}

// formerDefaults returns the default labels that a step's resource had, or nil if they are those that it has. A
// preview has no step for a default provider, so a change to its labels shows only in those of its resources.
func (st step) formerDefaults(providers map[string]jsonwalk.Node) *jsonwalk.Node {
	if inputs, isListed := providers[st.old.provider]; isListed {
		return new(inputs.Get("default_labels"))
	}
	keepsOwnLabels := st.op != "same" && st.new != nil && reflect.DeepEqual(st.old.inputs.Get("labels"), st.new.inputs.Get("labels"))
	switch {
	case keepsOwnLabels && slices.Contains(st.reasons, "pulumiLabels"), keepsOwnLabels && slices.Contains(st.reasons, "effectiveLabels"):
		return &jsonwalk.Node{Marks: jsonwalk.Unknown}
	case keepsOwnLabels && len(st.reasons) == 0:
		return &jsonwalk.Node{}
	}
	return nil
}

// outcome returns the outputs that a step can be trusted for. Those in its new state are missing,
// or copied from the old one, so they tell which maps the provider computes but not what they will hold.
func outcome(before, after *declare.Instance) jsonwalk.Node {
	model := after.Outputs
	if len(model.Children) == 0 && before != nil {
		model = before.Outputs
	}
	if len(model.Children) == 0 {
		return jsonwalk.Node{}
	}
	model.Marks |= jsonwalk.Unknown
	return model
}

// aliasOption returns the resource option that keeps a renamed resource. A whole URN covers a
// change of name, type and parent alike.
func aliasOption(from, _ *declare.Instance) string {
	return fmt.Sprintf("aliases: [%q]", from.Address)
}
