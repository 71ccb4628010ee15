package adopt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/tfcode"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/codebase"
)

var errNoEffect = errors.New("would not give the live value")

// try keeps an edit if it adopts a finding and does no harm. Its error continues "an edit at FILE:LINE".
func (a *adopter) try(ctx context.Context, edit tfcode.Edit, s subject, f engine.Finding) error {
	edited := a.code
	edited.Checkout = a.code.Checkout.With(edit.Change)
	// Its own root comes first, since most edits fail there.
	affected := []*root{s.root}
	for _, r := range a.roots {
		if r != s.root && r.Result != nil && r.Result.Reads(edit.Path) {
			affected = append(affected, r)
		}
	}
	var results []root
	for _, r := range affected {
		after := root{Evaluated: edited.Evaluate(ctx, []codebase.Target{r.Target})[0]}
		if r == s.root && !adopts(after.Result, s.instance.Address, f) {
			return errNoEffect
		}
		if err := a.compare(ctx, r, &after); err != nil {
			return err
		}
		results = append(results, after)
	}
	if a.unread != nil && filepath.Dir(edit.Path) != s.root.Dir {
		return fmt.Errorf("might change %s, which cannot be read", a.describe(*a.unread))
	}
	a.code = edited
	for i, r := range affected {
		*r = results[i]
	}
	return nil
}

func adopts(result *tfcode.Result, address string, f engine.Finding) bool {
	if result == nil || result.Instances[address] == nil {
		return false
	}
	want, isKnown := result.Instances[address].Maps[f.Field].Wants(f.Key)
	return isKnown && want == f.Actual
}

// compare fails if a root differs after an edit, other than in labels that now have their live values.
func (a *adopter) compare(ctx context.Context, before, after *root) (err error) {
	where := a.describe(before.Target)
	if after.Result == nil {
		return fmt.Errorf("would break %s", where)
	}
	live := a.liveValues(before)
	for _, address := range slices.Sorted(maps.Keys(before.Result.Instances)) {
		was, is := before.Result.Instances[address], after.Result.Instances[address]
		if is == nil {
			return fmt.Errorf("would remove %s in %s", address, where)
		}
		if ref, isHarmed := firstHarmed(was, is, live); isHarmed {
			return fmt.Errorf("would also change %s of %s in %s", ref.Key, address, where)
		}
	}
	if before.uses == nil {
		before.uses, err = before.Result.Uses(ctx)
	}
	if err == nil {
		after.uses, err = after.Result.Uses(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot be checked in %s: %w", where, err)
	}
	for _, uses := range []tfcode.Uses{before.uses, after.uses} {
		for _, name := range slices.Sorted(maps.Keys(uses)) {
			if before.uses[name] != after.uses[name] {
				return fmt.Errorf("would also change %s in %s, beyond its labels", name, where)
			}
		}
	}
	return nil
}

// key is one key of one instance.
type key struct {
	address string
	label.Ref
}

func (a *adopter) liveValues(r *root) map[key]label.Slot {
	live := map[key]label.Slot{}
	for _, f := range a.live[r.Stack] {
		if in := r.Result.Find(f.Finding.Address); in != nil {
			live[key{in.Address, f.Finding.Ref}] = f.Finding.Actual
		}
	}
	return live
}

// firstHarmed returns a key whose value has changed to another than the cloud has.
func firstHarmed(was, is *tfcode.Instance, live map[key]label.Slot) (_ label.Ref, isHarmed bool) {
	for _, field := range slices.Sorted(maps.Keys(was.Maps)) {
		before, after := was.Maps[field], is.Maps[field]
		if after == nil {
			return label.Ref{Field: field, Key: string(field)}, true
		}
		for _, name := range slices.Sorted(maps.Keys(mergedKeys(before, after))) {
			ref := label.Ref{Field: field, Key: name}
			old, wasKnown := before.Wants(name)
			want, isKnown := after.Wants(name)
			actual, hasDrifted := live[key{was.Address, ref}]
			isSame, isAdopted := old == want && wasKnown == isKnown, isKnown && hasDrifted && want == actual
			if !isSame && !isAdopted {
				return ref, true
			}
		}
	}
	return label.Ref{}, false
}

func mergedKeys(a, b *tfcode.Map) map[string]tfcode.Key {
	all := maps.Clone(a.Keys)
	maps.Copy(all, b.Keys)
	return all
}

// describe names a target for people.
func (a *adopter) describe(t codebase.Target) string {
	switch dir := a.code.Relative(t.Dir); {
	case t.Stack != "":
		return "stack " + a.Policy.Alias(t.Stack)
	case len(t.VarFiles) > 0:
		return fmt.Sprintf("the root %s with %s", dir, a.code.Relative(t.VarFiles[len(t.VarFiles)-1]))
	case t.Workspace != "":
		return fmt.Sprintf("workspace %s of the root %s", t.Workspace, dir)
	default:
		return "the root " + dir
	}
}
