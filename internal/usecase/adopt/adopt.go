// Package adopt edits a checkout's code so that it wants the values that the cloud has. It accepts an edit only
// once every root has been evaluated with it, and nothing else has changed.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine/remedy"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/tfcode"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/codebase"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

// Request says what to adopt, and in which code.
type Request struct {
	Code *codebase.Codebase
	// Targets has the stacks' roots, and all else that may share a file with them.
	Targets []codebase.Target
	Policy  *policy.Policy
	// Chosen are the findings to adopt. Open has all of them, and those that an edit may adopt along the way.
	Chosen, Open []query.Found
}

// Outcome is what became of a Request.
type Outcome struct {
	Changes []tfcode.Change
	Adopted []query.Found
	// Already lists the findings whose value the code wanted before any edit.
	Already []query.Found
	Refused []Refusal
}

// Refusal says why a finding was not adopted.
type Refusal struct {
	query.Found
	Reason string
}

// adopter holds the code as it is after the edits so far.
type adopter struct {
	Request
	code  codebase.Codebase
	roots []*root
	// unread is a root that could not be read, or nil. It may share any file outside a stack's own root.
	unread *codebase.Target
	// live has the values that could be adopted, by stack.
	live map[string][]query.Found
}

// root is a target as it is after the edits so far.
type root struct {
	*codebase.Evaluated
	uses tfcode.Uses // nil until it is needed
}

// Adopt works out the edits. It writes nothing.
func Adopt(ctx context.Context, req Request) (*Outcome, error) {
	a := &adopter{Request: req, code: *req.Code, live: map[string][]query.Found{}}
	for _, e := range a.code.Evaluate(ctx, req.Targets) {
		a.roots = append(a.roots, &root{Evaluated: e})
		if e.Result == nil {
			a.unread = &e.Target
		}
	}
	for _, f := range req.Open {
		if whyNever(f) == nil {
			stack := req.Policy.Unalias(f.Finding.Stack)
			a.live[stack] = append(a.live[stack], f)
		}
	}
	out := &Outcome{}
	var wanted []query.Found
	for _, f := range req.Chosen {
		switch _, err := a.check(f); {
		case errors.Is(err, errAlready):
			out.Already = append(out.Already, f)
		case err != nil:
			out.Refused = append(out.Refused, Refusal{f, err.Error()})
		default:
			wanted = append(wanted, f)
		}
	}
	for _, f := range wanted {
		if err := a.adopt(ctx, f); err != nil && !errors.Is(err, errAlready) {
			out.Refused = append(out.Refused, Refusal{f, err.Error()})
		} else {
			out.Adopted = append(out.Adopted, f)
		}
	}
	out.Changes = a.code.Checkout.Changes()
	return out, ctx.Err()
}

var errAlready = errors.New("the code wants the live value already")

// whyNever says why no edit of any code can adopt a finding, or returns nil.
func whyNever(found query.Found) error {
	why := remedy.WhyNotAdoptable(found.Finding)
	switch {
	case found.Waiting:
		return errors.New("its latest value is pending, and may be an apply's")
	case why == "":
		return nil
	case found.Finding.Code != nil:
		return fmt.Errorf("%s (%s)", why, found.Finding.Code)
	}
	return errors.New(why)
}

// subject is a finding's key in the code.
type subject struct {
	root     *root
	instance *tfcode.Instance
	*tfcode.Map
	// at is where its value is made, or else its resource's block.
	at tfcode.Position
}

// check finds a finding's key in the code, which must want what the finding expects.
func (a *adopter) check(found query.Found) (s subject, _ error) {
	if err := whyNever(found); err != nil {
		return s, err
	}
	f := found.Finding
	i := slices.IndexFunc(a.roots, func(r *root) bool { return r.Stack == a.Policy.Unalias(f.Stack) })
	if i < 0 {
		return s, fmt.Errorf("no root here backs stack %s; name its root with --code, or its repository with --repo", f.Stack)
	}
	s.root = a.roots[i]
	if s.root.Result == nil {
		return s, s.root.Err
	}
	s.instance = s.root.Result.Find(f.Address)
	if s.instance == nil {
		return s, fmt.Errorf("%s is not in the code at %s, or its module, count or for_each is not known", f.Address, a.code.Relative(s.root.Dir))
	}
	s.Map, s.at = s.instance.Maps[f.Field], s.instance.At
	want, isKnown := s.Wants(f.Key)
	if isKnown && want.Present {
		s.at = s.Keys[f.Key].At
	}
	expected := f.Expected
	if f.Owner == label.Foreign {
		expected = label.Slot{}
	}
	switch {
	case !isKnown:
		return s, fmt.Errorf("what the code sets it to is not known (%s)", a.place(s.at))
	case want == f.Actual:
		return s, errAlready
	case want != expected && len(s.Keys[f.Key].RestsOn) > 0:
		return s, fmt.Errorf("the code gives %s, and not the expected %s (%s); a variable may be set elsewhere, so name its file with --var-file",
			show(want), show(expected), a.place(s.at))
	case want != expected:
		return s, fmt.Errorf("the code gives %s, and not the expected %s (%s); this branch is ahead of what was applied, or behind it",
			show(want), show(expected), a.place(s.at))
	}
	if file := a.possibleVarFile(s); file != "" {
		return s, fmt.Errorf("stack %s may be applied with %s, which gives the same labels (%s); if it is, name that file with --var-file, or in the policy (stacks.NAME.code.var_files)",
			f.Stack, a.code.Relative(file), a.place(s.at))
	}
	return s, nil
}

// possibleVarFile returns a file of variables that the labels cannot tell from the stack's own settings, or "".
func (a *adopter) possibleVarFile(s subject) string {
	for _, r := range a.roots {
		isCandidate := len(s.root.VarFiles) == 0 && r.Stack == "" && r.Dir == s.root.Dir && len(r.VarFiles) > 0 && r.Result != nil
		if !isCandidate || r.Result.Instances[s.instance.Address] == nil {
			continue
		}
		if _, differs := firstHarmed(s.instance, r.Result.Instances[s.instance.Address], nil); !differs {
			return r.VarFiles[0]
		}
	}
	return ""
}

func show(s label.Slot) string {
	if !s.Present {
		return "no value"
	}
	return fmt.Sprintf("%q", s.Value.String())
}

func (a *adopter) place(at tfcode.Position) string {
	return fmt.Sprintf("%s:%d", a.code.Relative(at.Path), at.Line)
}

// adopt makes the first edit that has the finding's effect and no other.
func (a *adopter) adopt(ctx context.Context, found query.Found) error {
	s, err := a.check(found)
	if err != nil {
		return err
	}
	var firstHarm error
	for edit := range s.root.Result.Edits(s.Map, found.Finding.Key, found.Finding.Actual) {
		err := a.try(ctx, edit, s, found.Finding)
		if err == nil {
			return nil
		}
		if firstHarm == nil && !errors.Is(err, errNoEffect) {
			firstHarm = fmt.Errorf("an edit at %s %w, and no other edit is plainly right", a.place(edit.At), err)
		}
	}
	if firstHarm != nil {
		return firstHarm
	}
	return fmt.Errorf("no edit of the checkout's own code gives the live value (%s)", a.place(s.at))
}
