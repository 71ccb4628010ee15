package tfcode

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// maxTraceDepth ends the trace of a reference that leads back to itself.
const maxTraceDepth = 100

// site is an expression in its scope. Tracing follows a value from site to site, back to the one that makes it.
// It decides only positions and edits: every value is HCL's own.
type site struct {
	expr  hclsyntax.Expression
	scope *scope
	// isPart means that the value is somewhere within the expression's, and can be followed no further.
	isPart bool
}

func (s site) value() cty.Value {
	if s.expr == nil || s.isPart {
		return cty.DynamicVal
	}
	return s.scope.value(s.expr)
}

func (s site) at(expr hclsyntax.Expression) site { return site{expr: expr, scope: s.scope} }
func (s site) part() site                        { return site{s.expr, s.scope, true} }

// origin returns the site that makes the value.
func (s site) origin() site {
	for range maxTraceDepth {
		next := s.step()
		if next.expr == nil {
			break
		}
		s = next
	}
	return s
}

// step returns the site whose value this one passes on, or the zero site if it makes its own.
func (s site) step() site {
	if s.isPart || s.scope.traceDepth > maxTraceDepth {
		return site{}
	}
	s.scope.traceDepth++
	defer func() { s.scope.traceDepth-- }()
	switch expr := s.expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return s.at(expr.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return s.at(expr.Wrapped)
	case *hclsyntax.ScopeTraversalExpr:
		definition, rest := s.definition(expr.Traversal)
		return definition.follow(rest)
	case *hclsyntax.RelativeTraversalExpr:
		return s.at(expr.Source).follow(expr.Traversal)
	case *hclsyntax.IndexExpr:
		return s.at(expr.Collection).memberAt(s.at(expr.Key).value())
	case *hclsyntax.ConditionalExpr:
		switch condition, _ := textOf(s.at(expr.Condition).value()); condition {
		case "true":
			return s.at(expr.TrueResult)
		case "false":
			return s.at(expr.FalseResult)
		}
	case *hclsyntax.FunctionCallExpr:
		return s.chosenArgument(expr)
	}
	return site{}
}

// definition returns the site that a reference begins with, and the steps that follow.
func (s site) definition(reference hcl.Traversal) (_ site, rest hcl.Traversal) {
	f, root, name := s.scope.frame, reference.RootName(), nameAt(reference, 1)
	b, isBound := s.scope.lookUp(root)
	switch {
	case isBound && !b.isPair:
		return b.from, reference[1:]
	case isBound && name == "value":
		return b.from, reference[2:]
	case isBound:
	case root == "local" && f.node.locals[name] != nil:
		return site{expr: f.node.locals[name], scope: f.top}, reference[2:]
	case root == "var" && f.node.variables[name] != nil:
		_, from := f.assigned(name)
		return from, reference[2:]
	case root == "module" && f.node.children[name] != nil && len(reference) > 2:
		if child := f.expandCall(name).single(); child != nil {
			return site{expr: child.node.outputs[nameAt(reference, 2)].attribute("value"), scope: child.top}, reference[3:]
		}
	}
	return site{}, nil
}

func (s site) follow(steps hcl.Traversal) site {
	for i := range steps {
		s = s.member(nameAt(steps, i))
	}
	return s
}

// chosenArgument returns the argument whose value a function returns, if it returns one.
func (s site) chosenArgument(call *hclsyntax.FunctionCallExpr) site {
	if call.ExpandFinal || len(call.Args) == 0 {
		return site{}
	}
	first := s.at(call.Args[0])
	switch call.Name {
	case meterFunction, "tomap", "tolist", "tostring", "sensitive", "nonsensitive":
		return first
	case "read_terragrunt_config":
		return s.scope.readConfig(first.value())
	case "lookup":
		if len(call.Args) == 1 {
			return site{}
		}
		key := s.at(call.Args[1]).value()
		if _, diags := hcl.Index(first.value(), key, nil); diags.HasErrors() {
			return s.at(call.Args[len(call.Args)-1])
		}
		return first.memberAt(key)
	case "try", "coalesce":
		for _, arg := range call.Args {
			value, isValid := s.scope.try(arg)
			if isValid && (call.Name == "try" || !isBlank(value)) {
				return s.at(arg)
			}
		}
	}
	return site{}
}

// members says where the elements of a collection are made. Those of a list are under their indexes.
type members map[string]site

func listOf(sites []site) members {
	list := make(members, len(sites))
	for i, s := range sites {
		list[strconv.Itoa(i)] = s
	}
	return list
}

// member returns where one element of a collection is made, or else the collection itself as a part.
func (s site) member(key string) site {
	if s.expr == nil {
		return s
	}
	origin := s.origin()
	if found, isKnown := origin.members()[key]; isKnown {
		return found
	}
	return origin.part()
}

