package tfcode

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// frame is one instance of a module, or one of Terragrunt's files.
type frame struct {
	*evaluation
	node *node
	// address is what the addresses of its resources begin with.
	address string
	// call is the block that makes it, and caller the scope of that block's arguments. The root has neither.
	call   block
	caller *scope
	// isHypothetical means that it stands for any instance of a call whose instances are not known.
	isHypothetical bool
	// config is set for a file of Terragrunt's.
	config *config

	top      *scope
	library  *hcl.EvalContext
	values   map[string]cty.Value // by reference, such as "local.labels"
	children map[string]*expandedCall
	defaults map[string]labelMap // by provider
}

func (e *evaluation) newFrame(n *node, address string) *frame {
	f := &frame{evaluation: e, node: n, address: address, library: e.functions, values: map[string]cty.Value{}}
	f.top = &scope{frame: f}
	return f
}

// visit calls do for the frame and all below it.
func (f *frame) visit(do func(*frame)) {
	do(f)
	for _, name := range sortedKeys(f.node.children) {
		for _, child := range f.expandCall(name).frames {
			child.visit(do)
		}
	}
}

// named returns the value of a reference such as local.NAME. Those of resources and data sources are unknown.
func (f *frame) named(root, name string) cty.Value {
	reference := root + "." + name
	if value, isKept := f.values[reference]; isKept {
		return value
	}
	value := cty.DynamicVal
	f.values[reference] = value // which ends a cycle
	switch {
	case root == "local" && f.node.locals[name] != nil:
		value = f.top.value(f.node.locals[name])
	case root == "var" && f.node.variables[name] != nil:
		value = f.variable(name)
	case root == "module" && f.node.children[name] != nil:
		value = f.expandCall(name).outputs()
	case reference == "terraform.workspace", reference == "tofu.workspace":
		value = f.workspace
	case reference == "path.module":
		value = cty.StringVal(RelativePath(f.rootDir, f.node.dir))
	case reference == "path.root":
		value = cty.StringVal(".")
	}
	f.values[reference] = value
	return value
}

// repetition is one instance of a block.
type repetition struct {
	// key is null for a block without count or for_each, and unknown if the instances are.
	key   cty.Value
	scope *scope
}

// expand returns the instances of a block. If they are not known, it returns one that stands for all.
func (f *frame) expand(b block) (all []repetition) {
	if count := b.attribute("count"); count != nil {
		all = f.top.expandCount(count)
	} else if forEach := b.attribute("for_each"); forEach != nil {
		all = f.top.expandEach(forEach, "each")
	} else {
		all = []repetition{{cty.NullVal(cty.String), f.top}}
	}
	f.instances += len(all)
	if f.instances > maxInstances {
		f.exceed("it has over 200,000 instances")
		return nil
	}
	return all
}

func (s *scope) expandCount(expr hclsyntax.Expression) (all []repetition) {
	indexed := func(index cty.Value) repetition {
		return repetition{index, s.with(map[string]binding{"count": {value: cty.ObjectVal(map[string]cty.Value{"index": index})}})}
	}
	value, _ := s.value(expr).Unmark()
	value, err := convert.Convert(value, cty.Number)
	if err != nil || !value.IsKnown() || value.IsNull() {
		return []repetition{indexed(cty.UnknownVal(cty.Number))}
	}
	count, _ := value.AsBigFloat().Int64()
	for i := range min(count, maxInstances+1) {
		all = append(all, indexed(cty.NumberIntVal(i)))
	}
	return all
}

// expandEach binds a name to the key and the value of each element of a collection.
func (s *scope) expandEach(expr hclsyntax.Expression, name string) (all []repetition) {
	source := site{expr: expr, scope: s}
	collection, marks := s.value(expr).Unmark()
	if !isCollection(collection) {
		return []repetition{{cty.DynamicVal, s.with(map[string]binding{name: {value: cty.DynamicVal, from: source.part()}})}}
	}
	for key, value := range collection.Elements() {
		pair := cty.ObjectVal(map[string]cty.Value{"key": key.WithMarks(marks), "value": value.WithMarks(marks)})
		all = append(all, repetition{key, s.with(map[string]binding{name: {value: pair, from: source.elementAt(collection, key), isPair: true}})})
	}
	return all
}

// expandedCall is the instances of one call.
type expandedCall struct {
	call   block
	in     *frame
	keys   []cty.Value
	frames []*frame
	// isExpanded is false while its count or for_each is being evaluated.
	isExpanded bool
}

func (f *frame) expandCall(name string) *expandedCall {
	if f.children[name] != nil {
		return f.children[name]
	}
	if f.children == nil {
		f.children = map[string]*expandedCall{}
	}
	c := &expandedCall{call: f.node.calls[name], in: f}
	f.children[name] = c
	for _, each := range f.expand(c.call) {
		child := f.newFrame(f.node.children[name], f.address+"module."+name+instanceKey(each.key)+".")
		child.call, child.caller, child.isHypothetical = c.call, each.scope, f.isHypothetical || !each.key.IsKnown()
		c.keys, c.frames = append(c.keys, each.key), append(c.frames, child)
	}
	c.isExpanded = true
	return c
}

// single returns the frame of a call that has neither count nor for_each, or nil.
func (c *expandedCall) single() *frame {
	if len(c.keys) == 1 && c.keys[0].IsNull() {
		return c.frames[0]
	}
	return nil
}

// outputs returns the value of a reference to the call.
func (c *expandedCall) outputs() cty.Value {
	switch {
	case !c.isExpanded, len(c.keys) == 1 && !c.keys[0].IsKnown():
		return cty.DynamicVal
	case c.single() != nil:
		return c.single().outputs()
	}
	var list []cty.Value
	byKey := map[string]cty.Value{}
	for i, child := range c.frames {
		key, _ := textOf(c.keys[i])
		byKey[key] = child.outputs()
		list = append(list, byKey[key])
	}
	if count := c.call.attribute("count"); count != nil {
		return cty.TupleVal(list).WithMarks(c.in.top.value(count).Marks())
	}
	return cty.ObjectVal(byKey).WithMarks(c.in.top.value(c.call.attribute("for_each")).Marks())
}

func (f *frame) outputs() cty.Value {
	values := map[string]cty.Value{}
	for _, name := range sortedKeys(f.node.outputs) {
		output := f.node.outputs[name]
		values[name] = cty.DynamicVal
		if expr := output.attribute("value"); expr != nil {
			values[name] = markIfSensitive(f.top.value(expr), output)
		}
	}
	return cty.ObjectVal(values)
}
