package ownership

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Proof is how a value is known to be an edit: a change to a value that was not expected then, which
// the stack's tool did not make.
type Proof int

// From the weakest to the strongest.
const (
	// NoProof means that a run may have set the value.
	NoProof Proof = iota
	// OutsideRuns means that it is dated outside every run that is known of, and could change the cloud.
	OutsideRuns
	// LeftAlone means that it is dated inside a run whose states all left the key as it was.
	LeftAlone
	// ReadByRefresh means that a known refresh or a baseline has read it.
	ReadByRefresh
	// ByAuthor means that someone else made the calls that set it.
	ByAuthor
)

// IsCertain reports whether the proof holds even if the stack has had a run that was not seen.
func (p Proof) IsCertain() bool { return p > OutsideRuns }

// proofOfEdit says how a value of a key is known to be an edit.
func (s *Snapshot) proofOfEdit(ref label.Ref, v LiveValue) Proof {
	switch {
	case v.AsExpected, v.Sighting == Found:
		return NoProof
	case v.Author == SomeoneElse:
		return ByAuthor
	case v.Sighting == Refreshed:
		return ReadByRefresh
	case v.Author == StacksTool:
		return NoProof
	case !v.InRun:
		return OutsideRuns
	case v.Sighting == Changed && s.runLeftAlone(ref, v.FinishedRun):
		return LeftAlone
	}
	return NoProof
}

// runLeftAlone reports whether a finished run did nothing to a key. One that replaces a resource can
// pass through any value.
func (s *Snapshot) runLeftAlone(ref label.Ref, run Period) bool {
	createdOrDeleted := slices.ContainsFunc(s.Timelines.Of(Existence).Live, func(v LiveValue) bool { return run.Covers(v.At) })
	return !run.End.IsZero() && !createdOrDeleted && !s.Timelines.Of(ref).wasExpectedAnewIn(run)
}

// isOnlyStateValue reports whether a state holds a value for a key that is expected to have another. A run may then
// have written that value, and left its state as it was.
func (s *Snapshot) isOnlyStateValue(ref label.Ref, value label.Slot) bool {
	return slices.ContainsFunc(s.Claims, func(c *Claim) bool {
		m := c.Map(ref.Field)
		return m != nil && m.Key(ref.Key).State == value && m.Key(ref.Key).Expected != value
	})
}

// Mismatch is how a key came to differ from what is expected.
type Mismatch struct {
	LiveValue
	Proof Proof
	// Awaited means that a state is ahead of the cloud. The times are then those of that state.
	Awaited bool
}

// Mismatch returns a key's mismatch, if it has one.
func (s *Snapshot) Mismatch(ref label.Ref) (_ Mismatch, differs bool) {
	t := s.Timelines.Of(ref)
	if awaited := t.awaited(); awaited != nil {
		return Mismatch{LiveValue: LiveValue{At: awaited.At, FirstDiffered: awaited.At}, Awaited: true}, true
	}
	if v := t.standing(); v != nil {
		return Mismatch{LiveValue: *v, Proof: s.proofOfEdit(ref, *v)}, true
	}
	return Mismatch{}, false
}

// WasDeletedBy reports whether the resource is gone because a stack's own tool deleted it.
func (s *Snapshot) WasDeletedBy(stack string) bool {
	deletion := s.Timelines.Of(Existence).standing()
	return deletion != nil && deletion.Author == StacksTool && deletion.Stack == stack
}

// edit is a live value that a file must not turn into an expectation.
type edit struct {
	label.Ref
	LiveValue
}

// editsAgainst returns the edits that a file may have copied: those that stood when its run began, or
// were made during it.
func (s *Snapshot) editsAgainst(e Evidence) (edits []edit) {
	began := cmp.Or(e.File.RunStart, e.File.Written, e.Arrived)
	for ref, t := range s.Timelines.all() {
		for _, v := range t.Live {
			hadEnded := !v.Until.IsZero() && v.Until.Before(began) || e.File.Written.IsZero() && !v.Until.IsZero()
			if v.AsExpected || hadEnded {
				continue
			}
			proof := s.proofOfEdit(ref, v)
			// A run that finished with the resource in its state did not destroy it. That proves no edit by
			// itself, as the run may have replaced it, but a later state that drops it agrees with the deletion.
			if ref == Existence && proof == NoProof && v.Author != StacksTool && !v.FinishedRun.End.IsZero() {
				proof = LeftAlone
			}
			if countsAgainst(e, v, proof) {
				edits = append(edits, edit{ref, v})
			}
		}
	}
	return edits
}

