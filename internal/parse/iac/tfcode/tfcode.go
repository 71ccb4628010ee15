// Package tfcode reads Terraform, OpenTofu and Terragrunt code: what it ignores, which labels it sets and on
// which lines, and how to edit it so that it sets others. It needs no "init", runs no program, and reads nothing
// outside its checkout. What it cannot evaluate is unknown. It brings in HCL, so the function must not import it.
//
// To follow an evaluation, read these files in order:
//
//   - module.go and calls.go: a root's files, and the modules that it calls.
//   - frame.go, variables.go and scope.go: the value of an expression in one instance of a module.
//   - trace.go: which expression made that value.
//   - labels.go: each resource's maps.
//   - edit.go and uses.go: the edits that could change a label, and what else they would change.
package tfcode

import (
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
)

// Root is a root module, or a Terragrunt unit, with the modules that it calls.
type Root struct {
	// Dir is its real path.
	Dir string
	// Ignores is not nil.
	Ignores ownership.Ignores
	Backend Backend
	// Warnings says what could not be read, such as a module that is not installed.
	Warnings []string

	checkout *Checkout
	tree     *node
	isUnit   bool
}

// Root reads the root module, or the Terragrunt unit, in a directory.
func (c *Checkout) Root(ctx context.Context, dir string) (*Root, error) {
	dir, err := RealPath(dir)
	if err != nil {
		return nil, err
	}
	r := &Root{Dir: dir, checkout: c, isUnit: isUnit(dir)}
	err = c.evaluate(ctx, func(e *evaluation) error {
		if r.isUnit {
			return r.loadUnit(e)
		}
		return r.loadModule(e)
	})
	if err != nil {
		return nil, err
	}
	var warnings []string
	r.Ignores, warnings, err = readIgnores(r.tree)
	r.Warnings = append(r.Warnings, warnings...)
	return r, err
}

func (r *Root) loadModule(e *evaluation) error {
	m, err := r.checkout.load(r.Dir)
	if err != nil {
		return err
	} else if m == nil {
		return fmt.Errorf("%s has no .tf, .tofu or .tf.json files; name the directory of the root module", r.Dir)
	}
	if err := r.loadTree(&node{module: m}, r.Dir); err != nil {
		return err
	}
	r.Backend = r.readBackend(e)
	return nil
}

// loadTree follows the calls of the root's module. workDir is where "init" is run.
func (r *Root) loadTree(top *node, workDir string) (err error) {
	loader := treeLoader{checkout: r.checkout}
	loader.installed, err = r.checkout.readManifest(workDir)
	if err != nil {
		return err
	}
	err = loader.loadCalls(top)
	r.tree, r.Warnings = top, append(r.Warnings, loader.warnings...)
	return err
}

// Settings are what a run of Terraform is given besides the code.
type Settings struct {
	// Workspace is empty if terraform.workspace is not known.
	Workspace string
	// IsWorkspaceAssumed means that nothing ties the stack to that workspace.
	IsWorkspaceAssumed bool
	VarFiles           []string
}

func (s Settings) workspace() cty.Value {
	switch {
	case s.Workspace == "":
		return cty.DynamicVal
	case s.IsWorkspaceAssumed:
		return cty.StringVal(s.Workspace).Mark(iac.Variable{Name: "terraform.workspace", Source: s.Workspace, IsAssumed: true})
	}
	return cty.StringVal(s.Workspace)
}

// Evaluate works out the labels of each resource. It returns ErrTooLarge past a limit.
func (r *Root) Evaluate(ctx context.Context, settings Settings) (*Result, error) {
	result := &Result{Instances: map[string]*Instance{}}
	err := r.checkout.evaluate(ctx, func(e *evaluation) (err error) {
		result.top, err = r.topFrame(e, settings)
		if err == nil {
			result.top.visit(result.addResources)
			r.tree.visit(func(n *node) { result.assumesOpenTofu = result.assumesOpenTofu || n.differsByTool })
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (r *Root) topFrame(e *evaluation, settings Settings) (*frame, error) {
	e.workspace, e.rootDir = settings.workspace(), r.tree.dir
	r.tree.visit(func(n *node) { e.notePaths(n.paths...) })
	top := e.newFrame(r.tree, "")
	dirs, varFiles := []string{r.tree.dir}, settings.VarFiles
	if r.isUnit {
		u, err := e.readUnit(r.Dir)
		if err != nil {
			return nil, err
		}
		e.unit, dirs, varFiles = u, append(dirs, r.Dir), append(u.varFiles, varFiles...)
	}
	if len(varFiles) == 0 {
		e.noteUnreadVarFiles(r.Dir)
	}
	return top, e.readVarFiles(dirs, varFiles)
}
