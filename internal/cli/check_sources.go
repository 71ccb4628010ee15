package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
)

type checked struct {
	stack    string
	path     string // of its file, which may have other units' too
	doc      *iac.Document
	found    bool // in a directory, where each state is a stack of its own
	baseline bool
	// workspace is what its place tells of that, and inBucket means that its name is a watched bucket's.
	workspace string
	inBucket  bool
}

func (r *checkRun) readSources(ctx context.Context) (err error) {
	r.checkout, err = r.openCode(ctx, r.code)
	if err != nil {
		return err
	}
	var files []checked
	for _, root := range r.from {
		if inBucket(root) {
			states, err := r.readBucket(ctx, root)
			if err != nil {
				return fmt.Errorf("%s: %w", root, err)
			}
			files = append(files, states...)
			continue
		}
		paths, before := []string{root}, len(files)
		if isDir(root) {
			paths, err = findStates(root)
			if err != nil {
				return err
			}
		}
		for _, path := range paths {
			docs, err := r.readUnits(path)
			isOtherFile := errors.Is(err, reader.ErrUnrecognised) && !mustBeState(path)
			isPlan := err == nil && docs[0].Plan
			isNoState := isOtherFile || isPlan
			if isNoState && path != root {
				continue
			} else if err != nil {
				return err
			}
			for _, doc := range docs {
				if doc.Errored && !r.hasCloudSide() {
					return fmt.Errorf("%s: the plan failed, so it lacks some resources; mend its errors, and plan again", displayName(path))
				}
				files = append(files, checked{stack: stackName(root, path, doc), path: path, doc: doc, found: path != root, workspace: localWorkspace(path)})
				r.warnEncrypted(displayName(path), doc.Encrypted())
			}
		}
		if len(files) == before {
			return fmt.Errorf("%s: no state was found there; name a file", root)
		}
	}
	for _, path := range r.baselines {
		docs, err := r.readUnits(path)
		if err != nil {
			return err
		}
		for _, doc := range docs {
			if err := doc.CheckBaseline(); err != nil {
				return fmt.Errorf("%s: %w", displayName(path), err)
			}
			files = append(files, checked{stack: stackName(path, path, doc), path: path, doc: doc, baseline: true})
		}
	}
	// States come first, oldest first, so that a plan can settle what its stack's last state cannot.
	slices.SortStableFunc(files, func(a, b checked) int {
		return cmp.Or(btoi(a.doc.Plan)-btoi(b.doc.Plan), cmp.Compare(a.doc.Serial, b.doc.Serial))
	})
	for i := range files {
		f := &files[i]
		f.stack = stackAmong(files[:i], *f)
		isAnotherStacksState := !f.doc.Plan && f.stack != files[0].stack
		if r.stack != "" && isAnotherStacksState {
			return errors.New("--stack names one stack, and these are states of several; leave it out, or check them one by one")
		}
		add := r.check.AddDocument
		if f.baseline {
			add = r.check.AddBaseline
		}
		add(r.nameOf(*f), f.doc)
	}
	if r.code.repo != "" {
		r.addRepo(ctx, files)
		return nil
	}
	root := r.newRootReader(r.checkout, r.code)
	for _, f := range slices.Backward(files) { // so that a stack's first file has the last word
		code, err := root.codeFor(ctx, r.nameOf(f), f.workspace)
		if err != nil {
			return err
		} else if code != nil {
			r.check.AddCode(r.nameOf(f), code, r.applied)
		}
	}
	return nil
}

// readUnits reads a file that may have the plans of several units. With --stack, they are all that stack's.
func (r *checkRun) readUnits(path string) (docs []*iac.Document, err error) {
	err = r.reading(path, func(file io.Reader) error {
		docs, err = reader.ReadAll(file)
		return err
	})
	if err == nil && r.stack != "" {
		docs = iac.JoinPlans(docs)
	}
	return docs, err
}

func (r *checkRun) nameOf(f checked) string { return cmp.Or(r.policy.Unalias(r.stack), f.stack) }

func (r *checkRun) addRepo(ctx context.Context, files []checked) {
	var known []iac.Stack
	for _, f := range files {
		st := iac.Stack{Name: r.nameOf(f), HasState: true}
		if f.inBucket {
			st.Workspace = f.workspace
		}
		if f.doc.Tool != ownership.Pulumi {
			known = append(known, st)
		}
	}
	all, _ := r.readRepo(ctx, r.checkout, known, r.policy)
	hasCode := map[string]bool{}
	for _, read := range all {
		if read.err != nil {
			r.printError(fmt.Errorf("%s: %w", read.dir, read.err))
			r.hasFailed = true
			continue
		}
		r.check.AddCode(read.stack, read.Code, r.applied)
		hasCode[read.stack] = true
	}
	for _, st := range known {
		if !hasCode[st.Name] {
			r.warnf("stack %s is judged by its state alone, since no root in %s backs it", r.policy.Alias(st.Name), r.code.repo)
			hasCode[st.Name] = true
		}
	}
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// stackAmong gives a file the stack of an earlier one of the same history, and else a name of its own.
func stackAmong(earlier []checked, f checked) string {
	for _, e := range earlier {
		if isAnotherUnit := e.path == f.path && e.baseline == f.baseline && e.doc.Plan; isAnotherUnit {
			continue
		}
		// A copied state keeps its lineage, and must not displace its original.
		sameLineage := e.doc.Lineage != "" && e.doc.Lineage == f.doc.Lineage
		bothNamed := !e.found && !f.found
		isItsPlan := f.doc.Plan && (sameLineage || shareResource(e.doc, f.doc))
		isItsLaterState := sameLineage && bothNamed && overlap(e.doc, f.doc)
		if isItsPlan || isItsLaterState {
			return e.stack
		}
	}
	name := f.stack
	for n := 2; slices.ContainsFunc(earlier, func(e checked) bool { return e.stack == name }); n++ {
		name = fmt.Sprintf("%s-%d", f.stack, n)
	}
	return name
}

// overlap reports whether two states could be one stack's at two times.
func overlap(a, b *iac.Document) bool {
	has := make(map[string]bool, len(a.Resources))
	for _, d := range a.Resources {
		has[cmp.Or(d.Name, d.Address)] = true
	}
	eitherIsEmpty := len(a.Resources) == 0 || len(b.Resources) == 0
	return eitherIsEmpty || slices.ContainsFunc(b.Resources, func(d ownership.Declaration) bool { return has[cmp.Or(d.Name, d.Address)] })
}

// shareResource reports whether a plan was made against a state that has one of this one's resources.
func shareResource(state, plan *iac.Document) bool {
	type place struct{ name, address string }
	has := make(map[place]bool, 2*len(state.Resources))
	for _, d := range state.Resources {
		has[place{d.Name, d.Address}], has[place{name: d.Name}] = true, d.Name != ""
	}
	return slices.ContainsFunc(plan.Resources, func(d ownership.Declaration) bool {
		keptUnderAnyAddress := d.Action == ownership.Keep && has[place{name: d.Name}]
		return has[place{d.Name, d.Address}] || keptUnderAnyAddress
	})
}
