package tfcode

import (
	"maps"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
)

var movedSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "from", Required: true}, {Name: "to", Required: true}}}

// move is a moved block. Each side is the address of a resource or a module, or of one instance.
type move struct{ from, to string }

func (m *module) readMove(block *hcl.Block) hcl.Diagnostics {
	content, _, diags := block.Body.PartialContent(movedSchema)
	if diags.HasErrors() {
		return diags
	}
	address := func(side string) (text string) {
		traversal, more := hcl.RelTraversalForExpr(content.Attributes[side].Expr)
		diags = diags.Extend(more)
		for _, step := range traversal {
			switch step := step.(type) {
			case hcl.TraverseAttr:
				text += "." + step.Name
			case hcl.TraverseIndex:
				text += instanceKey(step.Key)
			}
		}
		return strings.TrimPrefix(text, ".")
	}
	m.moves = append(m.moves, move{address("from"), address("to")})
	return diags
}

// instanceKey formats a count index or a for_each key as addresses do.
func instanceKey(key cty.Value) string {
	switch {
	case isString(key):
		return declare.QuotedKey(key.AsString())
	case key.Type() == cty.Number && !key.IsNull():
		return "[" + key.AsBigFloat().Text('f', -1) + "]"
	}
	return ""
}

// formerAddress returns what an address was before the move, if the move concerns it.
func (mv move) formerAddress(address string) (_ string, isMoved bool) {
	rest, isWithin := strings.CutPrefix(address, mv.to)
	endsAtStep := rest == "" || rest[0] == '.' || rest[0] == '['
	if !isWithin || !endsAtStep {
		return "", false
	}
	former := mv.from + rest
	return former, !strings.HasPrefix(former+".", mv.to+".")
}

// followMoves gives what is known of each address to its old one too, which a state has until the next apply.
func followMoves[V any](byAddress map[string]V, moves []move) {
	for known, round := -1, 0; known != len(byAddress) && round < len(moves); round++ { // once for each link of a chain
		known = len(byAddress)
		added := map[string]V{}
		for address, value := range byAddress {
			for _, mv := range moves {
				former, isMoved := mv.formerAddress(address)
				if _, isTaken := byAddress[former]; isMoved && !isTaken {
					added[former] = value
				}
			}
		}
		maps.Copy(byAddress, added)
	}
}
