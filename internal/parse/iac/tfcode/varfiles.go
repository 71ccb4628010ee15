package tfcode

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// readVarFiles reads the files that Terraform finds by itself in some directories, and then the named ones.
// Of two that have the same name, the one in the later directory counts.
func (e *evaluation) readVarFiles(dirs, named []string) error {
	found := map[string]string{}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // its code has been read already
		for _, entry := range entries {
			found[entry.Name()] = filepath.Join(dir, entry.Name())
		}
	}
	paths := []string{found["terraform.tfvars"], found["terraform.tfvars.json"]}
	for _, name := range sortedKeys(found) {
		if isAutoFile(name) {
			paths = append(paths, found[name])
		}
	}
	for _, path := range paths {
		if path == "" {
			continue
		}
		path, err := e.checkout.locateCode(path)
		if err != nil {
			return fmt.Errorf("reading variables: %w", err)
		}
		if err := e.readVarFile(path); err != nil {
			return err
		}
	}
	for _, path := range named {
		if err := e.readVarFile(path); err != nil {
			return err
		}
	}
	return nil
}

func (e *evaluation) readVarFile(path string) error {
	f, err := e.checkout.parsed(path)
	if err != nil {
		return err
	}
	e.notePaths(path)
	attributes, diags := f.body.JustAttributes()
	for name, attribute := range attributes {
		e.given[name] = nativeConstant(attribute.Expr)
	}
	return describe(diags)
}

func isAutoFile(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".auto.tfvars")
}

// VarFilesNear returns the files of variables that a run of the root in dir may be given: those in it or in a
// folder of it, and those beside some that are named. Terraform reads none of them by itself.
func (c *Checkout) VarFilesNear(dir string, named []string) (paths []string) {
	add := func(dir, pattern string) {
		found, _ := doublestar.Glob(os.DirFS(dir), pattern) // a folder that cannot be read has none
		for _, name := range found {
			path, err := c.locate(filepath.Join(dir, name))
			base := filepath.Base(name)
			isAutomatic := isAutoFile(base) || filepath.Dir(name) == "." && strings.HasPrefix(base, "terraform.")
			if err == nil && !isAutomatic && !c.isAnotherRoots(path, dir) {
				paths = append(paths, path)
			}
		}
	}
	add(dir, "{,[^.]*/,[^.]*/*/}*.tfvars{,.json}")
	for _, path := range named {
		add(filepath.Dir(path), "*.tfvars{,.json}")
		add(filepath.Dir(filepath.Dir(path)), "*/"+filepath.Base(path))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// isAnotherRoots reports whether a file lies beside other code than that in dir.
func (c *Checkout) isAnotherRoots(path, dir string) bool {
	m, _ := c.load(filepath.Dir(path))
	return filepath.Dir(path) != dir && (m != nil || isUnit(filepath.Dir(path)))
}

// noteUnreadVarFiles notes which variables are set in files that a run may be given.
func (e *evaluation) noteUnreadVarFiles(dir string) {
	for _, path := range e.checkout.VarFilesNear(dir, nil) {
		if f, err := e.checkout.parsed(path); err == nil {
			attributes, _ := f.body.JustAttributes() // a file with an error is given to no run
			for name := range attributes {
				e.setInUnreadFile[name] = true
			}
		}
	}
}
