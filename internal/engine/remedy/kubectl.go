package remedy

import (
	"encoding/json"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// kubectl returns the one command that makes all of the edits to a Kubernetes object's own maps, if there is one.
// It names the context as "gcloud container clusters get-credentials" does.
func kubectl(resource, assetType string, edits []Edit) (string, bool) {
	cluster, path, _ := strings.Cut(resource, "/k8s/")
	parts, inCluster := match("//container.googleapis.com/projects/{project}/locations/{location}/clusters/{name}", cluster)
	at := slices.IndexFunc(catalog.Kinds(), func(k *catalog.Kind) bool { return k.Asset.Name == assetType })
	if !inCluster || at < 0 {
		return "", false
	}
	kind := catalog.Kinds()[at]
	object, named := match(kind.Path("{namespace}", "{name}"), path)
	patch, editable := mergePatch(edits)
	if !named || !editable {
		return "", false
	}
	objectType := strings.TrimSuffix(strings.ToLower(kind.Name)+"."+kind.Group, ".core")
	words := []string{"kubectl", "patch", objectType, object["{name}"], parts.fill("--context=gke_{project}_{location}_{name}", verbatim)}
	if namespace := object["{namespace}"]; namespace != "" {
		words = append(words, "--namespace="+namespace)
	}
	return shellescape.QuoteCommand(append(words, "--type=merge", "--patch", patch)), true
}

// mergePatch returns a JSON merge patch, in which null removes a key. It leaves templates alone, since
// a change to one starts a rollout.
func mergePatch(edits []Edit) (string, bool) {
	type metadata = map[label.Field]map[string]*string
	byField := metadata{}
	for _, e := range edits {
		isOwnMap := e.Field == label.FieldLabels || e.Field == label.FieldAnnotations
		if !isOwnMap || !e.Want.Value.Whole() {
			return "", false
		}
		if byField[e.Field] == nil {
			byField[e.Field] = map[string]*string{}
		}
		byField[e.Field][e.Key] = e.Want.Text()
	}
	patch, err := json.Marshal(map[string]metadata{"metadata": byField})
	return string(patch), err == nil
}
