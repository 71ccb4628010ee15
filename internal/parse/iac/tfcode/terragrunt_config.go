package tfcode

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// maxConfigs bounds the files that one unit reads, since one may read itself.
const maxConfigs = 200

// config is one of Terragrunt's files. Its functions that run a program, or ask the environment, give unknown values.
type config struct {
	*frame
	body *hclsyntax.Body
	unit *unit
	// terragruntDir is what its paths are relative to: the unit's directory, unless it was read by a function.
	terragruntDir string
	// includedFrom has the directories of the includes that it is or has, by name.
	includedFrom  map[string]string
	mergeStrategy string
}

func (e *evaluation) openConfig(path, terragruntDir string, u *unit) (*config, error) {
	resolved, err := e.checkout.locateCode(path)
	if err != nil {
		return nil, fmt.Errorf("reading Terragrunt's configuration: %w", err)
	}
	f, err := e.checkout.parsed(resolved)
	if err != nil {
		return nil, err
	}
	body, isNative := f.body.(*hclsyntax.Body)
	u.opened++
	if !isNative || u.opened > maxConfigs {
		return nil, fmt.Errorf("%s is JSON, or past the limit of %d files for one unit", path, maxConfigs)
	}
	e.notePaths(resolved)
	c := &config{body: body, unit: u, terragruntDir: terragruntDir, includedFrom: map[string]string{}}
	m := &module{dir: filepath.Dir(path), locals: map[string]hclsyntax.Expression{}}
	for _, locals := range c.blocks("locals") {
		_ = m.add(locals) // only a moved block can fail
	}
	c.frame = e.newFrame(&node{module: m}, "")
	c.config, c.library = c, e.functions.NewChild()
	c.library.Functions = c.functionsOfTerragrunt()
	return c, nil
}

// blocks returns those of one type. c may be nil.
func (c *config) blocks(blockType string) (found []*hcl.Block) {
	if c == nil {
		return nil
	}
	for _, b := range c.body.Blocks {
		if b.Type == blockType {
			found = append(found, b.AsHCLBlock())
		}
	}
	return found
}

func (c *config) inputs() labelMap {
	if inputs := c.body.Attributes["inputs"]; inputs != nil {
		return site{expr: inputs.Expr, scope: c.top}.evaluateMap(0)
	}
	return labelMap{hasAllKeys: true}
}

// asObject returns the file as other files see it. Its other parts are unknown.
func (c *config) asObject() site {
	parts := map[string]hclsyntax.Expression{"locals": objectOf(c.node.locals, c.body.SrcRange)}
	for _, name := range []string{"inputs", "terraform", "remote_state", "generate", "dependency", "dependencies"} {
		parts[name] = unknownExpr
	}
	if inputs := c.body.Attributes["inputs"]; inputs != nil && len(c.blocks("include")) == 0 {
		parts["inputs"] = inputs.Expr
	}
	return site{expr: objectOf(parts, c.body.SrcRange), scope: c.top}
}

// objectOf builds an object that no file has.
func objectOf(items map[string]hclsyntax.Expression, at hcl.Range) hclsyntax.Expression {
	at.Filename = templateName(at.Filename)
	object := &hclsyntax.ObjectConsExpr{SrcRange: at, OpenRange: at}
	for _, name := range sortedKeys(items) {
		object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: &hclsyntax.LiteralValueExpr{Val: cty.StringVal(name)}, ValueExpr: items[name]})
	}
	return object
}

// expose binds "include" to the files that the unit includes.
func (c *config) expose(includes map[string]site) {
	if only, isUnnamed := includes[""]; isUnnamed {
		c.top.bound = map[string]binding{"include": {value: only.value(), from: only}}
		return
	}
	if len(includes) < len(c.blocks("include")) {
		return
	}
	bound, references := map[string]binding{}, map[string]hclsyntax.Expression{}
	for name, included := range includes {
		bound[name] = binding{value: included.value(), from: included}
		references[name] = &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: name}}}
	}
	all := site{expr: objectOf(references, c.body.SrcRange), scope: c.top.with(bound)}
	c.top.bound = map[string]binding{"include": {value: all.value(), from: all}}
}

// readConfig returns the file at a path as read_terragrunt_config() gives it, or the zero site.
func (f *frame) readConfig(path cty.Value) site {
	name, isKnown := textOf(path)
	if f.config == nil || !isKnown {
		return site{}
	}
	u, name := f.config.unit, absolute(f.config.terragruntDir, name)
	if _, wasRead := u.read[name]; !wasRead {
		u.read[name] = site{}
		if c, err := f.openConfig(name, filepath.Dir(name), u); err == nil {
			u.read[name] = c.asObject()
		}
	}
	return u.read[name]
}

func (c *config) functionsOfTerragrunt() map[string]function.Function {
	known := func(path string) cty.Value {
		if path == "" {
			return cty.DynamicVal
		}
		return cty.StringVal(filepath.ToSlash(path))
	}
	constant := func(path string) function.Function {
		return ofTexts(0, func([]string) (cty.Value, error) { return known(path), nil })
	}
	ofInclude := func(path func(includeDir string) string) function.Function {
		return ofTexts(0, func(names []string) (cty.Value, error) {
			if dir := c.includeDir(names); dir != "" {
				return known(path(dir)), nil
			}
			return cty.DynamicVal, nil
		})
	}
	functions := map[string]function.Function{
		"get_terragrunt_dir":          constant(c.terragruntDir),
		"get_original_terragrunt_dir": constant(c.unit.dir),
		"get_parent_terragrunt_dir":   ofInclude(func(dir string) string { return dir }),
		"path_relative_to_include":    ofInclude(func(dir string) string { return RelativePath(dir, c.terragruntDir) }),
		"path_relative_from_include":  ofInclude(func(dir string) string { return RelativePath(c.terragruntDir, dir) }),
		"find_in_parent_folders":      ofTexts(0, func(args []string) (cty.Value, error) { return known(c.findInParents(args)), nil }),
		"read_terragrunt_config":      anyFunction(1, func(args []cty.Value) (cty.Value, error) { return c.readConfig(args[0]).value(), nil }),
	}
	if _, err := os.Stat(filepath.Join(c.checkout.Top, ".git")); err == nil {
		functions["get_repo_root"] = constant(c.checkout.Top)
		functions["get_path_from_repo_root"] = constant(c.checkout.Relative(c.terragruntDir))
		functions["get_path_to_repo_root"] = constant(RelativePath(c.terragruntDir, c.checkout.Top))
	}
	maps.Copy(functions, c.fileFunctions(func(path string) string { return absolute(c.node.dir, path) }))
	return functions
}

// includeDir returns the directory of the include that has one of the names, or of the only one. It is "" if there is none.
func (c *config) includeDir(names []string) string {
	if len(names) > 0 {
		return c.includedFrom[names[0]]
	}
	if dir := c.includedFrom[""]; dir != "" || len(c.blocks("include")) != 1 {
		return dir
	}
	return strings.Join(slices.Collect(maps.Values(c.includedFrom)), "")
}

// findInParents takes a file's name, and what to return if no folder of the checkout has it.
func (c *config) findInParents(args []string) string {
	name, fallback := unitFile, ""
	if len(args) > 0 {
		name = args[0]
	}
	if len(args) > 1 {
		fallback = args[1]
	}
	for dir := c.terragruntDir; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if _, err := c.checkout.locateCode(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return fallback
}
