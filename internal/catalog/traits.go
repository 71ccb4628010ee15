package catalog

import (
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Has reports whether an instance has an attribute, which shows how recent its provider is.
type Has func(attribute string) bool

// Additive returns how a tool treats the map on an instance that has an effective_ map.
func (m *Map) Additive(tool ownership.Tool, has Has) ownership.Traits {
	return m.traits(ownership.Traits{SkipsEmpty: tool != ownership.Pulumi}, "additive", has)
}

// Authoritative returns how a provider treats the map on an instance without an effective_ map.
func (m *Map) Authoritative(has Has) ownership.Traits {
	return m.traits(m.usual, "authoritative", has)
}

// DatingAttributes returns all that Additive and Authoritative may ask about.
func DatingAttributes() (attributes []string) {
	for _, row := range load().traits {
		if row[5] != "" {
			attributes = append(attributes, row[5])
		}
	}
	return attributes
}

// departure is a row of traits.tsv: a way in which a provider treats a map unusually.
type departure struct {
	model   label.Pattern
	traits  []string
	hidden  label.Patterns
	without string
}

func (m *Map) traits(t ownership.Traits, model string, has Has) ownership.Traits {
	for _, d := range m.departures {
		isLaterRelease := d.without != "" && has(d.without)
		if isLaterRelease || !d.model.Match(model) {
			continue
		}
		t.OnlyIfSet = t.OnlyIfSet || slices.Contains(d.traits, "only-if-set")
		t.MissesLoneEmpty = t.MissesLoneEmpty || slices.Contains(d.traits, "misses-lone-empty")
		t.Replaces = t.Replaces || slices.Contains(d.traits, "replaces")
		t.MayReplace = t.MayReplace || slices.Contains(d.traits, "may-replace")
		t.Unrepaired = t.Unrepaired || slices.Contains(d.traits, "unrepaired")
		t.Hidden = append(slices.Clip(t.Hidden), d.hidden...)
	}
	return t
}

func (m *Map) readTraits(terraformType string, table [][]string) {
	m.usual.Authoritative = true
	for _, row := range table {
		if label.Pattern(row[0]).Match(terraformType) && label.Pattern(row[1]).Match(strings.Join(m.Path, ".")) {
			m.Inherits = m.Inherits || strings.Contains(row[3], "inherits")
			m.departures = append(m.departures, departure{label.Pattern(row[2]), strings.Fields(row[3]), patterns(row[4]), row[5]})
		}
	}
}

// How each way of managing a Kubernetes object treats its maps.
var (
	// KubernetesTyped is Terraform's typed resources, which hide the cluster's own keys.
	KubernetesTyped = ownership.Traits{
		Authoritative: true,
		Hidden:        label.Patterns{"*kubernetes.io/*", "*deprecated.daemonset.template.generation*"},
		Shown:         label.Patterns{"app.kubernetes.io/*", "service.beta.kubernetes.io/*"},
	}
	// KubernetesTemplate is the templates within typed resources. The provider does remove restartedAt,
	// but a rollout restart is no label edit.
	KubernetesTemplate = ownership.Traits{
		Authoritative: true,
		Hidden:        label.Patterns{"kubectl.kubernetes.io/restartedAt"},
		Shown:         KubernetesTyped.Shown,
	}
	// KubectlManifest is kubectl_manifest, which compares only the keys that it declares.
	KubectlManifest = ownership.Traits{DeclaredOnly: true}
	// HelmRelease is the objects of a helm_release, which are put right only by the next upgrade.
	HelmRelease = ownership.Traits{DeclaredOnly: true, Unrepaired: true}
	// HelmsOwnKeys are those that Helm sets on an object, whatever its chart says.
	HelmsOwnKeys = label.Patterns{"app.kubernetes.io/managed-by", "meta.helm.sh/*"}
	// KubernetesPatch is kubernetes_labels, kubernetes_annotations and Pulumi's Patch types.
	KubernetesPatch = ownership.Traits{Partial: true}
	// KubernetesPulumi is Pulumi's other types.
	KubernetesPulumi = ownership.Traits{}
)
