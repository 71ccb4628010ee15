package tfcode

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
)

// Uses has a digest of all that each block computes, other than its known labels. If an edit leaves them as
// they were, it changes nothing but those labels. The key names the block for people.
type Uses map[string][sha256.Size]byte

// Uses returns ErrTooLarge past a limit.
func (r *Result) Uses(ctx context.Context) (Uses, error) {
	u := &useReader{result: r, uses: Uses{}, digests: map[use][sha256.Size]byte{}}
	err := r.top.run(ctx, func() error {
		r.top.instances = 0
		r.top.visit(u.addFrame)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return u.uses, nil
}

type useReader struct {
	result *Result
	uses   Uses
	// labels has the expressions of the label maps of the instance that is being read.
	labels []hcl.Range
	// digests keeps those of the expressions whose value is not known.
	digests map[use][sha256.Size]byte
	// readsLabels means that what is being written leads to an attribute such as effective_labels.
	readsLabels bool
}

// use is an expression, and whether labels are read from its value.
type use struct {
	site
	readsLabels bool
}

// plainReference finds a variable or a local, whatever its name.
var plainReference = regexp.MustCompile(`\b(?:var|local)\.[\w-]+`)

// labelAttribute finds a step to a map of a resource, as in google_storage_bucket.a.labels.
var labelAttribute = regexp.MustCompile(`[."]\w*(?:labels|annotations)\b`)

func (u *useReader) add(name string, write func(io.Writer)) {
	sum := sha256.New()
	write(sum)
	u.uses[name] = [sha256.Size]byte(sum.Sum(nil))
}

func (u *useReader) addFrame(f *frame) {
	n := f.node
	for _, name := range sortedKeys(n.resources) {
		u.addInstances(f, name, n.resources[name], func(w io.Writer, p place, address string) { u.writeResource(w, p, u.result.Instances[address]) })
	}
	for _, name := range sortedKeys(n.calls) {
		u.addInstances(f, "module."+name, n.calls[name], func(w io.Writer, p place, _ string) {
			if n.children[name] == nil { // anything may come of its arguments, and of the defaults that it inherits
				u.writeBlock(w, p)
				u.writeDefaults(w, f, sortedKeys(n.providers)...)
			}
		})
	}
	for i, b := range n.others {
		name := fmt.Sprintf("%s.%s (%d)", b.Type, strings.Join(b.Labels, "."), i+1)
		u.addInstances(f, name, block{b}, func(w io.Writer, p place, _ string) { u.writeBlock(w, p) })
	}
	for name, b := range n.providers {
		u.add(f.address+"provider."+name, func(w io.Writer) { u.writeBlock(w, place{b, f.top}, "default_labels") })
	}
	for name, b := range n.variables {
		u.add("the validation of "+f.address+"var."+name, func(w io.Writer) { u.writeBlock(w, place{b, f.top}, "default", "type") })
	}
	if f.caller == nil {
		u.addRoot(f)
	}
}

// addRoot adds what reaches beyond the root's own resources.
func (u *useReader) addRoot(f *frame) {
	for name, b := range f.node.outputs {
		u.add("output."+name, func(w io.Writer) { u.writeBlock(w, place{b, f.top}) })
	}
	u.add("the backend or another setting", func(w io.Writer) {
		for _, b := range f.node.settings {
			u.writeBlock(w, place{block{b}, f.top})
		}
		if f.unit == nil {
			return
		}
		for _, c := range f.unit.configs {
			for _, blockType := range []string{"terraform", "remote_state", "generate", "dependency", "include"} {
				for _, b := range c.blocks(blockType) {
					u.writeBlock(w, place{block{b}, c.top}, "contents")
				}
			}
		}
	})
}

func (u *useReader) addInstances(f *frame, name string, b block, write func(w io.Writer, p place, address string)) {
	for _, each := range f.expand(b) {
		address := f.address + name + instanceKey(each.key)
		u.add(address, func(w io.Writer) {
			if !each.key.IsKnown() {
				u.write(w, site{expr: cmp.Or(b.attribute("count"), b.attribute("for_each")), scope: f.top})
			}
			write(w, place{b, each.scope}, address)
		})
	}
}

// writeResource leaves out the labels that were evaluated. in is nil if none were.
func (u *useReader) writeResource(w io.Writer, p place, in *Instance) {
	if in == nil {
		u.writeBlock(w, p)
		mayTakeDefaults := len(declare.MapPaths(p.block[0].Labels[0])) > 0 || p.block.rawAttribute("labels") != nil
		if mayTakeDefaults {
			u.writeDefaults(w, p.scope.frame, providerOf(p.block))
		}
		return
	}
	for _, field := range slices.Sorted(maps.Keys(in.Maps)) {
		m := in.Maps[field]
		if m.source.expr != nil && !m.source.isPart {
			u.labels = append(u.labels, m.source.expr.Range())
		}
		for _, unknown := range m.unknowns {
			u.write(w, unknown)
		}
	}
	u.writeBlock(w, p)
	u.labels = nil
}

func (u *useReader) writeDefaults(w io.Writer, f *frame, providers ...string) {
	for _, provider := range append(providers, "google", "google-beta") {
		defaults := f.defaultLabels(provider)
		for _, key := range sortedKeys(defaults.entries) {
			fmt.Fprintf(w, "%q=%#v", key, defaults.entries[key].value)
		}
		for _, unknown := range defaults.unknowns {
			u.write(w, unknown)
		}
	}
}

func (u *useReader) writeBlock(w io.Writer, p place, except ...string) {
	attributes := p.block.attributes()
	for _, name := range sortedKeys(attributes) {
		if name != "count" && name != "for_each" && !slices.Contains(except, name) {
			u.writeArgument(w, site{expr: native(attributes[name]), scope: p.scope})
		}
	}
	for _, part := range p.block {
		body, isNative := part.Body.(*hclsyntax.Body)
		if !isNative {
			continue
		}
		for _, nested := range body.Blocks {
			u.writeNested(w, p, nested.AsHCLBlock())
		}
	}
}

func (u *useReader) writeNested(w io.Writer, outer place, nested *hcl.Block) {
	if nested.Type != "dynamic" || len(nested.Labels) == 0 {
		u.writeBlock(w, place{block{nested}, outer.scope})
		return
	}
	for _, each := range outer.expandDynamic(nested) {
		fmt.Fprint(w, "block")
		if !each.key.IsKnown() {
			u.write(w, site{expr: (block{nested}).attribute("for_each"), scope: outer.scope})
		}
		u.writeBlock(w, place{block{nested}, each.scope})
	}
}

// writeArgument is write without the label maps, which may lie within an argument, as they do in a manifest.
func (u *useReader) writeArgument(w io.Writer, s site) {
	at := s.expr.Range()
	if slices.Contains(u.labels, at) {
		return
	}
	holdsLabels := slices.ContainsFunc(u.labels, at.Overlaps)
	switch expr := s.expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		if holdsLabels {
			for _, item := range expr.Items {
				u.write(w, s.at(item.KeyExpr))
				u.writeArgument(w, s.at(item.ValueExpr))
			}
			return
		}
	case *hclsyntax.TupleConsExpr:
		if holdsLabels {
			for _, element := range s.all(expr.Exprs) {
				u.writeArgument(w, element)
			}
			return
		}
	}
	u.write(w, s)
}

// write writes an expression's value, or if that is not known, all that it is computed from.
func (u *useReader) write(w io.Writer, s site) {
	if s.expr == nil {
		return
	}
	s.isPart = false
	if value, _ := s.value().UnmarkDeep(); value.IsWhollyKnown() {
		fmt.Fprintf(w, "%#v", value)
		return
	}
	outer := u.readsLabels
	u.readsLabels = outer || labelAttribute.Match(plainReference.ReplaceAll(s.text(), nil))
	key := use{s, u.readsLabels}
	if _, isKept := u.digests[key]; !isKept {
		u.digests[key] = [sha256.Size]byte{} // which ends a cycle
		sum := sha256.New()
		u.writeInputs(sum, s)
		u.digests[key] = [sha256.Size]byte(sum.Sum(nil))
	}
	u.readsLabels = outer
	fmt.Fprintf(w, "%x", u.digests[key])
}

// text returns the expression as it is written, or nil if no file has it.
func (s site) text() []byte {
	at := s.expr.Range()
	if f, err := s.scope.checkout.parsed(at.Filename); err == nil {
		return at.SliceBytes(f.text)
	}
	return nil
}

func (u *useReader) writeInputs(w io.Writer, s site) {
	if reference, isReference := s.expr.(*hclsyntax.ScopeTraversalExpr); isReference {
		u.writeReferred(w, s, reference.Traversal)
		return
	}
	fmt.Fprintf(w, "%q", s.text())
	for _, reference := range s.scope.referencesOf(s.expr) {
		u.write(w, s.at(&hclsyntax.ScopeTraversalExpr{Traversal: reference, SrcRange: reference.SourceRange()}))
	}
}

// writeReferred writes what a reference with an unknown value leads to.
func (u *useReader) writeReferred(w io.Writer, s site, reference hcl.Traversal) {
	f, name := s.scope.frame, nameAt(reference, 1)
	b, isBound := s.scope.lookUp(reference.RootName())
	switch next := s.step(); {
	case next.expr != nil:
		u.write(w, next)
	case isBound:
		u.write(w, b.from)
	case reference.RootName() == "module" && f.node.children[name] != nil:
		for _, child := range f.expandCall(name).frames {
			for _, output := range sortedKeys(child.node.outputs) {
				u.write(w, site{expr: child.node.outputs[output].attribute("value"), scope: child.top})
			}
		}
	case u.readsLabels:
		u.writeLabels(w, f, reference.RootName()+"."+name)
	}
}

// writeLabels writes the labels of each instance of a resource.
func (u *useReader) writeLabels(w io.Writer, f *frame, resource string) {
	for _, address := range sortedKeys(u.result.Instances) {
		if address != f.address+resource && !strings.HasPrefix(address, f.address+resource+"[") {
			continue
		}
		in := u.result.Instances[address]
		for _, field := range slices.Sorted(maps.Keys(in.Maps)) {
			for _, name := range sortedKeys(in.Maps[field].Keys) {
				fmt.Fprintf(w, "%q=%q", name, in.Maps[field].Keys[name].Value)
			}
		}
	}
}
