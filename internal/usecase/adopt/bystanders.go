package adopt

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/tfcode"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/codebase"
)

// WithBystanders adds to the stacks' targets the others that an edit could reach: the roots that back no known
// stack, and the workspaces and files of variables that no known stack uses.
func WithBystanders(code *codebase.Codebase, targets []codebase.Target, unmatched []codebase.Unmatched) []codebase.Target {
	all := slices.Clone(targets)
	addUnless := func(isThere func(codebase.Target) bool, dir string, settings tfcode.Settings) {
		if !slices.ContainsFunc(all, func(t codebase.Target) bool { return t.Dir == dir && isThere(t) }) {
			all = append(all, codebase.Target{Dir: dir, Settings: settings})
		}
	}
	for _, u := range unmatched {
		addUnless(func(codebase.Target) bool { return true }, filepath.Join(code.Dir, u.Dir), tfcode.Settings{})
	}
	for _, t := range targets {
		for _, workspace := range codebase.LocalWorkspaces(t.Dir) {
			addUnless(func(other codebase.Target) bool { return other.Workspace == workspace }, t.Dir, tfcode.Settings{Workspace: workspace})
		}
		for _, path := range siblingsOf(t.VarFiles) {
			if code.Checkout.Has(path) {
				addUnless(func(other codebase.Target) bool { return slices.Contains(other.VarFiles, path) }, t.Dir, tfcode.Settings{VarFiles: []string{path}})
			}
		}
	}
	return all
}

// siblingsOf returns the files of variables that lie beside the given ones, or have their names in a folder
// beside theirs. Each is likely another environment's.
func siblingsOf(varFiles []string) (siblings []string) {
	for _, path := range varFiles {
		dir := filepath.Dir(path)
		for _, pattern := range []string{filepath.Join(dir, "*.tfvars*"), filepath.Join(filepath.Dir(dir), "*", filepath.Base(path))} {
			found, _ := filepath.Glob(pattern) // a folder whose name is no valid pattern has none
			siblings = append(siblings, slices.DeleteFunc(found, isNoEnvironment)...)
		}
	}
	return siblings
}

// isNoEnvironment reports whether a file is one that Terraform reads by itself, or no file of variables at all.
func isNoEnvironment(path string) bool {
	name := strings.TrimSuffix(filepath.Base(path), ".json")
	return !strings.HasSuffix(name, ".tfvars") || name == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars")
}
