package declare

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// These types keep Kubernetes objects as text. Each object becomes an instance of its own, whose
// attributes are the object.
const (
	kubectlType = "kubectl_manifest"
	helmType    = "helm_release"
)

// maskedValue begins what either provider writes in place of a sensitive value.
const maskedValue = "(sensitive value"

var objectShape = sync.OnceValue(func() jsonwalk.Shape { return Shape()["manifest"] })

func (in *Instance) isRendered() bool { return in.renderedBy != nil }

// objects returns one instance for each object in the instance's text, or nil if it has none that can be read.
func (in *Instance) objects() (objects []*Instance) {
	if in == nil || in.isRendered() {
		return nil
	}
	var text jsonwalk.Node
	var found []jsonwalk.Node
	switch in.Type {
	case kubectlType:
		text = in.Inputs.Get("yaml_body_parsed")
		found = kubectlObject(known(text))
	case helmType:
		text = in.Inputs.Get("manifest")
		found = helmObjects(known(text))
	}
	for _, object := range found {
		if object.Get("kind").Text == "" {
			continue
		}
		markMasked(&object)
		if text.Is(jsonwalk.Sensitive) {
			object.Marks |= jsonwalk.Sensitive
		}
		one := *in
		one.Inputs, one.Outputs, one.Config, one.renderedBy = object, object, nil, in
		objects = append(objects, &one)
	}
	return objects
}

func kubectlObject(text string) []jsonwalk.Node {
	var object any
	if yaml.Unmarshal([]byte(text), &object) != nil {
		return nil
	}
	encoded, err := json.Marshal(object)
	if err != nil {
		return nil
	}
	return []jsonwalk.Node{jsonwalk.NewStream(strings.NewReader(string(encoded))).Node(objectShape())}
}

func helmObjects(text string) (objects []jsonwalk.Node) {
	s := jsonwalk.NewStream(strings.NewReader(text))
	for range s.Members() {
		objects = append(objects, s.Node(objectShape()))
	}
	if s.Err() != nil {
		return nil
	}
	return objects
}

func markMasked(n *jsonwalk.Node) {
	if strings.Contains(n.Text, maskedValue) {
		n.Text, n.Marks = "", jsonwalk.Unknown|jsonwalk.Sensitive
	}
	for i := range n.Children {
		markMasked(&n.Children[i])
	}
}

func hasMasked(n jsonwalk.Node) bool {
	return n.Is(jsonwalk.Unknown) || slices.ContainsFunc(n.Children, hasMasked)
}

// noteUnwatchedObject reports an object whose kind is not listed, or that has a value which cannot be compared.
func (b *Builder) noteUnwatchedObject(in *Instance, isListed bool) {
	switch kind := in.attribute("kind"); {
	case strings.HasSuffix(kind, "List"):
		b.doc.Unwatched.Add(iac.UnwatchedMap{Type: in.Type, Map: kind + ".items.metadata.labels", Resources: 1})
	case !isListed && in.hasLabels():
		b.doc.Unwatched.Add(iac.UnwatchedMap{Type: in.Type, Map: kind + ".metadata.labels", Resources: 1})
	case isListed && hasMasked(in.Inputs):
		b.doc.Unwatched.Add(iac.UnwatchedMap{Type: in.Type, Map: kind + ".metadata (its sensitive values only)", Resources: 1})
	}
}

// renderedPlace returns what the resource in code tells of an object's metadata.
func (in *Instance) renderedPlace() jsonwalk.Node {
	resource, own := in.renderedBy, in.Inputs.Get("metadata", "namespace")
	namespace := cmp.Or(resource.attribute("override_namespace"), known(own))
	if !own.Is(jsonwalk.Unknown) {
		namespace = cmp.Or(namespace, resource.attribute("namespace"))
	}
	return jsonwalk.Node{Kind: jsonwalk.Object, Children: []jsonwalk.Node{
		{Name: "namespace", Kind: jsonwalk.String, Text: namespace},
		{Name: "uid", Kind: jsonwalk.String, Text: cmp.Or(resource.attribute("live_uid"), resource.attribute("uid"))},
	}}
}

// renderedSources finds an object's maps. Neither provider keeps the live ones.
func (in *Instance) renderedSources(kind *catalog.Kind) (sources []source) {
	for _, m := range kind.Maps {
		path := objectMapPath(manifestType, m)[1:]
		src := source{field: m.Field, path: path, traits: catalog.KubectlManifest, user: in.Inputs.Get(path...), uncompared: in.ignoredFields(path)}
		if in.Type == helmType {
			src.traits, src.uncompared = catalog.HelmRelease, catalog.HelmsOwnKeys
		}
		if in.hasUnknownMaps {
			src.user = jsonwalk.Node{Marks: jsonwalk.Unknown}
		}
		src.live.Marks = jsonwalk.Unknown
		sources = append(sources, src)
	}
	return sources
}

// ignoredFields returns what the dotted paths of ignore_fields cover of the map at path.
func (in *Instance) ignoredFields(path []string) (keys label.Patterns) {
	prefix := strings.Join(path, ".") + "."
	for _, field := range in.renderedBy.Inputs.Get("ignore_fields").Children {
		if key, isKey := strings.CutPrefix(field.Text, prefix); isKey {
			keys = append(keys, label.Pattern(key), label.Pattern(key+".*"))
		} else if strings.HasPrefix(prefix, field.Text+".") {
			keys = append(keys, Wildcard)
		}
	}
	return keys
}

// ofEachObject returns what a change does to each object of its resource. It returns the change itself if that has none.
func (c Change) ofEachObject(tool ownership.Tool) (changes []Change) {
	stored, before, after := c.Stored.objects(), c.Before.objects(), c.After.objects()
	if len(stored)+len(before)+len(after) == 0 {
		return []Change{c}
	}
	if isKnownAfterApply := c.After != nil && len(after) == 0; isKnownAfterApply {
		for _, object := range before {
			unknown := *object
			unknown.Address, unknown.Block, unknown.hasUnknownMaps = c.After.Address, c.After.Block, true
			after = append(after, &unknown)
		}
	}
	var order []string
	byObject := map[string]*Change{}
	changeOf := func(object *Instance) *Change {
		id := strings.Join([]string{object.attribute("apiVersion"), object.attribute("kind"), object.attribute("metadata", "name")}, " ")
		if s := resolve(object, tool); s.located() {
			id = s.identity()
		}
		if byObject[id] == nil {
			byObject[id], order = &Change{Action: c.Action, Replaces: c.Replaces, Superseded: c.Superseded}, append(order, id)
		}
		return byObject[id]
	}
	for _, object := range stored {
		changeOf(object).Stored = object
	}
	for _, object := range before {
		changeOf(object).Before = object
	}
	for _, object := range after {
		changeOf(object).After = object
	}
	for _, id := range order {
		one := *byObject[id]
		switch isUpdate := c.Before != nil && c.After != nil; {
		case isUpdate && one.After == nil:
			one.Action, one.Replaces = ownership.Delete, false
		case isUpdate && one.Before == nil && len(before) > 0:
			one.Action, one.Replaces = ownership.Create, false
		}
		changes = append(changes, one)
	}
	return changes
}
