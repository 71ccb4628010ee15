package tfcode

import (
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// fileFunctions read within the checkout. A file that is not there may be made before a run, so it is unknown.
func (e *evaluation) fileFunctions(resolve func(path string) string) map[string]function.Function {
	withText := func(result func(text string) cty.Value) function.Function {
		return ofTexts(1, func(args []string) (cty.Value, error) {
			if text, isKnown := e.readText(resolve(args[0])); isKnown {
				return result(text), nil
			}
			return cty.DynamicVal, nil
		})
	}
	return map[string]function.Function{
		"file": withText(cty.StringVal), "fileexists": withText(func(string) cty.Value { return cty.True }),
		"fileset": ofTexts(2, func(args []string) (cty.Value, error) { return e.listFiles(resolve(args[0]), args[1]), nil }),
		"templatefile": anyFunction(2, func(args []cty.Value) (cty.Value, error) {
			if name, isKnown := textOf(args[0]); isKnown {
				return e.render(resolve(name), args[1]).WithSameMarks(args[0]), nil
			}
			return cty.DynamicVal, nil
		}),
	}
}

func (e *evaluation) readText(path string) (_ string, isKnown bool) {
	path, err := e.checkout.locate(path)
	// Git's own files can hold a token.
	if err != nil || slices.Contains(strings.Split(e.checkout.Relative(path), "/"), ".git") {
		return "", false
	}
	text, err := e.checkout.read(path)
	e.notePaths(path)
	return string(text), err == nil && utf8.Valid(text)
}

func (e *evaluation) listFiles(dir, pattern string) cty.Value {
	dir, err := e.checkout.locate(dir)
	if err != nil {
		return cty.DynamicVal
	}
	names, err := doublestar.Glob(os.DirFS(dir), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	if err != nil || len(names) == 0 {
		return cty.DynamicVal
	}
	var values []cty.Value
	for _, name := range names {
		values = append(values, cty.StringVal(name))
	}
	return cty.SetVal(values)
}

// render fills a template in. A template within it is unknown, so none can recurse.
func (e *evaluation) render(path string, variables cty.Value) cty.Value {
	variables, marks := variables.Unmark()
	text, isKnown := e.readText(path)
	if !isKnown || !isMap(variables) || nesting([]byte("<<T\n"+text)) > maxNesting {
		return cty.DynamicVal
	}
	template, diags := hclsyntax.ParseTemplate([]byte(text), path, hcl.InitialPos)
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	meterLoops(template)
	e.referencesOf(template)
	ctx := e.functions.NewChild()
	ctx.Variables, ctx.Functions = variables.AsValueMap(), map[string]function.Function{"templatefile": unknownFunction}
	value, diags := template.Value(ctx)
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return value.WithMarks(marks)
}