func (s site) memberAt(key cty.Value) site {
	if text, isKnown := textOf(key); isKnown {
		return s.member(text)
	}
	return site{}
}

// elementAt is memberAt for a collection whose value is at hand. A set has lost its order, and so its sites.
func (s site) elementAt(collection, key cty.Value) site {
	if collection.Type().IsSetType() {
		return s.origin().part()
	}
	return s.memberAt(key)
}

// members returns those of a site that is an origin.
func (s site) members() members {
	if s.isPart {
		return nil
	}
	if found, isKept := s.scope.traced[s.expr]; isKept {
		return found
	}
	if s.scope.traced == nil {
		s.scope.traced = map[hclsyntax.Expression]members{}
	}
	s.scope.traced[s.expr] = nil // which ends a cycle
	var found members
	switch expr := s.expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		found = make(members, len(expr.Items))
		for _, item := range expr.Items {
			key, _ := textOf(s.at(item.KeyExpr).value())
			found[key] = s.at(item.ValueExpr)
		}
	case *hclsyntax.TupleConsExpr:
		found = listOf(s.all(expr.Exprs))
	case *hclsyntax.ForExpr:
		found = s.membersOfLoop(expr)
	case *hclsyntax.FunctionCallExpr:
		found = s.membersOfCall(expr)
	}
	s.scope.traced[s.expr] = found
	return found
}

func (s site) all(exprs []hclsyntax.Expression) (sites []site) {
	for _, expr := range exprs {
		sites = append(sites, s.at(expr))
	}
	return sites
}

func (s site) membersOfLoop(loop *hclsyntax.ForExpr) members {
	source := s.at(loop.CollExpr)
	collection, _ := source.value().Unmark()
	if loop.Group || !isCollection(collection) {
		return nil
	}
	found := members{}
	for key, value := range collection.Elements() {
		inner := s.scope.with(map[string]binding{loop.KeyVar: {value: key}, loop.ValVar: {value: value, from: source.elementAt(collection, key)}})
		if loop.CondExpr != nil {
			if isKept, _ := textOf(inner.value(loop.CondExpr)); isKept != "true" {
				continue
			}
		}
		name := strconv.Itoa(len(found))
		if loop.KeyExpr != nil {
			name, _ = textOf(inner.value(loop.KeyExpr))
		}
		found[name] = site{expr: loop.ValExpr, scope: inner}
	}
	return found
}

// element is a value together with where it is made.
type element struct {
	key   string
	value cty.Value
	from  site
}

// elements returns those of a collection, in its order.
func (e element) elements() (all []element) {
	collection, _ := e.value.Unmark()
	if !isCollection(collection) {
		return nil
	}
	for key, value := range collection.Elements() {
		name, _ := textOf(key)
		all = append(all, element{name, value, e.from.elementAt(collection, key)})
	}
	return all
}

// arguments returns those of a call, with a list in the last place expanded if the call says so.
func (s site) arguments(call *hclsyntax.FunctionCallExpr) (args []element) {
	for _, arg := range s.all(call.Args) {
		args = append(args, element{value: arg.value(), from: arg})
	}
	if last := len(args) - 1; call.ExpandFinal {
		return append(args[:last:last], args[last].elements()...)
	}
	return args
}

func (s site) membersOfCall(call *hclsyntax.FunctionCallExpr) members {
	if !slices.Contains([]string{"merge", "concat", "values", "flatten"}, call.Name) {
		return nil
	}
	byKey := members{}
	var inOrder []site
	var add func(e element)
	add = func(e element) {
		if value, _ := e.value.Unmark(); call.Name == "flatten" && isCollection(value) && !isMap(value) {
			for _, inner := range e.elements() {
				add(inner)
			}
			return
		}
		byKey[e.key], inOrder = e.from, append(inOrder, e.from)
	}
	for _, arg := range s.arguments(call) {
		for _, e := range arg.elements() {
			add(e)
		}
	}
	if call.Name == "merge" {
		return byKey
	}
	return listOf(inOrder)
}

// textOf returns a string, a number or a boolean as text.
func textOf(value cty.Value) (_ string, isKnown bool) {
	value, _ = value.Unmark()
	if !value.IsKnown() || value.IsNull() || !value.Type().IsPrimitiveType() {
		return "", false
	}
	text, err := convert.Convert(value, cty.String)
	if err != nil {
		return "", false
	}
	return text.AsString(), true
}

// isBlank reports whether coalesce() passes a value over.
func isBlank(value cty.Value) bool {
	text, isText := textOf(value)
	return value.IsNull() || isText && text == ""
}
