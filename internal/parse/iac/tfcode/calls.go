package tfcode

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
)

// maxModules bounds the calls in one root's tree of modules, and maxDepth how deep that is.
const maxModules, maxDepth = 20_000, 32

// node is a module in a root's tree of calls, before count and for_each.
type node struct {
	*module
	parent *node
	// names are those of the calls that lead to it.
	names []string
	// children lacks a call whose module was not found.
	children map[string]*node
	// isInstalled means that its files are a copy, which "init" or Terragrunt has made.
	isInstalled bool
}

// prefix returns what the addresses of its blocks begin with.
func (n *node) prefix() (prefix string) {
	for _, name := range n.names {
		prefix += "module." + name + "."
	}
	return prefix
}

// visit calls do for the node and all below it.
func (n *node) visit(do func(*node)) {
	do(n)
	for _, name := range sortedKeys(n.children) {
		n.children[name].visit(do)
	}
}

// treeLoader follows a root's calls.
type treeLoader struct {
	checkout *Checkout
	// installed is by the names of the calls that lead to each, joined by dots.
	installed map[string]installedModule
	count     int
	warnings  []string
}

func (l *treeLoader) loadCalls(n *node) error {
	n.children = map[string]*node{}
	for _, name := range sortedKeys(n.calls) {
		address := n.prefix() + "module." + name
		child, fix, err := l.find(n, name)
		l.count++
		switch {
		case err != nil:
			return err
		case child.module == nil:
			l.warnings = append(l.warnings, fmt.Sprintf("%s is not installed, so its labels and ignore_changes are not known; %s", address, fix))
			continue
		case n.isWithin(child.module):
			return fmt.Errorf("%s calls a module that it is part of; correct its source", address)
		case l.count > maxModules || len(child.names) > maxDepth:
			return fmt.Errorf("%s is past the limit of %d module calls, %d deep; split the root module", address, maxModules, maxDepth)
		}
		n.children[name] = child
		if err := l.loadCalls(child); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) isWithin(m *module) bool {
	return n != nil && (n.dir == m.dir || n.parent.isWithin(m))
}

// localSource returns the directory that a call names by a path, or "".
func (m *module) localSource(call string) string {
	source := strings.ReplaceAll(m.calls[call].constant("source"), `\`, "/")
	if strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../") {
		return filepath.Join(m.dir, source)
	}
	return ""
}

// find returns the node of a call. If that has no module, fix says what to do about it.
func (l *treeLoader) find(caller *node, name string) (child *node, fix string, err error) {
	child = &node{parent: caller, names: append(slices.Clip(caller.names), name), isInstalled: caller.isInstalled}
	dir, fix := caller.localSource(name), "check that its source directory is in this checkout"
	if dir == "" {
		child.isInstalled, fix = true, "run `terraform init` or `terraform get` first"
		if m := l.installed[strings.Join(child.names, ".")]; m.satisfies(caller.calls[name]) {
			dir = m.Dir
		} else {
			fix = "another version of it is; run `terraform get -update` first"
		}
	}
	if dir == "" {
		return child, fix, nil
	}
	child.module, err = l.checkout.load(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errOutside) {
		return child, fix, nil
	}
	return child, fix, err
}

// installedModule is what "init" has noted of a module that it has downloaded.
type installedModule struct{ Key, Dir, Source, Version string }

// satisfies is false if the call has since come to name another version or ref.
func (m installedModule) satisfies(call block) bool {
	constraints, err := version.NewConstraint(call.constant("version"))
	if installed, _ := version.NewVersion(m.Version); err == nil && installed != nil && !constraints.Check(installed) {
		return false
	}
	source := call.constant("source")
	return m.Source == "" || source == "" || refOf(m.Source) == refOf(source)
}

func refOf(source string) string {
	_, query, _ := strings.Cut(source, "?")
	values, _ := url.ParseQuery(query) // it keeps what it can read
	return values.Get("ref")
}

// readManifest returns the modules of the root in dir, if "init" has been run.
func (c *Checkout) readManifest(dir string) (map[string]installedModule, error) {
	var manifest struct{ Modules []installedModule }
	path := filepath.Join(DataDir(dir, c.getenv), "modules", "modules.json")
	if err := c.readJSON(path, &manifest); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w; run `terraform init` again", path, err)
	}
	installed := map[string]installedModule{}
	for _, m := range manifest.Modules {
		m.Dir = absolute(dir, m.Dir)
		installed[m.Key] = m
	}
	return installed, nil
}

func (c *Checkout) readJSON(path string, into any) error {
	path, err := c.locateCode(path)
	if err != nil {
		return err
	}
	text, err := c.read(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// absolute resolves a path against a directory.
func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
