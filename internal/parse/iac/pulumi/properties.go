package pulumi

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// How Pulumi writes what JSON cannot.
const (
	signatureKey    = "4dabf18193072939515e22adb298388d"
	secretSignature = "1b47061264138c4ac30d75fd1eb44270"
	unknownValue    = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
	hiddenSecret    = "[secret]"   // in a preview
	defaultsKey     = "__defaults" // the bridge's bookkeeping, which turns up inside maps
)

// vocabulary is the properties worth reading, and Terraform's name for each.
type vocabulary struct {
	shape     jsonwalk.Shape
	terraform map[string]string
}

var loadVocabulary = sync.OnceValue(func() vocabulary {
	v := vocabulary{terraform: map[string]string{}}
	wanted := declare.Shape()
	wanted.Add("default_labels")
	delete(wanted, "manifest") // Terraform's alone, and already in camel case
	delete(wanted, "object")
	v.shape = v.translate(wanted)
	// Pulumi names a block that repeats in the plural.
	for name, below := range wanted {
		if plural := propertyName(name) + "s"; len(below) > 0 && v.terraform[plural] == "" {
			v.terraform[plural], v.shape[plural] = name, v.shape[propertyName(name)]
		}
	}
	return v
})

// translate converts a shape to Pulumi's names, and lets a secret stand in for any part of it.
func (v vocabulary) translate(shape jsonwalk.Shape) jsonwalk.Shape {
	if shape == nil {
		return nil
	}
	translated := jsonwalk.Shape{signatureKey: nil, "plaintext": nil, "ciphertext": nil}
	for name, below := range shape {
		v.terraform[propertyName(name)] = name
		translated[propertyName(name)] = v.translate(below)
	}
	return translated
}

// propertyName returns Pulumi's name for a Terraform attribute.
func propertyName(attribute string) string {
	if rest, ok := strings.CutPrefix(attribute, "terraform_"); ok {
		attribute = "pulumi_" + rest
	}
	return catalog.CamelCase(attribute)
}

// properties reads inputs and outputs under Terraform's names, with secrets and unknowns as marks.
type properties struct {
	inner   *jsonwalk.Stream // for JSON within strings
	damaged bool             // a plaintext was not JSON
}

func (p *properties) read(s *jsonwalk.Stream) jsonwalk.Node {
	shape := loadVocabulary().shape
	n := s.Search(shape, declare.IsLabelOrTagMap)
	p.normalise(&n, shape)
	return n
}

// normalise rewrites n in place. Where the shape is nil, names are the user's keys and stay as they are.
func (p *properties) normalise(n *jsonwalk.Node, shape jsonwalk.Shape) {
	for n.Kind == jsonwalk.Object && n.Get(signatureKey).Text == secretSignature {
		p.unwrap(n, shape)
	}
	switch n.Text {
	case unknownValue:
		*n = jsonwalk.Node{Name: n.Name, Kind: jsonwalk.Null, Marks: n.Marks | jsonwalk.Unknown}
	case hiddenSecret:
		*n = jsonwalk.Node{Name: n.Name, Kind: jsonwalk.Null, Marks: jsonwalk.Unknown | jsonwalk.Sensitive}
	}
	n.Children = slices.DeleteFunc(n.Children, func(child jsonwalk.Node) bool { return child.Name == defaultsKey })
	for i := range n.Children {
		child, below := &n.Children[i], shape
		if n.Kind == jsonwalk.Object && shape != nil {
			below, child.Name = shape[child.Name], cmp.Or(loadVocabulary().terraform[child.Name], child.Name)
		}
		p.normalise(child, below)
	}
}

// unwrap replaces a secret with its value. An encrypted one keeps its ciphertext, which at least
// tells when the value changes.
func (p *properties) unwrap(n *jsonwalk.Node, shape jsonwalk.Shape) {
	value := jsonwalk.Node{Kind: jsonwalk.String, Text: n.Get("ciphertext").Text, Marks: jsonwalk.Unknown}
	if plaintext := n.Get("plaintext"); plaintext.Kind == jsonwalk.String {
		var ok bool
		value, ok = p.parse(plaintext.Text, shape)
		p.damaged = p.damaged || !ok
	}
	value.Name = n.Name
	value.Marks |= jsonwalk.Sensitive
	*n = value
}

func (p *properties) parse(text string, shape jsonwalk.Shape) (n jsonwalk.Node, ok bool) {
	if p.inner == nil {
		p.inner = new(jsonwalk.Stream)
	}
	p.inner.Reset(strings.NewReader(text))
	n = p.inner.Search(shape, declare.IsLabelOrTagMap)
	return n, p.inner.Err() == nil
}

// providerInputs decodes defaultLabels, which some SDKs hand to the provider as a string of JSON.
func (p *properties) providerInputs(inputs jsonwalk.Node) jsonwalk.Node {
	labels := inputs.Member("default_labels")
	isText := labels != nil && labels.Kind == jsonwalk.String
	if isText && !labels.Is(jsonwalk.Unknown) {
		if decoded, ok := p.parse(labels.Text, nil); ok {
			labels.Kind, labels.Text, labels.Children = decoded.Kind, "", decoded.Children
			p.normalise(labels, nil)
		}
	}
	return inputs
}

// configuredLabels decodes the default labels of a stack's configuration.
func (p *properties) configuredLabels(setting jsonwalk.Node) jsonwalk.Node {
	p.normalise(&setting, nil)
	setting.Name = "default_labels"
	labels := p.providerInputs(jsonwalk.Node{Kind: jsonwalk.Object, Children: []jsonwalk.Node{setting}}).Get(setting.Name)
	if labels.IsScalar() {
		return jsonwalk.Node{Marks: jsonwalk.Unknown}
	}
	return labels
}

func unmark(n *jsonwalk.Node, mark jsonwalk.Marks) {
	n.Marks &^= mark
	for i := range n.Children {
		unmark(&n.Children[i], mark)
	}
}
