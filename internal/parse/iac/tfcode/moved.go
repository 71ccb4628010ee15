package tfcode

import (
	"maps"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

var movedSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "from", Required: true}, {Name: "to", Required: true}}}

// move is a moved block. Each side is a resource or a module, without instance keys.
type move struct{ from, to string }

func (m *module) readMove(block *hcl.Block) hcl.Diagnostics {
	content, _, diags := block.Body.PartialContent(movedSchema)
	if diags.HasErrors() {
		return diags
	}
	address := func(side string) string {
		traversal, more := hcl.RelTraversalForExpr(content.Attributes[side].Expr)
		diags = diags.Extend(more)
		return attributeNames(traversal)
	}
	m.moves = append(m.moves, move{address("from"), address("to")})
	return diags
}

// followMoves gives a block's ignores to its old name too, which a state has until the next apply.
func (w *walker) followMoves() {
	for known, round := -1, 0; known != len(w.ignores) && round < len(w.moves); round++ { // once for each link of a chain
		known = len(w.ignores)
		for _, mv := range w.moves {
			for block, ignored := range maps.Clone(w.ignores) {
				rest, within := strings.CutPrefix(block+".", mv.to+".")
				old := strings.TrimSuffix(mv.from+"."+rest, ".")
				moved := within && !strings.HasPrefix(old, mv.to+".")
				if moved && w.ignores[old] == nil {
					w.ignores[old] = ignored
				}
			}
		}
	}
}
