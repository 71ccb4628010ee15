package tfcode

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// maxFileBytes bounds each file that is read.
const maxFileBytes = 16 << 20

// errOutside refuses a file that a link or a path leads out of the checkout to.
var errOutside = errors.New("it is outside the checkout")

// Checkout is a tree of code. It reads each file once, and is safe for concurrent use.
type Checkout struct {
	// Top is its absolute path, without links.
	Top    string
	getenv func(string) string
	// hasBounds is false for a lone directory, whose modules may lie anywhere.
	hasBounds bool
	// edited holds the text of the files that are to be read as changed.
	edited map[string][]byte

	mu      sync.Mutex
	files   map[string]*file
	modules map[string]*module
}

// Open returns the checkout whose top is dir. getenv gives Terraform's own variables, such as TF_DATA_DIR.
func Open(dir string, getenv func(string) string) (*Checkout, error) {
	top, err := RealPath(dir)
	if err != nil {
		return nil, err
	}
	return &Checkout{Top: top, getenv: getenv, hasBounds: true, files: map[string]*file{}, modules: map[string]*module{}}, nil
}

// OpenLone is Open for a root module that is in no repository. The modules that it calls may lie outside it.
func OpenLone(dir string, getenv func(string) string) (*Checkout, error) {
	c, err := Open(dir, getenv)
	if err == nil {
		c.hasBounds = false
	}
	return c, err
}

// RealPath returns a path as absolute and without links.
func RealPath(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", fmt.Errorf("reading code: %w", err)
	}
	absolute, err := filepath.Abs(resolved)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// With returns the checkout as it would be after a change to one file.
func (c *Checkout) With(change Change) *Checkout {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := &Checkout{
		Top: c.Top, getenv: c.getenv, hasBounds: c.hasBounds,
		edited: map[string][]byte{}, files: maps.Clone(c.files), modules: maps.Clone(c.modules),
	}
	maps.Copy(next.edited, c.edited)
	next.edited[change.Path] = change.Text
	delete(next.files, change.Path)
	maps.DeleteFunc(next.modules, func(_ string, m *module) bool { return m != nil && slices.Contains(m.paths, change.Path) })
	return next
}

// Changes returns what With has changed, in order of path.
func (c *Checkout) Changes() (changes []Change) {
	for _, path := range slices.Sorted(maps.Keys(c.edited)) {
		changes = append(changes, Change{path, c.edited[path]})
	}
	return changes
}

// Has reports whether a real path is in the checkout.
func (c *Checkout) Has(path string) bool { return isWithin(c.Top, path) }

func isWithin(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// Relative returns a path as it is written from the top of the checkout.
func (c *Checkout) Relative(path string) string { return RelativePath(c.Top, path) }

// RelativePath returns a path as it is written from dir, with slashes.
func RelativePath(dir, path string) string {
	relative, _ := filepath.Rel(dir, path) // it fails only across volumes
	return filepath.ToSlash(cmp.Or(relative, path))
}

// locate returns the real path of something in the checkout, or in Terraform's data directory.
func (c *Checkout) locate(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || c.Has(resolved) {
		return resolved, err
	}
	dataDir := c.getenv("TF_DATA_DIR")
	if dir, err := RealPath(dataDir); dataDir != "" && err == nil && isWithin(dir, resolved) {
		return resolved, nil
	}
	return resolved, &fs.PathError{Op: "read", Path: path, Err: errOutside}
}

// locateCode is locate for a module's directory or file.
func (c *Checkout) locateCode(path string) (string, error) {
	resolved, err := c.locate(path)
	if errors.Is(err, errOutside) && !c.hasBounds {
		return resolved, nil
	}
	return resolved, err
}

// read returns the text of the file that has a real path.
func (c *Checkout) read(path string) ([]byte, error) {
	if text, isEdited := c.edited[path]; isEdited {
		return text, nil
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s is over the limit of 16 MiB for a file of code; split it", path)
	}
	return os.ReadFile(path)
}

// cached returns what is kept under a key, or else what load gives.
func cached[T any](c *Checkout, kept map[string]*T, key string, load func() (*T, error)) (*T, error) {
	c.mu.Lock()
	found, isKept := kept[key]
	c.mu.Unlock()
	if isKept {
		return found, nil
	}
	loaded, err := load()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if found, isKept := kept[key]; isKept {
		return found, nil
	}
	kept[key] = loaded
	return loaded, nil
}

// DataDir returns where Terraform keeps what "init" has made for the root module in dir.
func DataDir(dir string, getenv func(string) string) string {
	dataDir := cmp.Or(getenv("TF_DATA_DIR"), ".terraform")
	if filepath.IsAbs(dataDir) {
		return dataDir
	}
	return filepath.Join(dir, dataDir)
}

// SelectedWorkspace returns the workspace that the environment or "workspace select" has chosen in dir, or "".
func SelectedWorkspace(dir string, getenv func(string) string) string {
	selected, _ := os.ReadFile(filepath.Join(DataDir(dir, getenv), "environment")) // there is none until one is selected
	return cmp.Or(getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)))
}
