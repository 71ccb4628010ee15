package pulumi

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

const providerPrefix = "pulumi:providers:"

// resource is one resource of a state, or one side of a preview's step. It implements declare.Config.
type resource struct {
	file *File

	urn, token, id string
	provider       string // its provider's URN
	line           ownership.Line

	custom, external, delete, pendingReplacement bool

	inputs, outputs jsonwalk.Node
	ignoreChanges   [][]string
	secretOutputs   []string // additionalSecretOutputs
	// formerDefaults is set for the old side of a step, if its provider's default labels may have been others.
	formerDefaults *jsonwalk.Node
}

func (f *File) readResource(s *jsonwalk.Stream) *resource {
	r := &resource{file: f}
	for member := range s.Members() {
		switch string(member) {
		case "urn":
			r.urn = s.Text()
		case "type":
			r.token = s.Text()
		case "id":
			r.id = s.Text()
		case "provider":
			reference := s.Text() // URN::ID
			r.provider = reference[:max(0, strings.LastIndex(reference, "::"))]
		case "sourcePosition":
			r.line = lineOf(s.Text())
		case "custom":
			r.custom = s.Bool()
		case "external":
			r.external = s.Bool()
		case "delete":
			r.delete = s.Bool()
		case "pendingReplacement":
			r.pendingReplacement = s.Bool()
		case "inputs":
			r.inputs = f.properties.read(s)
		case "outputs":
			r.outputs = f.properties.read(s)
		case "additionalSecretOutputs":
			for range s.Elements() {
				r.secretOutputs = append(r.secretOutputs, s.Text())
			}
		case "ignoreChanges":
			for range s.Elements() {
				r.ignoreChanges = append(r.ignoreChanges, declare.ParsePath(s.Text()))
			}
		}
	}
	if f.lineage == "" && r.urn != "" {
		u := parseURN(r.urn)
		f.lineage = u.project + "/" + u.stack
	}
	if strings.HasPrefix(r.token, providerPrefix) && !r.delete {
		f.providers[r.urn] = f.properties.providerInputs(r.inputs)
	}
	return r
}

// lineOf reads a position such as "project:///index.ts#27,23". Any other, as of a file outside the project, gives no line.
func lineOf(position string) ownership.Line {
	parsed, err := url.Parse(position)
	if err != nil || parsed.Scheme != "project" {
		return ownership.Line{}
	}
	number, _, _ := strings.Cut(parsed.Fragment, ",")
	line, err := strconv.Atoi(number)
	if err != nil || line < 1 {
		return ownership.Line{}
	}
	return ownership.Line{File: strings.TrimPrefix(parsed.Path, "/"), Line: line}
}

// instance returns nil for a component, a provider, and another cloud's resource.
func (f *File) instance(r *resource) *declare.Instance {
	isCustom := r != nil && r.custom
	if isCustom && !r.external && !strings.HasPrefix(r.token, "pulumi:") {
		f.builder.NoteManaged()
	}
	if !isCustom || !declare.Relevant(r.token) {
		return nil
	}
	in := &declare.Instance{Type: r.token, Address: r.urn, Inputs: r.inputs, Outputs: r.outputs, Config: r, Line: r.line}
	// Only the inputs tell what the user marked: providers mark whole outputs by themselves.
	unmark(&in.Outputs, jsonwalk.Sensitive)
	// An output that is also an input is the user's map, so naming it is the user's mark.
	for _, name := range r.secretOutputs {
		if n := in.Inputs.Member(loadVocabulary().terraform[name]); n != nil {
			n.Marks |= jsonwalk.Sensitive
		}
	}
	if r.id != "" && r.id != unknownValue {
		in.Inputs.Kind = jsonwalk.Object // the id goes here because a preview may have no outputs
		in.Inputs.Children = append(in.Inputs.Children, jsonwalk.Node{Name: "id", Kind: jsonwalk.String, Text: r.id})
	}
	if name := parseURN(r.provider).name; !isDefaultProvider(name) {
		in.Provider = name
	}
	return in
}

// isDefaultProvider recognises "default" and "default_9_35_0".
func isDefaultProvider(name string) bool {
	version, versioned := strings.CutPrefix(name, "default_")
	if versioned {
		return strings.IndexAny(version, "0123456789") == 0
	}
	return name == "default"
}

func (r *resource) Default(attribute string) (value string, ok bool) {
	if r.inputs.Get(attribute).Is(jsonwalk.Unknown) {
		return "", false
	}
	if inputs, listed := r.file.providers[r.provider]; listed {
		if n := inputs.Get(attribute); !n.Is(jsonwalk.Unknown) {
			value = n.Text
		}
	} else if n := r.file.config.Get("gcp:" + attribute); isDefaultProvider(parseURN(r.provider).name) && n.Text != hiddenSecret {
		value = n.Text // a preview leaves out the providers that do not change
	}
	return value, true
}

// DefaultLabels goes by the stack's configuration for a default provider that a preview leaves out, as it does those that do not change.
func (r *resource) DefaultLabels() jsonwalk.Node {
	inputs, isListed := r.file.providers[r.provider]
	switch {
	case r.formerDefaults != nil:
		return *r.formerDefaults
	case isListed:
		return inputs.Get("default_labels")
	case r.provider == "" || isDefaultProvider(parseURN(r.provider).name):
		return r.file.defaultLabels
	}
	return jsonwalk.Node{Marks: jsonwalk.Unknown}
}

// Sets is true, since Pulumi's inputs have only what the code sets.
func (r *resource) Sets([]string, declare.Position) bool { return true }

// Computes is false because Pulumi marks every unknown value as such.
func (r *resource) Computes([]string) bool { return false }

// urn is "urn:pulumi:STACK::PROJECT::PARENT$TYPE::NAME".
type urn struct{ stack, project, name string }

func parseURN(text string) (u urn) {
	u.stack, text, _ = strings.Cut(strings.TrimPrefix(text, "urn:pulumi:"), "::")
	u.project, text, _ = strings.Cut(text, "::")
	_, u.name, _ = strings.Cut(text, "::")
	return u
}
