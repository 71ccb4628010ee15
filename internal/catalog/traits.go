package catalog

import (
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Additive returns how a tool treats the map on an instance that has an effective_ map.
func (m *Map) Additive(tool ownership.Tool) ownership.Traits {
	t := m.additive
	t.SkipsEmpty = tool != ownership.Pulumi
	return t
}

// Authoritative returns how a provider treats the map on an instance without an effective_ map.
func (m *Map) Authoritative() ownership.Traits { return m.authoritative }

func (m *Map) readTraits(terraformType string, table [][]string) {
	m.authoritative.Authoritative = true
	for _, row := range table {
		if !label.Pattern(row[0]).Match(terraformType) || !label.Pattern(row[1]).Match(strings.Join(m.Path, ".")) {
			continue
		}
		for model, t := range map[string]*ownership.Traits{"additive": &m.additive, "authoritative": &m.authoritative} {
			if label.Pattern(row[2]).Match(model) {
				t.OnlyIfSet = t.OnlyIfSet || strings.Contains(row[3], "only-if-set")
				t.MissesLoneEmpty = t.MissesLoneEmpty || strings.Contains(row[3], "misses-lone-empty")
				t.Replaces = t.Replaces || strings.Contains(row[3], "replaces")
				t.Unrepaired = t.Unrepaired || strings.Contains(row[3], "unrepaired")
				t.Hidden = append(t.Hidden, patterns(row[4])...)
			}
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
	// KubernetesTemplate is the templates within typed resources. The provider hides the Job
	// controller's keys. It does remove restartedAt, but a rollout restart is no label edit.
	KubernetesTemplate = ownership.Traits{
		Authoritative: true,
		Hidden:        label.Patterns{"kubectl.kubernetes.io/restartedAt", "controller-uid", "job-name", "batch.kubernetes.io/*"},
	}
	// KubernetesPatch is kubernetes_labels, kubernetes_annotations and Pulumi's Patch types.
	KubernetesPatch = ownership.Traits{Partial: true}
	// KubernetesPulumi is Pulumi's other types.
	KubernetesPulumi = ownership.Traits{}
)
