package tfcode

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
)

// maxNesting bounds the brackets that are open at once, since the parser recurses for each.
const maxNesting = 500

// file is one parsed file. Its ranges name it by its real path.
type file struct {
	path string
	text []byte
	body hcl.Body
}

var byteOrderMark = []byte("\uFEFF")

func isJSON(path string) bool { return strings.HasSuffix(path, ".json") }

// parsed returns the file that has a real path.
func (c *Checkout) parsed(path string) (*file, error) {
	return cached(c, c.files, path, func() (*file, error) {
		text, err := c.read(path)
		if err != nil {
			return nil, fmt.Errorf("reading code: %w", err)
		}
		return parse(path, text)
	})
}

func parse(path string, text []byte) (*file, error) {
	switch {
	case !utf8.Valid(text):
		return nil, fmt.Errorf("%s is not UTF-8 text, the only kind that Terraform reads; save it as UTF-8, uncompressed", path)
	case nesting(text) > maxNesting:
		return nil, fmt.Errorf("%s nests brackets more than %d deep; simplify it", path, maxNesting)
	case isJSON(path):
		parsed, diags := hcljson.Parse(bytes.TrimPrefix(text, byteOrderMark), path)
		return &file{path, text, parsed.Body}, describe(diags)
	}
	parsed, diags := hclsyntax.ParseConfig(text, path, hcl.InitialPos)
	if body, isNative := parsed.Body.(*hclsyntax.Body); isNative {
		meterLoops(body)
	}
	return &file{path, text, parsed.Body}, describe(diags)
}

// nesting returns about how deep a text's brackets go.
func nesting(text []byte) (deepest int) {
	depth := 0
	for _, b := range text {
		switch b {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth = max(0, depth-1)
		}
		deepest = max(deepest, depth)
	}
	return deepest
}

// describe reports the first error, without the detail, which may quote the code.
func describe(diags hcl.Diagnostics) error {
	for _, d := range diags {
		if d.Severity == hcl.DiagError {
			return fmt.Errorf("%v: %s; `terraform validate` tells more", d.Subject, d.Summary)
		}
	}
	return nil
}

// native returns an expression in HCL's own syntax, so that one of a JSON file can be traced like any other.
func native(expr hcl.Expression) hclsyntax.Expression {
	converted := convertJSON(expr, true)
	if _, wasNative := expr.(hclsyntax.Expression); !wasNative {
		meterLoops(converted)
	}
	return converted
}

// nativeConstant is native for a place where JSON's strings are no templates: a default, or a file of variables.
func nativeConstant(expr hcl.Expression) hclsyntax.Expression { return convertJSON(expr, false) }

func convertJSON(expr hcl.Expression, hasTemplates bool) hclsyntax.Expression {
	if converted, isNative := expr.(hclsyntax.Expression); isNative {
		return converted
	}
	at := expr.Range()
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at, OpenRange: at}
		for _, pair := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: convertJSON(pair.Key, hasTemplates), ValueExpr: convertJSON(pair.Value, hasTemplates)})
		}
		return object
	}
	if elements, diags := hcl.ExprList(expr); !diags.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: at, OpenRange: at}
		for _, element := range elements {
			tuple.Exprs = append(tuple.Exprs, convertJSON(element, hasTemplates))
		}
		return tuple
	}
	value, _ := expr.Value(nil) // without a context, a string is taken as it is
	isTemplate := hasTemplates && isString(value) && (strings.Contains(value.AsString(), "${") || strings.Contains(value.AsString(), "%{"))
	if !isTemplate {
		return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: at}
	}
	template, diags := hclsyntax.ParseTemplate([]byte(value.AsString()), templateName(at.Filename), at.Start)
	if diags.HasErrors() {
		return unknownExpr
	}
	return &hclsyntax.ParenthesesExpr{Expression: template, SrcRange: at}
}

// templateSuffix marks the ranges inside a string of a JSON file. They give its line, but not its bytes.
const templateSuffix = "#template"

func templateName(path string) string { return path + templateSuffix }
