// Package codebase reads a checkout's Terraform code for the stacks that it backs. It brings in HCL, so the
// function must not import it.
package codebase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/tfcode"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
)

// Codebase is a checkout, and the directory in it that the user has named.
type Codebase struct {
	Checkout *tfcode.Checkout
	// Dir is the real path that lines are relative to.
	Dir string
	// Head is zero outside git.
	Head iac.Head
}

// Target is a root module as one stack runs it.
type Target struct {
	// Stack is empty for a root, or a workspace, that is no known stack's.
	Stack string
	// Dir is the root's real path.
	Dir string
	tfcode.Settings
}

// Evaluated is a target with what its code says.
type Evaluated struct {
	Target
	// Root is nil if it could not be read, and Result if it could not be evaluated. Err says why.
	Root   *tfcode.Root
	Result *tfcode.Result
	Err    error
}

// Relative returns a real path as lines show it.
func (c *Codebase) Relative(path string) string { return tfcode.RelativePath(c.Dir, path) }

// id tells this checkout's repository from another.
func (c *Codebase) id() string { return docs.Digest(cmp.Or(c.Head.Remote, c.Checkout.Top)) }

// Evaluate evaluates each target. One that fails stops no other.
func (c *Codebase) Evaluate(ctx context.Context, targets []Target) []*Evaluated {
	all := make([]*Evaluated, len(targets))
	for i, t := range targets {
		all[i] = &Evaluated{Target: t}
	}
	_ = parallel.Each(runtime.GOMAXPROCS(0), all, func(e *Evaluated) error {
		e.Root, e.Err = c.Checkout.Root(ctx, e.Dir)
		if e.Err == nil {
			if named := workspaceIn(e.Root.Backend, e.Stack); named != "" {
				e.Workspace, e.IsWorkspaceAssumed = named, false
			}
			settings := e.Settings
			if e.Root.Backend.HidesWorkspace {
				settings.Workspace = ""
			}
			e.Result, e.Err = e.Root.Evaluate(ctx, settings)
		}
		return nil
	})
	return all
}

// Codes returns what each target's stack is to keep. It is nil for one whose code could not be read. One that is
// too large to evaluate has its ignores, and no instances.
func (c *Codebase) Codes(all []*Evaluated) []*iac.Code {
	sharers := countSharers(all)
	lines := map[string]ownership.Line{} // by path
	lineOf := func(at tfcode.Position) ownership.Line {
		line, isKept := lines[at.Path]
		if !isKept {
			line = ownership.Line{File: c.Relative(at.Path), Uncommitted: c.isUncommitted(at.Path)}
			lines[at.Path] = line
		}
		line.Line, line.SharedBy = at.Line, sharers[at]
		return line
	}
	codes := make([]*iac.Code, len(all))
	for i, e := range all {
		switch {
		case e.Result != nil:
			codes[i] = &iac.Code{Ignores: e.Root.Ignores, Instances: e.Result.Stored(lineOf), Revision: c.revisionOf(e)}
		case e.Root != nil && errors.Is(e.Err, tfcode.ErrTooLarge):
			codes[i] = &iac.Code{Ignores: e.Root.Ignores, Instances: iac.Instances{}, Revision: c.revisionOf(e)}
		}
	}
	return codes
}

// countSharers counts the resources that get a label from each position.
func countSharers(all []*Evaluated) map[tfcode.Position]int {
	sharers := map[tfcode.Position]int{}
	for _, e := range all {
		if e.Result == nil {
			continue
		}
		for _, in := range e.Result.Instances {
			used := map[tfcode.Position]bool{in.At: true}
			for _, m := range in.Maps {
				for _, k := range m.Keys {
					used[k.At] = true
				}
			}
			for at := range used {
				sharers[at]++
			}
		}
	}
	return sharers
}

func (c *Codebase) revisionOf(e *Evaluated) iac.Revision {
	revision := iac.Revision{Checkout: c.id(), Dir: c.Checkout.Relative(e.Dir)}
	if !e.IsWorkspaceAssumed {
		revision.Workspace = e.Workspace
	}
	for _, path := range e.VarFiles {
		revision.VarFiles = append(revision.VarFiles, c.Checkout.Relative(path))
	}
	if c.Head.URL != "" {
		revision.Links = engine.CodeLinks{Commit: c.Head.URL, Dir: c.Checkout.Relative(c.Dir)}
	}
	isChanged := func(path string) bool { return c.isAmong(c.Head.Changed, path) }
	if e.Result == nil || !slices.ContainsFunc(e.Result.Paths(), isChanged) {
		revision.Commit, revision.Committed = c.Head.Commit, c.Head.Committed
	}
	return revision
}

func (c *Codebase) isUncommitted(path string) bool {
	return !c.Checkout.Has(path) || c.isAmong(c.Head.Changed, path) || c.isAmong(c.Head.Ignored, path)
}

// isAmong reports whether a real path is one of some files of the checkout, or in one of some folders.
func (c *Codebase) isAmong(listed []string, path string) bool {
	relative := c.Checkout.Relative(path)
	return slices.ContainsFunc(listed, func(name string) bool {
		return name == relative || strings.HasSuffix(name, "/") && strings.HasPrefix(relative, name)
	})
}

// FindVarFiles returns the real paths of files that are named from the first of some directories that has each.
func FindVarFiles(names []string, dirs ...string) (paths []string, _ error) {
	for _, name := range names {
		path, err := findFile(name, dirs)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func findFile(name string, dirs []string) (string, error) {
	if filepath.IsAbs(name) {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		if path, err := tfcode.RealPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("the file of variables %s does not exist; name it from the root module's directory", name)
}
