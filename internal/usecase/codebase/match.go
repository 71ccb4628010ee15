package codebase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/tfcode"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
)

const defaultWorkspace = "default"

// Unmatched is a root that backs no stack, or one that cannot be read.
type Unmatched struct {
	Dir    string `json:"dir"`
	Reason string `json:"reason"`
	// IsBroken means that the code has an error.
	IsBroken bool `json:"-"`
}

// matcher pairs a checkout's roots with stacks.
type matcher struct {
	*Codebase
	policy *policy.Policy
	known  map[string]iac.Stack
	roots  map[string]*tfcode.Root // by real path
	// dirs has the roots that may back each stack.
	dirs      map[string][]string
	unmatched map[string]Unmatched // by real path
}

// Match finds the roots under a real path, and the stacks that each backs. A stack's root is the one that the
// policy names, or else the one whose backend names it, or else the one that it was last read from.
func (c *Codebase) Match(ctx context.Context, under string, known []iac.Stack, p *policy.Policy) ([]Target, []Unmatched) {
	m := &matcher{Codebase: c, policy: p, known: map[string]iac.Stack{}, dirs: map[string][]string{}, unmatched: map[string]Unmatched{}}
	for _, st := range known {
		m.known[st.Name] = st
	}
	m.readRoots(ctx, under)
	for _, rule := range []func() map[string][]string{m.byPolicy, m.byBackend, m.byLastReading, m.byLocalState, m.beforeFirstState} {
		for stack, dirs := range rule() {
			if m.dirs[stack] == nil {
				m.dirs[stack] = dirs
			}
		}
	}
	targets := m.targets()
	for dir, root := range m.roots {
		_, hasReason := m.unmatched[dir]
		if !hasReason && !m.backsAny(dir) {
			why := cmp.Or(root.Backend.WhyUnknown, "no stack is named after it or its backend")
			m.note(dir, why+"; name its stack's directory in the policy (stacks.NAME.code.dir)")
		}
	}
	return targets, slices.SortedFunc(maps.Values(m.unmatched), func(a, b Unmatched) int { return strings.Compare(a.Dir, b.Dir) })
}

func (m *matcher) note(dir, reason string) {
	m.unmatched[dir] = Unmatched{Dir: m.Relative(dir), Reason: reason}
}

func (m *matcher) backsAny(dir string) bool {
	for _, dirs := range m.dirs {
		if slices.Contains(dirs, dir) {
			return true
		}
	}
	return false
}

