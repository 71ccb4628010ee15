package tfcode

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
)

const kubernetesProvider = "kubernetes"

var providerSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "alias"}, {Name: "ignore_labels"}, {Name: "ignore_annotations"}}}

// providerIgnores holds the regular expressions of each provider configuration, under its name in a
// module: "kubernetes" or "kubernetes.ALIAS".
type providerIgnores map[string]map[label.Field][]string

// kubernetesProviders is one module's use of the Kubernetes provider.
type kubernetesProviders struct {
	configured providerIgnores
	users      map[resource]string          // the configuration of each typed resource
	passes     map[string]map[string]string // by module call, from the called module's names to this one's
	warnings   []string
}

func newKubernetesProviders() kubernetesProviders {
	return kubernetesProviders{configured: providerIgnores{}, users: map[resource]string{}, passes: map[string]map[string]string{}}
}

func (k *kubernetesProviders) readProvider(block *hcl.Block) hcl.Diagnostics {
	if block.Labels[0] != kubernetesProvider {
		return nil
	}
	content, _, diags := block.Body.PartialContent(providerSchema)
	name := kubernetesProvider
	if alias, ok := content.Attributes["alias"]; ok {
		text, _ := constantString(alias.Expr)
		name += "." + text
	}
	if k.configured[name] == nil {
		k.configured[name] = map[label.Field][]string{}
	}
	for _, field := range []label.Field{label.FieldLabels, label.FieldAnnotations} {
		setting, ok := content.Attributes[declare.ProviderIgnores[field]]
		if !ok {
			continue
		}
		expressions, constant := constantStrings(setting.Expr)
		k.configured[name][field] = expressions
		if !constant {
			k.warnings = append(k.warnings, fmt.Sprintf(
				"%v: %s is not a list of constants, so it is not fully known; ignore those keys with a rule in the policy", setting.Range, setting.Name))
		}
	}
	return diags
}

// constantStrings returns the constants of a list, and whether it has nothing else.
func constantStrings(expr hcl.Expression) (texts []string, whole bool) {
	elements, diags := hcl.ExprList(expr)
	for _, element := range elements {
		if text, ok := constantString(element); ok {
			texts = append(texts, text)
		}
	}
	return texts, !diags.HasErrors() && len(texts) == len(elements)
}

func (k *kubernetesProviders) readResource(r resource, provider *hcl.Attribute) {
	if _, typed := catalog.TerraformKind(r.resourceType); typed && provider != nil {
		k.users[r] = reference(provider.Expr)
	} else if typed {
		k.users[r] = cmp.Or(k.users[r], kubernetesProvider) // an override keeps the provider
	}
}

func (k *kubernetesProviders) readCall(name string, providers *hcl.Attribute) {
	if providers == nil {
		return
	}
	k.passes[name] = map[string]string{}
	pairs, _ := hcl.ExprMap(providers.Expr) // Terraform itself rejects anything else
	for _, pair := range pairs {
		k.passes[name][reference(pair.Key)] = reference(pair.Value)
	}
}

// visible returns the configurations that the module's resources can use.
func (k *kubernetesProviders) visible(inherited providerIgnores) providerIgnores {
	all := providerIgnores{}
	maps.Copy(all, inherited)
	maps.Copy(all, k.configured)
	return all
}

// passed returns the configurations that a called module receives.
func (k *kubernetesProviders) passed(call string, visible providerIgnores) providerIgnores {
	given := providerIgnores{kubernetesProvider: visible[kubernetesProvider]}
	for theirs, ours := range k.passes[call] {
		given[theirs] = visible[ours]
	}
	return given
}

// reference formats a reference to a provider, such as kubernetes.east.
func reference(expr hcl.Expression) string {
	traversal, _ := hcl.RelTraversalForExpr(expr)
	return attributeNames(traversal)
}

func attributeNames(traversal hcl.Traversal) string {
	var names []string
	for _, step := range traversal {
		if attribute, ok := step.(hcl.TraverseAttr); ok {
			names = append(names, attribute.Name)
		}
	}
	return strings.Join(names, ".")
}
