package tfcode

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// block is a block of code together with those that override it, which come later.
type block []*hcl.Block

// rawAttribute returns the last expression that is given to a name, or nil.
func (b block) rawAttribute(name string) hcl.Expression {
	for _, part := range slices.Backward(b) {
		if body, isNative := part.Body.(*hclsyntax.Body); isNative {
			if found := body.Attributes[name]; found != nil {
				return found.Expr
			}
			continue
		}
		content, _, _ := part.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
		if found := content.Attributes[name]; found != nil {
			return found.Expr
		}
	}
	return nil
}

// attribute is rawAttribute in HCL's own syntax.
func (b block) attribute(name string) hclsyntax.Expression {
	if expr := b.rawAttribute(name); expr != nil {
		return native(expr)
	}
	return nil
}

// constant returns an attribute's text, or "" if it is no constant string.
func (b block) constant(name string) (text string) {
	if expr := b.rawAttribute(name); expr != nil {
		text, _ = constantString(expr)
	}
	return text
}

// attributes returns every attribute. In JSON that includes the nested blocks.
func (b block) attributes() map[string]hcl.Expression {
	all := map[string]hcl.Expression{}
	for _, part := range b {
		found, _ := part.Body.JustAttributes() // its only complaint is of nested blocks
		for name, attribute := range found {
			all[name] = attribute.Expr
		}
	}
	return all
}

// nested returns the blocks of one type. An override that has any replaces them all.
func (b block) nested(blockType string, labels ...string) (found []*hcl.Block) {
	for _, part := range b {
		content, _, _ := part.Body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: blockType, LabelNames: labels}}})
		if len(content.Blocks) > 0 {
			found = content.Blocks
		}
	}
	return found
}

// dynamic returns the dynamic blocks that make blocks of one type.
func (b block) dynamic(blockType string) []*hcl.Block {
	return slices.DeleteFunc(slices.Clone(b.nested("dynamic", "type")), func(d *hcl.Block) bool { return d.Labels[0] != blockType })
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
