package tfcode

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
)

// Values carry two kinds of mark: an iac.Variable for each root variable that they rest on, and sensitive.
type sensitiveMark struct{}

var sensitive = sensitiveMark{}

func markIfSensitive(value cty.Value, declaration block) cty.Value {
	if declaration.constantIs("sensitive", true) || declaration.constantIs("ephemeral", true) {
		return value.Mark(sensitive)
	}
	return value
}

func (b block) constantIs(name string, want bool) bool {
	expr := b.rawAttribute(name)
	if expr == nil {
		return false
	}
	value, _ := expr.Value(nil)
	text, _ := textOf(value)
	return text == fmt.Sprint(want)
}

// variablesIn returns, in order, the root variables among some marks.
func variablesIn(marks ...cty.ValueMarks) (variables []iac.Variable) {
	for _, some := range marks {
		for mark := range some {
			if v, isVariable := mark.(iac.Variable); isVariable {
				variables = append(variables, v)
			}
		}
	}
	slices.SortFunc(variables, iac.CompareVariables)
	return slices.Compact(variables)
}

type variableType struct {
	cty.Type
	defaults *typeexpr.Defaults
	isValid  bool
}

func (e *evaluation) typeOf(declaration block) variableType {
	t, isKept := e.types[declaration[0]]
	if isKept {
		return t
	}
	t = variableType{Type: cty.DynamicPseudoType, isValid: true}
	if expr := declaration.rawAttribute("type"); expr != nil {
		var diags hcl.Diagnostics
		t.Type, t.defaults, diags = typeexpr.TypeConstraintWithDefaults(expr)
		t.isValid = !diags.HasErrors()
		// Terraform still takes these from before there were element types.
		if bare, isBare := map[string]cty.Type{"map": cty.Map(cty.DynamicPseudoType), "list": cty.List(cty.DynamicPseudoType)}[hcl.ExprAsKeyword(expr)]; isBare {
			t.Type, t.isValid = bare, true
		}
	}
	e.types[declaration[0]] = t
	return t
}

func (t variableType) convert(value cty.Value) cty.Value {
	if !t.isValid {
		return cty.DynamicVal
	}
	if t.defaults != nil && !value.IsNull() {
		value = t.defaults.Apply(value)
	}
	converted, err := convert.Convert(value, t.Type)
	if err != nil {
		return cty.DynamicVal
	}
	return converted
}

func (f *frame) variable(name string) cty.Value {
	declaration := f.node.variables[name]
	given, from := f.assigned(name)
	value := given.value()
	if from.expr != given.expr { // the default stands in for a null
		value = from.value().WithSameMarks(value)
	} else if f.caller == nil && from.expr == nil {
		value = f.fromEnvironment(name)
	}
	value = f.typeOf(declaration).convert(value)
	if f.caller == nil {
		value = markDeep(value, f.identify(name, from))
	}
	return markIfSensitive(value, declaration)
}

// assigned returns the expression that is given for a variable, and the one that it gets its value from.
// They have no expr if the value is not known, or is the environment's.
func (f *frame) assigned(name string) (given, from site) {
	declaration := f.node.variables[name]
	var byDefault site
	if expr := declaration.rawAttribute("default"); expr != nil {
		byDefault = site{expr: nativeConstant(expr), scope: f.top}
	}
	given, isGiven := f.givenFor(name)
	if !isGiven {
		return byDefault, byDefault
	}
	if declaration.constantIs("nullable", false) && given.value().IsNull() {
		return given, byDefault
	}
	return given, given
}

func (f *frame) givenFor(name string) (_ site, isGiven bool) {
	switch {
	case f.caller != nil:
		expr := f.call.attribute(name)
		return site{expr: expr, scope: f.caller}, expr != nil
	case f.unit != nil && f.unit.hasUnknownVariables:
		return site{}, true
	case f.given[name] != nil:
		return site{expr: f.given[name], scope: f.top}, true
	case f.checkout.getenv("TF_VAR_"+name) != "":
		return site{}, true
	case f.unit != nil:
		return f.unit.input(name)
	}
	return site{}, false
}

// fromEnvironment returns the value of TF_VAR_NAME, which is text unless the variable's type says otherwise.
func (f *frame) fromEnvironment(name string) cty.Value {
	declaration, text := f.node.variables[name], f.checkout.getenv("TF_VAR_"+name)
	if text == "" {
		return cty.DynamicVal
	}
	if declaration.rawAttribute("type") == nil || f.typeOf(declaration).IsPrimitiveType() {
		return cty.StringVal(text)
	}
	expr, diags := hclsyntax.ParseExpression([]byte(text), "TF_VAR_"+name, hcl.InitialPos)
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return f.top.value(expr)
}

// identify names a root variable together with the file that its value is from.
func (f *frame) identify(name string, from site) iac.Variable {
	v := iac.Variable{Name: name, Source: "the environment", IsAssumed: f.setInUnreadFile[name]}
	switch {
	case from.expr == nil:
	case from.scope.frame != f:
		v.Source = "inputs"
	case from.expr == f.given[name]:
		v.Source = filepath.Base(from.expr.Range().Filename)
	default:
		v.Source, v.IsAssumed = "its default", true
	}
	return v
}

// markDeep marks a value and all that is in it, so that an element keeps the mark when a function regroups it.
func markDeep(value cty.Value, mark iac.Variable) cty.Value {
	marked, _ := cty.Transform(value, func(_ cty.Path, v cty.Value) (cty.Value, error) { return v.Mark(mark), nil })
	return marked
}
