package adopt

import (
	"path/filepath"
	"slices"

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
		for _, path := range code.Checkout.VarFilesNear(t.Dir, t.VarFiles) {
			addUnless(func(other codebase.Target) bool { return slices.Contains(other.VarFiles, path) }, t.Dir, tfcode.Settings{VarFiles: []string{path}})
		}
	}
	return all
}
