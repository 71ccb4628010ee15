package terraform

import (
	"fmt"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// instanceKey formats a count index or a for_each key as addresses do.
func instanceKey(key jsonwalk.Node) string {
	switch key.Kind {
	case jsonwalk.Number:
		return "[" + key.Text + "]"
	case jsonwalk.String:
		return declare.QuotedKey(key.Text)
	default:
		return ""
	}
}

// withKey completes an address from Terraform 0.12, which left the key out.
func withKey(address string, key jsonwalk.Node) string {
	if strings.HasSuffix(address, "]") {
		return address
	}
	return address + instanceKey(key)
}

// providerAlias returns the alias in `provider["HOST/NAMESPACE/TYPE"].ALIAS`, or in the
// `provider.TYPE.ALIAS` of Terraform 0.12.
func providerAlias(address string) string {
	if at := strings.LastIndex(address, `provider["`); at >= 0 {
		_, alias, _ := strings.Cut(address[at:], `"].`)
		return alias
	}
	_, provider, _ := strings.Cut(address, "provider.")
	_, alias, _ := strings.Cut(provider, ".")
	return alias
}

// movedBlock returns the code that keeps a renamed resource. Few types can be moved to another
// type, but all can be removed from the state and imported.
func movedBlock(from, to *declare.Instance) string {
	if from.Type == to.Type {
		return fmt.Sprintf("moved {\n  from = %s\n  to   = %s\n}", from.Address, to.Address)
	}
	return fmt.Sprintf("removed {\n  from = %s\n  lifecycle {\n    destroy = false\n  }\n}\n\nimport {\n  to = %s\n  id = %q\n}",
		from.Block, to.Address, from.Outputs.Get("id").Text)
}
