// Package tfcode reads what Terraform and OpenTofu code says to ignore: lifecycle.ignore_changes, and
// the Kubernetes provider's ignore_labels and ignore_annotations. No state has them. It brings in an
// HCL parser, so the function must not import it.
package tfcode

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
)

// Read returns what the root module in dir, and every module that it calls, says to ignore. There is
// a warning for each module that could not be found. The result is not nil unless there is an error.
func Read(dir string) (ignores ownership.Ignores, warnings []string, err error) {
	w := walker{modules: map[string]*module{}, ignores: ownership.Ignores{}}
	root, err := w.load(dir)
	if err != nil {
		return nil, nil, err
	}
	if root == nil {
		return nil, nil, fmt.Errorf("%s has no .tf, .tofu or .tf.json files; name the directory of the root module", dir)
	}
	w.installed, err = readManifest(dir)
	if err != nil {
		return nil, nil, err
	}
	if err := w.walk([]*module{root}, nil, nil); err != nil {
		return nil, nil, err
	}
	w.followMoves()
	return w.ignores, w.warnings, nil
}

type walker struct {
	installed map[string]string  // directories, by the names of the calls that lead there, joined by dots
	modules   map[string]*module // by directory, since one module may be called many times
	ignores   ownership.Ignores
	moves     []move
	warnings  []string
}

// walk reads the last of a chain of modules, each of which calls the next by one of the names.
func (w *walker) walk(chain []*module, names []string, inherited providerIgnores) error {
	m, prefix := chain[len(chain)-1], ""
	for _, name := range names {
		prefix += "module." + name + "."
	}
	for _, mv := range m.moves {
		w.moves = append(w.moves, move{prefix + mv.from, prefix + mv.to})
	}
	for r, ignored := range m.ignored {
		w.add(prefix+r.resourceType+"."+r.name, r.resourceType, ignored)
	}
	providers := m.kubernetes.visible(inherited)
	for r, provider := range m.kubernetes.users {
		for field, expressions := range providers[provider] {
			w.edit(prefix+r.resourceType+"."+r.name, field, func(ignore *ownership.Ignore) { ignore.Undeclared = expressions })
		}
	}
	w.warnings = append(w.warnings, m.kubernetes.warnings...)
	for _, name := range slices.Sorted(maps.Keys(m.sources)) {
		address, names := prefix+"module."+name, append(slices.Clip(names), name)
		called, fix, err := w.find(m, names)
		switch {
		case err != nil:
			return err
		case called == nil:
			w.warnings = append(w.warnings, fmt.Sprintf("%s is not installed, so its ignore_changes are not known; %s", address, fix))
		case slices.Contains(chain, called):
			return fmt.Errorf("%s calls a module that it is part of; correct its source", address)
		default:
			if err := w.walk(append(slices.Clip(chain), called), names, m.kubernetes.passed(name, providers)); err != nil {
				return err
			}
		}
	}
	return nil
}

// find returns the module that the last of the names calls, or else what to do about its absence.
func (w *walker) find(caller *module, names []string) (called *module, fix string, err error) {
	source := strings.ReplaceAll(caller.sources[names[len(names)-1]], `\`, "/")
	dir, fix := w.installed[strings.Join(names, ".")], "run `terraform init` or `terraform get` first"
	if strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../") {
		dir, fix = filepath.Join(caller.dir, source), "check that its source directory is in this checkout"
	}
	if dir == "" {
		return nil, fix, nil
	}
	called, err = w.load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fix, nil
	}
	return called, fix, err
}

// load returns nil for a directory without configuration.
func (w *walker) load(dir string) (m *module, err error) {
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, fmt.Errorf("reading code: %w", err)
	}
	m, loaded := w.modules[dir]
	if !loaded {
		m, err = readModule(dir)
		w.modules[dir] = m
	}
	return m, err
}

func (w *walker) add(block, resourceType string, ignored [][]string) {
	for _, m := range declare.MapPaths(resourceType) {
		keep := func(block string, field label.Field, index int) {
			at := declare.Position{Depth: m.ListDepth, Index: index}
			if ignore := declare.Ignoring(ignored, m.Path, at, func(step, attribute string) bool { return step == attribute }); !ignore.IsZero() {
				w.edit(block, field, func(to *ownership.Ignore) { *to = ignore })
			}
		}
		const anyOther = -1
		keep(declare.InlineBlock(block, m.Inline), m.Field, anyOther)
		for _, index := range declare.Indexes(ignored, m.ListDepth) {
			indexedBlock, field := m.At(block, index)
			keep(indexedBlock, field, index)
		}
	}
}

func (w *walker) edit(block string, field label.Field, edit func(*ownership.Ignore)) {
	if w.ignores[block] == nil {
		w.ignores[block] = map[label.Field]ownership.Ignore{}
	}
	ignore := w.ignores[block][field]
	edit(&ignore)
	w.ignores[block][field] = ignore
}

// readManifest returns where `terraform init` put each module, if it has been run.
func readManifest(root string) (map[string]string, error) {
	path := filepath.Join(root, ".terraform", "modules", "modules.json")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var manifest struct{ Modules []struct{ Key, Dir string } }
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w; run `terraform init` again", path, err)
	}
	installed := map[string]string{}
	for _, m := range manifest.Modules {
		installed[m.Key] = m.Dir
		if !filepath.IsAbs(m.Dir) {
			installed[m.Key] = filepath.Join(root, m.Dir)
		}
	}
	return installed, nil
}
