package ownership

import (
	"cmp"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// keyState is what a state says of one key, beside what was known of it.
type keyState struct {
	mapReading
	name string
	was  Key
	// says is what the state would put in the cloud.
	says       Expectation
	isDeclared bool
	isUnsent   bool
	// mirrored means that the map has so far only copied the cloud.
	mirrored bool
}

// stateKey reads what a state says of one key, and moves the expectation if that is the code's word.
func (rd mapReading) stateKey(name string, mirrored bool) {
	k := rd.m.edit(name)
	entry, isDeclared := rd.declared.Keys[name]
	ks := keyState{rd, name, *k, Expectation{rd.declared.sent(name), entry.Owner}, isDeclared, entry.Unsent, mirrored}
	if ks.hidesRemoval() {
		ks.says.Want, ks.isUnsent = label.Slot{}, true
	}
	k.State, k.Unsent, k.Opaque, k.Unadopted = ks.says.Want, ks.isUnsent, false, false

	isRefresh := rd.file.Kind == RefreshedState && !ks.isFirstSeen()
	switch {
	case isRefresh:
		ks.observeEncrypted()
	case rd.file.Kind == AppliedState:
		ks.take(ks.intentOfApply())
	default:
		ks.take(ks.intentOfUnknownRun())
	}
	onlyRefreshesCopiedIt := isRefresh && !ks.was.MayBeAdopted()
	if rd.file.Kind == AppliedState || onlyRefreshesCopiedIt {
		k.ruleOutAdoption()
	}
}

// take makes the code's word the expectation, if the state has told it.
func (ks keyState) take(intent Expectation, isKnown bool) {
	if !isKnown {
		return
	}
	if ks.disprovesIgnore(intent.Want) {
		ks.m.disproveIgnore(ks.name, ks.file.Tool)
	}
	ks.expect(ks.name, intent.Want, intent.Owner)
}

// intentOfApply returns what the code wants, from the state of a full apply. That is what the state holds,
// unless it took in an edit that came after the apply's plan.
func (ks keyState) intentOfApply() (_ Expectation, isKnown bool) {
	if ks.mirrored { // even an apply only copies such a map
		return ks.says, ks.says.Want == ks.was.Expected || ks.isNoLongerOwned() || ks.isNews() && !ks.isEdit()
	}
	if planned, isKnown := ks.intentOfSavedPlan(); isKnown {
		return planned, true
	}
	if _, wasEdited := ks.beforeEditOfRun(ks.ref(ks.name), ks.says.Want); wasEdited {
		return ks.intentBeforeEdit()
	}
	return ks.says, !ks.copiesEditSincePlan()
}

// intentOfUnknownRun returns what the code wants, from a state that an apply or a refresh may have written.
// Only its news can tell that, and not news that repeats an edit.
func (ks keyState) intentOfUnknownRun() (_ Expectation, isKnown bool) {
	proposal, _ := ks.was.Proposed()
	confirmsPlan := proposal != nil && proposal.Want == ks.says.Want
	if intent, wasEdited := ks.intentBeforeEdit(); wasEdited {
		return intent, true
	}
	switch {
	case ks.was.BeforePlan != nil && !ks.isNews(): // the same state again says nothing of whether the plan was applied
		return ks.says, false
	case ks.says.Want == ks.was.Expected, ks.isNoLongerOwned(), ks.disownsWrite():
		return ks.says, true
	case ks.isUnsent: // removed outside, or declared empty and never sent: neither is a release
		return ks.says, false
	case ks.isNews() && (confirmsPlan || ks.isNewlyOwned() || !ks.isEdit()):
		ks.noteIfDependsOnRuns(ks.ref(ks.name), ks.says.Want)
		return ks.says, true
	}
	return ks.says, false
}

// intentBeforeEdit returns what a run had set a key to that it has only begun to own, if someone else
// changed the key before the run's state was written.
func (ks keyState) intentBeforeEdit() (_ Expectation, isKnown bool) {
	before, wasEdited := ks.beforeEditOfRun(ks.ref(ks.name), ks.says.Want)
	isFirstWord := ks.isFirstSeen() || ks.isNewlyOwned()
	if !wasEdited || !isFirstWord {
		return Expectation{}, false
	}
	if !before.Present && !ks.m.Traits.Authoritative { // the code has the key, and no write of it was seen
		return ks.says, true
	}
	return Expectation{before, cmp.Or(ks.says.Owner, label.User)}, true
}

// intentOfSavedPlan returns what the plan that was applied would have left, if that plan was read.
func (ks keyState) intentOfSavedPlan() (_ Expectation, isKnown bool) {
	planned, hasMap := declaredMap(ks.decl.Intended, ks.m.Field)
	entry, isDeclared := planned.Keys[ks.name]
	isUnknown := !hasMap || planned.Unknown || entry.Unknown || entry.Unsent
	return Expectation{planned.sent(ks.name), entry.Owner}, !isUnknown && (isDeclared || planned.Traits.Authoritative)
}

// copiesEditSincePlan reports whether a state repeats an edit that was made after its saved plan, where
// the time of that plan is known, but not what it had for the key.
func (ks keyState) copiesEditSincePlan() bool {
	planned, _ := declaredMap(ks.decl.Intended, ks.m.Field)
	valueIsHidden := len(ks.decl.Intended) == 0 || planned.Unknown || planned.Keys[ks.name].Unknown
	onlyTimeIsKnown := !ks.file.Planned.IsZero() && valueIsHidden
	return onlyTimeIsKnown && slices.ContainsFunc(ks.edits, func(e edit) bool {
		return e.Ref == ks.ref(ks.name) && e.Slot == ks.says.Want && e.At.After(ks.file.Planned)
	})
}

func (ks keyState) isNews() bool      { return ks.says.Want != ks.was.State }
func (ks keyState) isFirstSeen() bool { return ks.m.Unknown || ks.was.Opaque }

// isEdit reports whether the state's value is one that an edit put in the cloud.
func (ks keyState) isEdit() bool {
	_, wasObserved := ks.snapshot.Live.Slot(ks.ref(ks.name))
	isNewsAmidEdits := !wasObserved && !ks.file.EditedAt.IsZero() && ks.isNews() && !ks.isFirstSeen()
	return isNewsAmidEdits || ks.repeatsEdit(ks.ref(ks.name), ks.says.Want)
}

// isNewlyOwned reports whether a key is new to an additive map, to which a refresh never adds one.
func (ks keyState) isNewlyOwned() bool {
	return !ks.m.Traits.Authoritative && ks.says.Want.Present && !ks.was.Expected.Present && !ks.was.Unsent
}

// isNoLongerOwned reports whether the "" that a refresh leaves of a removed key is gone too, which takes an apply.
func (ks keyState) isNoLongerOwned() bool {
	return ks.was.Unsent && !ks.isDeclared && len(ks.declared.Seen) > 0
}

// disownsWrite reports whether a key that the run's own write added turns out not to be the code's: the
// state has seen it, and does not declare it.
func (ks keyState) disownsWrite() bool {
	isInNoState := !ks.isDeclared && !ks.was.State.Present && !ks.was.Unsent
	wasWrittenByRun := !ks.file.RunStart.IsZero() && ks.snapshot.Timelines.Of(ks.ref(ks.name)).wasExpectedAnewIn(Period{ks.file.RunStart, ks.date})
	return isInNoState && wasWrittenByRun && ks.declared.Seen.Slot(ks.name) == ks.was.Expected
}

// disprovesIgnore reports whether the state shows its tool changing a key of a resource that was there already.
func (ks keyState) disprovesIgnore(want label.Slot) bool {
	// A value that was expected all along can be no edit, so only its date tells that this run restored it.
	live := ks.snapshot.Timelines.Of(ks.ref(ks.name)).current()
	wasSetByRun := live != nil && live.Slot == want && live.InRun && live.Author != SomeoneElse && !live.At.Before(ks.likelyRunStart)
	changesKey := ks.isNews() && (want != ks.was.Expected || wasSetByRun) && !ks.isFirstSeen() && !ks.isEdit()
	since := cmp.Or(ks.file.RunStart, ks.date.Add(-replacedFor))
	wasReplaced := slices.ContainsFunc(ks.snapshot.Timelines.Of(Existence).Live, func(v LiveValue) bool { return !v.At.Before(since) })
	return changesKey && !wasReplaced && !ks.file.WithCode
}

// observeEncrypted takes an owned key's new value as an observation, in a refresh's state whose live map is encrypted.
func (ks keyState) observeEncrypted() {
	ref, value := ks.ref(ks.name), ks.says.Want
	if value.IsEmpty() { // as a refresh leaves a removed key
		value = label.Slot{}
	}
	_, restIsKnown := ks.snapshot.Live.Slot(ref)
	if ks.isNews() && ks.declared.Seen == nil && restIsKnown {
		ks.observe(ref, value, nil)
	}
}

// hidesRemoval reports whether a "" is what a refresh leaves of a removed key, in a state whose live
// map is encrypted. Only a known removal can show that.
func (ks keyState) hidesRemoval() bool {
	cannotTell := ks.declared.Seen == nil && !ks.declared.Traits.Authoritative && ks.file.Kind != AppliedState
	if !cannotTell || !ks.says.Want.IsEmpty() {
		return false
	}
	return ks.was.Unsent || ks.was.Expected.Present && ks.repeatsEdit(ks.ref(ks.name), label.Slot{})
}

// noteIfDependsOnRuns marks news that repeats a change which was not taken for an edit only because of what
// is known so far of the stack's runs.
func (rd reading) noteIfDependsOnRuns(ref label.Ref, says label.Slot) {
	s, f := rd.snapshot, rd.file
	change := s.Timelines.Of(ref).standing()
	if change == nil || change.Slot != says || f.Written.IsZero() {
		return
	}
	isOfThisRun := !f.RunStart.IsZero() && !change.At.Before(f.RunStart)
	if !isOfThisRun {
		s.DependsOnRuns = union(s.DependsOnRuns, []string{f.Stack})
	}
}