func (m *matcher) readRoots(ctx context.Context, under string) {
	dirs := m.Checkout.FindRoots(under)
	for _, st := range m.policy.Stacks {
		if dir := m.policyDir(st); dir != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	var read []*Evaluated
	for _, dir := range dirs {
		read = append(read, &Evaluated{Target: Target{Dir: dir}})
	}
	_ = parallel.Each(runtime.GOMAXPROCS(0), read, func(e *Evaluated) error {
		e.Root, e.Err = m.Checkout.Root(ctx, e.Dir)
		return nil
	})
	m.roots = map[string]*tfcode.Root{}
	for _, e := range read {
		switch {
		case errors.Is(e.Err, tfcode.ErrNoModule):
		case e.Err != nil:
			m.unmatched[e.Dir] = Unmatched{m.Relative(e.Dir), e.Err.Error(), !errors.Is(e.Err, tfcode.ErrNotDownloaded)}
		default:
			m.roots[e.Dir] = e.Root
		}
	}
	for _, e := range read { // a unit's module is no root of its own
		if e.Err == nil && e.Root.ModuleDir() != e.Dir {
			delete(m.roots, e.Root.ModuleDir())
		}
	}
}

// policyDir returns the real path that the policy gives for a stack, or "" if this checkout lacks it.
func (m *matcher) policyDir(st policy.Stack) string {
	dir, err := tfcode.RealPath(filepath.Join(m.Dir, st.Code.Dir))
	if st.Code.Dir == "" || err != nil || !m.Checkout.Has(dir) {
		return ""
	}
	return dir
}

func (m *matcher) byPolicy() map[string][]string {
	found := map[string][]string{}
	for name, st := range m.policy.Stacks {
		dir := m.policyDir(st)
		if root := m.roots[dir]; root != nil && m.known[name].MovedTo == "" && !m.namesOthers(root, m.known[name]) {
			found[name] = []string{dir}
		}
	}
	return found
}

// namesOthers reports whether a root's backend shows that it is not that of a stack which has a source. Two
// repositories may have a directory of one name.
func (m *matcher) namesOthers(root *tfcode.Root, st iac.Stack) bool {
	namesAny := root.Backend.Prefix != "" || root.Backend.Stack != ""
	return namesAny && st.Workspace != "" && !names(root.Backend, st)
}

// names reports whether a backend keeps a stack's state. A hosted workspace may have been renamed since its stack was.
func names(backend tfcode.Backend, st iac.Stack) bool {
	name := st.Name
	if st.Workspace != "" {
		name = path.Join(path.Dir(name), st.Workspace)
	}
	workspace, hasPrefix := strings.CutPrefix(name, backend.Prefix)
	return name == backend.Stack || backend.Prefix != "" && hasPrefix && !strings.Contains(workspace, "/")
}

// workspaceIn returns a stack's workspace if a backend keeps its state, or else "".
func workspaceIn(backend tfcode.Backend, stack string) string {
	if stack != "" && names(backend, iac.Stack{Name: stack}) {
		return path.Base(stack)
	}
	return ""
}

// byRule returns, for each stack that is in use, the roots that a rule gives it.
func (m *matcher) byRule(backs func(*tfcode.Root, iac.Stack) bool) map[string][]string {
	found := map[string][]string{}
	for _, dir := range slices.Sorted(maps.Keys(m.roots)) {
		for name, st := range m.known {
			if st.MovedTo == "" && backs(m.roots[dir], st) {
				found[name] = append(found[name], dir)
			}
		}
	}
	return found
}

func (m *matcher) byBackend() map[string][]string {
	return m.byRule(func(root *tfcode.Root, st iac.Stack) bool { return names(root.Backend, st) })
}

func (m *matcher) byLastReading() map[string][]string {
	return m.byRule(func(root *tfcode.Root, st iac.Stack) bool {
		return st.Code.Checkout == m.id() && st.Code.Dir == m.Checkout.Relative(root.Dir) && st.HasState && !m.namesOthers(root, st)
	})
}

// byLocalState finds the stacks that a sync of this directory has named after their state files.
func (m *matcher) byLocalState() map[string][]string {
	return m.byRule(func(root *tfcode.Root, st iac.Stack) bool {
		return root.Backend == tfcode.Backend{} && m.localWorkspace(root.Dir, st.Name) != ""
	})
}

// localWorkspace returns the workspace of the root in dir whose local state gives a stack its name, or "".
func (m *matcher) localWorkspace(dir, stack string) string {
	relative := m.Relative(dir)
	if stack == relative || relative == "." && stack == filepath.Base(dir) {
		return defaultWorkspace
	}
	if workspace := path.Base(stack); path.Join(relative, workspace) == stack && slices.Contains(LocalWorkspaces(dir), workspace) {
		return workspace
	}
	return ""
}

// LocalWorkspaces lists the workspaces, besides the default, whose states lie in a root's directory.
func LocalWorkspaces(dir string) (workspaces []string) {
	entries, _ := os.ReadDir(filepath.Join(dir, "terraform.tfstate.d")) // most roots have none
	for _, entry := range entries {
		workspaces = append(workspaces, entry.Name())
	}
	return workspaces
}

// beforeFirstState names the first stack of each backend that has none yet.
func (m *matcher) beforeFirstState() map[string][]string {
	found := map[string][]string{}
	for _, dir := range slices.Sorted(maps.Keys(m.roots)) {
		backend := m.roots[dir].Backend
		name := backend.Stack
		if strings.HasSuffix(backend.Prefix, "/") {
			name = backend.Prefix + defaultWorkspace
		}
		switch movedTo := m.known[name].MovedTo; {
		case name == "" || m.backsAny(dir):
		case backend.MayBePartial:
			m.note(dir, "its backend has no prefix, and no stack is at the top of its bucket; name its stack's directory in the policy (stacks.NAME.code.dir)")
		case movedTo != "":
			m.note(dir, fmt.Sprintf("its backend names stack %s, which has moved to %s; correct the backend", name, movedTo))
		default:
			found[name] = append(found[name], dir)
		}
	}
	return found
}

// targets returns, in order, the stacks that have one root.
func (m *matcher) targets() (targets []Target) {
	for _, name := range slices.Sorted(maps.Keys(m.dirs)) {
		dirs := m.dirs[name]
		if len(dirs) > 1 {
			for _, dir := range dirs {
				m.note(dir, fmt.Sprintf("%d roots could back stack %s; choose one in the policy (stacks.NAME.code.dir)", len(dirs), name))
			}
			continue
		}
		target, err := m.target(name, dirs[0])
		if err != nil {
			m.unmatched[dirs[0]] = Unmatched{m.Relative(dirs[0]), fmt.Sprintf("stack %s: %v", name, err), true}
			continue
		}
		targets = append(targets, target)
	}
	return targets
}

func (m *matcher) target(name, dir string) (_ Target, err error) {
	st, backend := m.known[name], m.roots[dir].Backend
	t := Target{Stack: name, Dir: dir}
	t.Workspace = cmp.Or(st.Workspace, workspaceIn(backend, name), m.localWorkspace(dir, name), st.Code.Workspace)
	if t.Workspace == "" {
		t.Workspace, t.IsWorkspaceAssumed = defaultWorkspace, true
	}
	t.VarFiles, err = FindVarFiles(m.policy.Stacks[name].Code.VarFiles, dir, m.Dir)
	if slices.ContainsFunc(t.VarFiles, func(path string) bool { return !m.Checkout.Has(path) }) {
		return t, errors.New("one of its var_files is outside the checkout")
	}
	if err == nil && t.VarFiles == nil && st.Code.Checkout == m.id() {
		// Those of its last reading still count, if the checkout still has them all.
		t.VarFiles, _ = FindVarFiles(st.Code.VarFiles, m.Checkout.Top)
		t.VarFiles = slices.DeleteFunc(t.VarFiles, func(path string) bool { return !m.Checkout.Has(path) })
	}
	return t, err
}
