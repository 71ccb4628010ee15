package tfcode

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// providerOf returns the name of a resource's provider configuration in its module, or "" if that is no plain reference.
func providerOf(resource block) string {
	if expr := resource.rawAttribute("provider"); expr != nil {
		return reference(expr)
	}
	name, _, _ := strings.Cut(resource[0].Labels[0], "_")
	return name
}

// findProvider returns the configuration that a module knows by a name, and how many calls up it stands.
// It is nil if no module has it.
func (n *node) findProvider(name string) (_ block, levelsUp int) {
	own := n.providers[name]
	if n.parent == nil || configuresAnything(own) {
		return own, 0
	}
	call := n.parent.calls[n.names[len(n.names)-1]]
	if passed := call.rawAttribute("providers"); passed != nil {
		pairs, _ := hcl.ExprMap(passed) // Terraform itself rejects anything else
		for _, pair := range pairs {
			if reference(pair.Key) == name {
				name = reference(pair.Value)
				break
			}
		}
	}
	found, levelsUp := n.parent.findProvider(name)
	return found, levelsUp + 1
}

// configuresAnything is false for a provider block that only says what its module expects to be passed.
func configuresAnything(provider block) bool {
	for name := range provider.attributes() {
		if name != "alias" && name != "version" {
			return true
		}
	}
	return false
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
