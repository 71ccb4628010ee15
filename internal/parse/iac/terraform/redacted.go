package terraform

import (
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// forgetDigests makes unknown each sensitive value of a redacted plan.
func forgetDigests(n *jsonwalk.Node) {
	for i := range n.Children {
		child := &n.Children[i]
		child.Marks |= n.Marks & jsonwalk.Sensitive
		if child.IsScalar() && child.Is(jsonwalk.Sensitive) {
			*child = jsonwalk.Node{Name: child.Name, Kind: jsonwalk.Null, Marks: child.Marks | jsonwalk.Unknown}
			forgetMergedMap(n, child.Name)
		}
		forgetDigests(child)
	}
}

// forgetMergedMap makes terraform_labels or the like unknown beside a map that is one digest, since
// the resource's own keys could not be told from the provider's defaults.
func forgetMergedMap(block *jsonwalk.Node, hidden string) {
	for i, sibling := range block.Children {
		merges, isMerged := strings.CutPrefix(sibling.Name, "terraform_")
		if isMerged && strings.HasSuffix(hidden, merges) {
			block.Children[i].Marks |= jsonwalk.Unknown
		}
	}
}
