package tfcode

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// scope is the place in which an expression is evaluated: an instance of a module, and the names that are bound there.
type scope struct {
	*frame
	outer *scope
	bound map[string]binding
	// traced keeps the members of the collections that were traced here.
	traced map[hclsyntax.Expression]members
}

// binding is what "each", "count" or a loop's variable stands for.
type binding struct {
	value cty.Value
	// from is where the value is made, if that is known. Of a pair, it is where its "value" is.
	from   site
	isPair bool
}

func (s *scope) with(bound map[string]binding) *scope {
	return &scope{frame: s.frame, outer: s, bound: bound}
}

func (s *scope) lookUp(name string) (binding, bool) {
	for ; s != nil; s = s.outer {
		if b, isBound := s.bound[name]; isBound {
			return b, true
		}
	}
	return binding{}, false
}

// value returns the value of an expression, or an unknown one if that fails.
func (s *scope) value(expr hclsyntax.Expression) cty.Value {
	value, _ := s.try(expr)
	return value
}

// try is value, and also reports whether Terraform would accept the expression.
func (s *scope) try(expr hclsyntax.Expression) (value cty.Value, isValid bool) {
	if s.stopped.Err() != nil {
		return cty.DynamicVal, true
	}
	defer func() {
		if recover() != nil { // as cty does on some odd mixes of types
			value, isValid = cty.DynamicVal, true
		}
	}()
	value, diags := expr.Value(s.context(expr))
	if diags.HasErrors() {
		return cty.DynamicVal, false
	}
	if text, _ := value.Unmark(); isString(text) && len(text.AsString()) > maxTextBytes {
		s.exceed("a text in it is over 16 MiB")
	}
	return value, true
}

// context gives an expression the values that it refers to, and evaluates no others.
func (s *scope) context(expr hclsyntax.Expression) *hcl.EvalContext {
	ctx := s.library.NewChild()
	ctx.Variables = map[string]cty.Value{}
	groups := map[string]map[string]cty.Value{}
	for _, reference := range s.referencesOf(expr) {
		root, name := reference.RootName(), nameAt(reference, 1)
		if b, isBound := s.lookUp(root); isBound {
			ctx.Variables[root] = b.value
		} else if name == "" {
			ctx.Variables[root] = cty.DynamicVal
		} else {
			if groups[root] == nil {
				groups[root] = map[string]cty.Value{}
			}
			groups[root][name] = s.named(root, name)
		}
	}
	for root, values := range groups {
		if _, isUsedWhole := ctx.Variables[root]; !isUsedWhole {
			ctx.Variables[root] = cty.ObjectVal(values)
		}
	}
	return ctx
}

// nameAt returns the attribute or the key of a traversal's step, or "".
func nameAt(traversal hcl.Traversal, i int) string {
	if i >= len(traversal) {
		return ""
	}
	switch step := traversal[i].(type) {
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		name, _ := textOf(step.Key)
		return name
	}
	return ""
}