// editsHeardLate returns what someone else had changed by the time that an undated file arrived, although
// the log has it later, since such a file takes its place by arrival.
func (s *Snapshot) editsHeardLate(e Evidence, later []Evidence) (edits []edit) {
	if !e.File.Written.IsZero() || len(s.Claims) == 0 {
		return nil
	}
	cloud := Snapshot{Live: s.Live}
	for _, view := range later {
		if view.isBelieved() && view.date().Before(e.Arrived) {
			cloud.observe(view)
		}
	}
	for ref, t := range cloud.Timelines.all() {
		for _, v := range t.Live {
			if v.Author == SomeoneElse && !s.isExpected(ref, v.Slot) {
				edits = append(edits, edit{ref, v})
			}
		}
	}
	return edits
}

// countsAgainst reports whether an unexpected value is taken for an edit when a file is read. Without
// proof it is, once it has outlasted every wait for a run to explain it.
func countsAgainst(e Evidence, v LiveValue, proof Proof) bool {
	runStart := e.File.RunStart
	runWasSeen := !runStart.IsZero()
	isOfLaterRun := e.fileDate().After(v.FinishedRun.End)
	wasWaitedOut := !v.WaitedOut.IsZero() && !v.WaitedOut.After(e.Arrived)
	switch {
	case proof == ByAuthor, proof == ReadByRefresh, proof == LeftAlone && isOfLaterRun:
		return true
	case runWasSeen:
		return proof == OutsideRuns || wasWaitedOut && v.At.Before(runStart)
	case v.Author == SomeProvider && v.InRun: // that provider is most likely the run that was not seen
		return false
	}
	return wasWaitedOut
}

// repeatsEdit reports whether a value is one that an edit put in the cloud.
func (rd reading) repeatsEdit(ref label.Ref, value label.Slot) bool {
	isKnownEdit := slices.ContainsFunc(rd.edits, func(e edit) bool { return e.Ref == ref && e.Slot == value })
	return isKnownEdit || rd.showsUnreportedEdit(ref, value)
}

// showsUnreportedEdit reports whether a state is ahead of the cloud, at a time when only someone else was changing it.
func (rd reading) showsUnreportedEdit(ref label.Ref, value label.Slot) bool {
	live, known := rd.snapshot.Live.Slot(ref)
	return !rd.file.EditedAt.IsZero() && known && live != value
}

// beforeEditOfRun returns a key's value before someone else changed it during the state's own run, if
// that change is what the state holds.
func (rd reading) beforeEditOfRun(ref label.Ref, says label.Slot) (before label.Slot, wasEdited bool) {
	start := rd.file.RunStart
	if start.IsZero() {
		return before, false
	}
	if rd.showsUnreportedEdit(ref, says) && !rd.file.EditedAt.Before(start) {
		before, wasEdited = rd.snapshot.Live.Slot(ref)
		says = before
	}
	for _, v := range slices.Backward(rd.snapshot.Timelines.Of(ref).Live) {
		if v.Slot == says && v.Author == SomeoneElse && !v.At.Before(start) {
			before, wasEdited, says = v.Was, true, v.Was
		}
	}
	return before, wasEdited
}

// SetWaitedOut notes when the waits for a run to explain a mismatch end, or that this is not known yet.
// A time that has passed stays.
func (r *Ledger) SetWaitedOut(m Mismatch, until, now time.Time) {
	hasPassed := !m.WaitedOut.IsZero() && !m.WaitedOut.After(now.Add(time.Nanosecond))
	if hasPassed || until.Equal(m.WaitedOut) {
		return
	}
	// A file that has only just been added arrived before the waits ended, even if the clock has not moved since.
	isJustAdded := func(e Evidence) bool { return e.IsNew && e.File != nil && e.Arrived.Equal(until) }
	if slices.ContainsFunc(r.Log, isJustAdded) {
		until = until.Add(time.Nanosecond)
	}
	for _, e := range r.Log {
		if e.Observed != nil && e.Arrived.Equal(m.Noticed) && (m.Sighting == Unchanged || e.date().Equal(m.At)) {
			e.Observed.WaitedOut = until
		}
	}
	r.Base.setWaitedOut(m.Noticed, until)
	r.Fold()
}

// setWaitedOut is SetWaitedOut for what has left the log.
func (s *Snapshot) setWaitedOut(noticed, until time.Time) {
	if s.Live != nil && s.Live.Noticed.Equal(noticed) {
		live := *s.Live
		live.WaitedOut = until
		s.Live = &live
	}
	for _, t := range s.Timelines.all() {
		if v := t.standing(); v != nil && v.Noticed.Equal(noticed) {
			v.WaitedOut = until
		}
	}
}
