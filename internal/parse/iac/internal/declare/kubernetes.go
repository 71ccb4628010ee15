package declare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

const (
	manifestType = "kubernetes_manifest"
	pulumiPrefix = "kubernetes:"
)

// patchMaps are the Terraform types that own keys of an object made elsewhere, and where they keep them.
var patchMaps = map[string]map[label.Field][]string{
	"kubernetes_labels":      {label.FieldLabels: {"labels"}},
	"kubernetes_annotations": {label.FieldAnnotations: {"annotations"}, label.FieldTemplateAnnotations: {"template_annotations"}},
}

// kind returns false for a kind that Cloud Asset does not list.
func (in *Instance) kind() (*catalog.Kind, bool) {
	switch token, isPulumi := strings.CutPrefix(in.Type, pulumiPrefix); {
	case isPulumi:
		apiVersion, name, _ := strings.Cut(token, ":")
		return catalog.KindOf(apiVersion, strings.TrimSuffix(name, "Patch"))
	case in.isRendered():
		return catalog.KindOf(in.attribute("apiVersion"), in.attribute("kind"))
	case patchMaps[in.Type] != nil:
		return catalog.KindOf(in.attribute("api_version"), in.attribute("kind"))
	case in.Type == manifestType:
		object := Instance{Inputs: in.Inputs.Get("manifest"), Outputs: in.Outputs.Get("object")}
		return catalog.KindOf(object.attribute("apiVersion"), object.attribute("kind"))
	}
	return catalog.TerraformKind(in.Type)
}

// resolveObject returns nil for a kind that Cloud Asset does not list.
func resolveObject(in *Instance) *subject {
	kind, listed := in.kind()
	if !listed {
		return nil
	}
	declared, live := in.Inputs, in.Outputs
	if in.Type == manifestType {
		declared, live = in.Inputs.Get("manifest"), in.Outputs.Get("object")
	}
	s := &subject{Instance: in, assetType: kind.Asset.Name}
	if in.isRendered() {
		s.locateObject(kind, declared.Get("metadata"), in.renderedPlace())
		s.sources = in.renderedSources(kind)
		return s
	}
	s.locateObject(kind, declared.Get("metadata"), live.Get("metadata"))
	for _, m := range kind.Maps {
		path := objectMapPath(in.Type, m)
		if path == nil {
			continue
		}
		src := source{field: m.Field, path: path, user: in.Inputs.Get(path...), live: live.Get(path...)}
		isPulumi := strings.HasPrefix(in.Type, pulumiPrefix)
		switch {
		case patchMaps[in.Type] != nil:
			// It never reads the keys of others.
			src.traits, src.live = catalog.KubernetesPatch, jsonwalk.Node{Marks: jsonwalk.Unknown}
		case in.Type == manifestType:
			src.traits, src.live = in.manifestTraits(path[1:]), live.Get(path[1:]...)
		case isPulumi && strings.HasSuffix(in.Type, "Patch"):
			src.traits = catalog.KubernetesPatch
		case isPulumi:
			src.traits = catalog.KubernetesPulumi
		default:
			src.traits = catalog.TypedTraits(in.Type, m, in.has)
		}
		if !live.Exists() {
			src.live.Marks |= jsonwalk.Unknown
		}
		s.sources = append(s.sources, src)
	}
	return s
}

// manifestTraits says which of a map's keys an apply leaves alone, since computed_fields covers them.
func (in *Instance) manifestTraits(path []string) (traits ownership.Traits) {
	computed := [][]string{{"metadata", "labels"}, {"metadata", "annotations"}}
	if list := in.Inputs.Get("computed_fields"); list.Kind == jsonwalk.Array {
		computed = nil
		for _, field := range list.Children {
			computed = append(computed, slices.DeleteFunc(ParsePath(field.Text), isIndexStep))
		}
	}
	for _, steps := range computed {
		switch shared := min(len(steps), len(path)); {
		case shared == 0, !slices.Equal(steps[:shared], path[:shared]):
		case len(steps) > len(path):
			traits.UnrepairedKeys = append(traits.UnrepairedKeys, label.Pattern(steps[len(path)]))
		default:
			traits.Unrepaired = true
		}
	}
	return traits
}

func (s *subject) locateObject(kind *catalog.Kind, declared, live jsonwalk.Node) {
	get := func(name string) string { return cmp.Or(known(live.Get(name)), known(declared.Get(name))) }
	switch {
	case get("name") == "":
		s.missing = "metadata.name"
	case get("namespace") == "" && declared.Get("namespace").Is(jsonwalk.Unknown):
		s.missing = "metadata.namespace"
	default:
		s.object, s.uid = &ownership.Object{Path: kind.Path(get("namespace"), get("name")), Provider: s.Provider}, get("uid")
	}
}

// ProviderIgnores names, for each map of a typed Kubernetes resource, the provider's argument that
// lists the undeclared keys to leave alone. The provider does not apply them to templates.
var ProviderIgnores = map[label.Field]string{
	label.FieldLabels:      "ignore_labels",
	label.FieldAnnotations: "ignore_annotations",
}
