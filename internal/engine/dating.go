package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// finding gives a verdict its times and its actors, and decides whether it may open or must wait.
func (j judge) finding(v Verdict) Finding {
	open, pending := find(j.record.Findings, v.Ref), find(j.record.Pending, v.Ref)
	if pending != nil && (pending.Reason == Unapplied) != (v.Reason == Unapplied) {
		pending = nil // an unapplied change is no mismatch, so neither continues the other
	}
	f := j.dated(v, cmp.Or(open, pending), sameAs(v, open, pending))
	f.PendingSince = j.conditions.Now
	isSameChange := v.sameMismatch(pending) && !f.ValueSetAt.After(pending.ValueSetAt)
	stillWaiting := isSameChange && (pending.Reason == AwaitingFeed) == (v.Reason == AwaitingFeed)
	wasInGrace := pending != nil && pending.Reason == InGrace && pending.Expected == v.Expected
	changedWithinGrace := wasInGrace && f.Noticed.Before(pending.Noticed.Add(j.conditions.Grace))
	if stillWaiting || changedWithinGrace {
		f.PendingSince = pending.PendingSince
	}

	// Mere information becomes drift when a state takes the key over, which the feed may have yet to show.
	isNewlyOwned := v.Reason == AwaitingFeed && open != nil && open.Severity != v.Severity
	switch {
	case v.Reason == Unapplied:
		f.Status = Pending
	case v.sameMismatch(open) && !isNewlyOwned:
		f.Status = Open
	case v.Reason == AwaitingFeed:
		f.Status = Pending
	default:
		f.Status = Open
		if why, until := j.wait(f); why != "" {
			f.Status, f.Reason, f.Until = Pending, why, until
		}
	}
	if f.Status == Open {
		f.PendingSince, f.Noticed, f.Guess = time.Time{}, time.Time{}, j.guess(f)
	}
	return f
}

// sameAs returns the first of the findings that has the verdict's mismatch, or nil.
func sameAs(v Verdict, findings ...*Finding) *Finding {
	if i := slices.IndexFunc(findings, v.sameMismatch); i >= 0 {
		return findings[i]
	}
	return nil
}

// dated takes a finding's times from the evidence, so that a late message can correct them. earlier
// is the key's finding so far, and same the one that has this very mismatch. Either may be nil.
func (j judge) dated(v Verdict, earlier, same *Finding) Finding {
	r, now := j.record, j.conditions.Now
	f := Finding{Verdict: v, Batch: j.conditions.Batch}
	mismatch, differs := r.Mismatch(v.Ref)
	datedByEvidence := differs && !mismatch.Awaited && mismatch.Sighting != ownership.Found && v.Kind != Conflict
	switch {
	case same != nil && !datedByEvidence:
		f.FirstDiffered, f.ValueSetAt, f.PreviousChange, f.Noticed = same.FirstDiffered, same.ValueSetAt, same.PreviousChange, same.Noticed
	case differs && mismatch.Sighting != ownership.Found:
		f.FirstDiffered, f.ValueSetAt, f.PreviousChange, f.Noticed = mismatch.FirstDiffered, mismatch.At, mismatch.PreviousChange, mismatch.Noticed
	case r.Live != nil: // the value is older than the claim
		f.ValueSetAt, f.PreviousChange, f.Noticed = r.Live.Changed, r.Live.PreviousChange, r.Live.Noticed
		f.FirstDiffered = f.ValueSetAt
		if earlier != nil {
			f.FirstDiffered = earlier.FirstDiffered
		}
	}

	earlier = cmp.Or(same, earlier)
	switch {
	case earlier != nil && (earlier.Kind == Conflict) == (v.Kind == Conflict):
		f.NotBefore = earlier.NotBefore
	case v.Kind == Conflict, v.Reason == Unapplied, j.wasAlreadySo(v):
		f.NotBefore = now
	}
	f.FirstDiffered, f.ValueSetAt = cmp.Or(times.Latest(f.FirstDiffered, f.NotBefore), now), cmp.Or(times.Latest(f.ValueSetAt, f.NotBefore), now)

	if same != nil {
		f.Batch = same.Batch
		if same.ValueSetAt.Equal(f.ValueSetAt) {
			f.Actors = same.Actors
		}
	}
	if len(f.Actors) == 0 {
		f.Actors = r.suspects(f)
	}
	return f
}

// wasAlreadySo reports whether the key had this live value and this expectation before the newest
// evidence. What makes a finding of it now is then the policy or the code, and no edit.
func (j judge) wasAlreadySo(v Verdict) bool {
	before, now := j.record.Earlier(), &j.record.Snapshot
	was, known := before.Live.Slot(v.Ref)
	is, _ := now.Live.Slot(v.Ref)
	earlier, differed := before.Mismatch(v.Ref)
	present, differs := now.Mismatch(v.Ref)
	sameCause := differed == differs && earlier.Awaited == present.Awaited && earlier.Sighting == present.Sighting && earlier.At.Equal(present.At)
	sameValues := known && was == is && before.Expected(v.Ref) == now.Expected(v.Ref)
	return sameValues && sameCause && !j.record.WasRetraced && slices.Equal(before.Stacks(), now.Stacks())
}
