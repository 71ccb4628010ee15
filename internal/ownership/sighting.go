package ownership

import (
	"maps"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// observe folds one observation in.
func (s *Snapshot) observe(e Evidence) {
	before, o := s.Live, e.Observed
	if before != nil && e.At.Before(before.Time) {
		return // it came with a merged ledger, and is older than the base
	}
	s.Live = before.with(o, e.date(), e.Arrived)
	s.Live.Time = e.At
	if o.Deleted {
		s.Handovers = nil // a resource that is made again has not been moved
	}
	// An edit of an unclaimed resource matters only to the run that is creating it.
	if len(s.Claims) == 0 && o.Author != SomeoneElse {
		return
	}
	s.observeKey(Existence, before, e)
	if o.Deleted {
		s.endKeys(e.date())
	}
	for field, labels := range o.mapsAfter(before) {
		for _, key := range slices.DeleteFunc(s.keysOf(field, labels, before), o.Hidden.Match) {
			s.observeKey(label.Ref{Field: field, Key: key}, before, e)
		}
	}
	s.dropMootAdoptions(e.date())
}

// endKeys ends every key's live value, and its wait for the feed, as the resource is deleted.
func (s *Snapshot) endKeys(at time.Time) {
	for ref, t := range s.Timelines.all() {
		if ref != Existence {
			t.endLive(at)
			t.endWait()
		}
	}
}

// keysOf returns the keys that an observation of one map may have changed.
func (s *Snapshot) keysOf(field label.Field, labels label.Labels, before *Live) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(labels)), maps.Keys(s.Timelines[field]))
	if _, known := before.Slot(label.Ref{Field: field}); known {
		keys = slices.AppendSeq(keys, maps.Keys(before.Maps[field]))
	} else {
		for _, c := range s.Claims {
			if m := c.Map(field); m != nil {
				keys = slices.AppendSeq(keys, maps.Keys(m.Keys))
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// observeKey adds what an observation shows of one key to its timeline.
func (s *Snapshot) observeKey(ref label.Ref, before *Live, e Evidence) {
	was, wasKnown := before.Slot(ref)
	now, _ := s.Live.Slot(ref)
	v := LiveValue{Slot: now, Was: now, Origin: e.Observed.Origin, At: e.date(), PreviousChange: s.Live.PreviousChange, Noticed: e.Arrived}
	isRecreated := before.isDeleted() && !e.Observed.Deleted
	isDeletedAgain := ref == Existence && e.Observed.Deleted && before.differsFrom(e.Observed)
	switch {
	case wasKnown && was == now && !isDeletedAgain:
		s.observeAgain(ref, v, e)
		return
	case wasKnown:
		v.Was = was
	}
	if s.isOnlyStateValue(ref, now) { // so that the run left its state as it was proves nothing
		v.FinishedRun = Period{}
	}
	w := write{Ref: ref, value: now, creates: isRecreated, isFirstView: !wasKnown, view: e}
	if v.Author == StacksTool && !s.callsExplain(w) {
		v.Author, v.Stack = UnknownAuthor, ""
	}

	// An observation cannot contradict an expectation that is newer than it.
	awaited := s.Timelines.Of(ref).awaited()
	isOutdated := awaited != nil && e.predates(*awaited) && !s.isExpected(ref, now)
	if isOutdated {
		v.Until = awaited.At
	} else {
		s.Timelines.Of(ref).endWait()
	}
	if v.Author == StacksTool && !isOutdated {
		s.expectWrite(w)
	}
	v.AsExpected = len(s.Claims) == 0 || s.isExpected(ref, now)
	isUnremarkable := v.AsExpected && !wasKnown && len(s.Claims) > 0 && s.Timelines.Of(ref).standing() == nil
	if !isUnremarkable {
		s.Timelines.addLive(ref, v)
	}
}

// observeAgain takes in an observation that shows a key's value to be the same as before.
func (s *Snapshot) observeAgain(ref label.Ref, v LiveValue, e Evidence) {
	t := s.Timelines.Of(ref)
	awaited := t.awaited()
	// This observation may have been the first to show the value, until an earlier one arrived.
	if standing := t.standing(); standing != nil && standing.InRun == v.InRun {
		standing.WaitedOut = times.Earliest(standing.WaitedOut, v.WaitedOut)
	}
	// A refresh can read a write that reached no state, before any view shows it.
	isToolsWrite := v.Author == StacksTool && !v.AfterState && s.anyWriteRepairs(ref, v.Stack)
	if t.isOnlyInState() && isToolsWrite {
		s.expectWrite(write{Ref: ref, value: v.Slot, isFirstView: true, view: e})
	}
	switch {
	case !t.isAheadOfFeed():
	case s.isExpected(ref, v.Slot):
		t.endLive(v.At)
		t.endWait()
	case awaited == nil:
		t.standing().OnlyInState = false
	case !e.predates(*awaited):
		v.Sighting, v.At, v.PreviousChange = Unchanged, awaited.At, time.Time{}
		v.Author, v.Stack = UnknownAuthor, ""
		t.endWait()
		s.Timelines.addLive(ref, v)
	}
}

// noteFound gives a timeline to each live value that a file has made unexpected without overtaking it.
func (s *Snapshot) noteFound() {
	if s.Live == nil {
		return
	}
	note := func(ref label.Ref) {
		live, _ := s.Live.Slot(ref)
		_, isNoted := s.Mismatch(ref)
		switch v := s.Timelines.Of(ref).current(); {
		case isNoted, s.isExpected(ref, live):
		case v != nil && v.Slot == live && v.Author == SomeoneElse: // as when it was set before the resource was claimed
			v.AsExpected = false
		default:
			s.Timelines.addLive(ref, s.Live.valueOf(ref, Found))
		}
	}
	note(Existence)
	for field, labels := range s.Live.Maps {
		isClaimed := slices.ContainsFunc(s.Claims, func(c *Claim) bool { return c.Map(field) != nil })
		if !isClaimed {
			continue
		}
		for _, key := range s.keysOf(field, labels, nil) {
			note(label.Ref{Field: field, Key: key})
		}
	}
}

// valueOf returns a key's live value, dated by the resource's last change.
func (l *Live) valueOf(ref label.Ref, how Sighting) LiveValue {
	slot, _ := l.Slot(ref)
	return LiveValue{
		Slot: slot, Was: slot, Sighting: how, Origin: Origin{WaitedOut: l.WaitedOut},
		At: l.Changed, PreviousChange: l.PreviousChange, Noticed: l.Noticed,
	}
}
