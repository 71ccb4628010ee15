package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Kind is one kind of Kubernetes object that Cloud Asset lists.
type Kind struct {
	Group, Name string
	Asset       *AssetType
	Terraform   []string
	// Maps has the object's own maps and those of its templates, with the traits of a typed resource.
	Maps []Map
	path string
}

// Kinds returns every kind, in the table's order.
func Kinds() []*Kind { return load().kinds }

func (t *tables) readKinds() {
	t.objectTraits = slices.DeleteFunc(slices.Clone(t.traits), func(row []string) bool { return !strings.HasPrefix(row[0], "kubernetes_") })
	for row := range rows("kubernetes.tsv") {
		asset := &AssetType{Name: row[2], Churn: strings.Contains(row[6], "churn"), Kubernetes: true}
		k := &Kind{Group: row[0], Name: row[1], Asset: asset, path: row[3], Terraform: strings.Fields(row[4])}
		k.addMetadata("", "", KubernetesTyped)
		traits := KubernetesTemplate
		traits.Unrepaired = strings.Contains(row[6], "fixed-template")
		for template := range strings.FieldsSeq(row[5]) {
			name, path, _ := strings.Cut(template, ":")
			k.addMetadata(name+".", path+".", traits)
		}
		t.assets[asset.Name] = asset
		t.kinds = append(t.kinds, k)
	}
}

// addMetadata adds the two maps of one metadata block.
func (k *Kind) addMetadata(fieldPrefix, pathPrefix string, typed ownership.Traits) {
	for _, name := range []string{"labels", "annotations"} {
		field, path := label.Field(fieldPrefix+name), pathPrefix+"metadata."+name
		k.Maps = append(k.Maps, Map{Field: field, Path: strings.Split(path, "."), usual: typed})
		k.Asset.Maps = append(k.Asset.Maps, AssetMap{Field: field, Paths: []string{CamelCase(path)}})
	}
}

// TypedTraits returns how one of the Kubernetes provider's typed resources treats a map of its kind.
func TypedTraits(terraformType string, m Map, has Has) ownership.Traits {
	m.readTraits(terraformType, load().objectTraits)
	return m.Authoritative(has)
}

// KindOf returns the kind of an apiVersion, such as "v1", "core/v1" or "apps/v1", and a kind's name.
func KindOf(apiVersion, name string) (*Kind, bool) {
	group, _, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		group = "core"
	}
	return findKind(func(k *Kind) bool { return k.Group == group && k.Name == name })
}

// TerraformKind returns the kind of one of the Kubernetes provider's typed resources.
func TerraformKind(terraformType string) (*Kind, bool) {
	if !strings.HasPrefix(terraformType, "kubernetes_") {
		return nil, false
	}
	if k, ok := findKind(func(k *Kind) bool { return slices.Contains(k.Terraform, terraformType) }); ok {
		return k, true
	}
	unversioned := versionSuffix.ReplaceAllString(terraformType, "")
	return findKind(func(k *Kind) bool { return slices.Contains(k.Terraform, unversioned) })
}

// versionSuffix must end the name: kubernetes_secret_v1_data manages no Secret's metadata.
var versionSuffix = regexp.MustCompile(`_v\d+((alpha|beta)\d+)?$`)

func findKind(matches func(*Kind) bool) (*Kind, bool) {
	if i := slices.IndexFunc(Kinds(), matches); i >= 0 {
		return Kinds()[i], true
	}
	return nil, false
}

// Path returns an object's place in its cluster. An empty namespace is "default".
func (k *Kind) Path(namespace, name string) string {
	return strings.NewReplacer("{namespace}", cmp.Or(namespace, "default"), "{name}", name).Replace(k.path)
}

// ObjectName returns the asset name of the object at a path of "projects/P/locations/L/clusters/C".
func ObjectName(cluster, path string) string {
	return "//container.googleapis.com/" + cluster + "/k8s/" + path
}

// nodeLabels are the maps of Google's node pools that become the labels of Kubernetes nodes.
var nodeLabels = label.Patterns{"node_config.labels", "config.labels", "*node_pool_config.*labels"}

// TakesKubernetesLabels reports whether one of the type's maps has Kubernetes' syntax, and not Google's.
func (t *AssetType) TakesKubernetesLabels(field label.Field) bool {
	return t.Kubernetes || nodeLabels.Match(string(field))
}
