package tfcode

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// FindRoots returns, in order, the directories under dir that may be root modules or Terragrunt units. A directory
// that cannot be read is among them, so that reading it gives the cause.
func (c *Checkout) FindRoots(dir string) (roots []string) {
	var modules []string
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			roots = append(roots, path)
		case entry.IsDir() && path != dir && isCache(entry.Name()):
			return filepath.SkipDir
		case entry.IsDir():
		case entry.Name() == unitFile:
			roots = append(roots, filepath.Dir(path))
		case isConfiguration(entry.Name()):
			modules = append(modules, filepath.Dir(path))
		}
		return nil
	})
	slices.Sort(modules)
	modules = slices.Compact(modules)
	isCalled := map[string]bool{}
	for _, dir := range modules {
		if m, err := c.load(dir); err == nil && m != nil {
			for name := range m.calls {
				isCalled[m.localSource(name)] = true
			}
		}
	}
	for _, dir := range modules {
		if m, err := c.load(dir); err != nil || m != nil && m.isRoot(isCalled[dir]) {
			roots = append(roots, dir)
		}
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

// isCache reports whether a directory holds what a tool has downloaded or keeps for itself.
func isCache(name string) bool {
	return name == "node_modules" || strings.HasPrefix(name, ".") && name != ".terragrunt-stack"
}

// isRoot reports whether a module says where its state is, or else makes something and is called by no other.
func (m *module) isRoot(isCalled bool) bool {
	hasBackend := slices.ContainsFunc(m.settings, func(settings *hcl.Block) bool {
		return len((block{settings}).nested("backend", "type"))+len((block{settings}).nested("cloud")) > 0
	})
	return hasBackend || !isCalled && len(m.resources)+len(m.calls) > 0
}

// ModuleDir returns the real path of the root's module, which is elsewhere for a Terragrunt unit that has a source.
func (r *Root) ModuleDir() string { return r.tree.dir }
