package tfcode

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
)

// ignoredPaths reads the value of ignore_changes.
func ignoredPaths(expr hcl.Expression) (paths [][]string, diags hcl.Diagnostics) {
	if hcl.ExprAsKeyword(expr) == "all" {
		return [][]string{{declare.Wildcard}}, nil
	}
	elements, diags := hcl.ExprList(expr)
	for _, element := range elements {
		path, more := ignoredPath(element)
		paths, diags = append(paths, path), diags.Extend(more)
	}
	return paths, diags
}

// ignoredPath splits one entry of ignore_changes into its steps.
func ignoredPath(expr hcl.Expression) (path []string, diags hcl.Diagnostics) {
	// JSON has to quote a reference, and code from before Terraform 0.12 did too.
	if text, quoted := constantString(expr); quoted {
		if text == declare.Wildcard {
			return []string{declare.Wildcard}, nil
		}
		expr, diags = hclsyntax.ParseExpression([]byte(text), expr.Range().Filename, expr.Range().Start)
		if diags.HasErrors() {
			return nil, diags
		}
	}
	traversal, diags := hcl.RelTraversalForExpr(expr)
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			path = append(path, step.Name)
		case hcl.TraverseIndex:
			if isString(step.Key) {
				path = append(path, step.Key.AsString())
			} else if step.Key.Type() == cty.Number {
				path = append(path, declare.IndexStep(step.Key.AsBigFloat().String()))
			}
		}
	}
	return path, diags
}

func constantString(expr hcl.Expression) (string, bool) {
	value, diags := expr.Value(nil)
	if diags.HasErrors() || !isString(value) {
		return "", false
	}
	return value.AsString(), true
}

func isString(v cty.Value) bool { return v.IsKnown() && !v.IsNull() && v.Type() == cty.String }
