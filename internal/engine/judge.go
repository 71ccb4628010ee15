package engine

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Outcome is what a judgement changed.
type Outcome struct {
	// Notice is nil when there is nothing to announce.
	Notice *Notice
	// Changes are the findings that the notice is about. It also lists those that merely stay open.
	Changes []Change
	// Ended lists the spells of drift that are now history.
	Ended []Interval
	// Unjudged lists the maps that could not be judged. See the function Unjudged.
	Unjudged []ownership.Field
}

// Opened counts the findings that the outcome opens.
func (o Outcome) Opened() (n int) {
	for _, change := range o.Changes {
		if change.Type == Opened {
			n++
		}
	}
	return n
}

// Change is one finding's part in a notice.
type Change struct {
	Type    Type    `json:"type"`
	Finding Finding `json:"finding"`
}

// Interval is a time during which a key had one wrong value.
type Interval struct {
	Resource  string    `json:"resource"`
	AssetType string    `json:"asset_type"`
	Project   string    `json:"project,omitzero"`
	Finding   Finding   `json:"finding"`
	To        time.Time `json:"to"`
	// Resolved is false when the key went on to another wrong value.
	Resolved bool `json:"resolved,omitzero"`
}

// Judge brings a record's findings up to date, and says what must be announced. Judging again
// under the same conditions changes nothing.
func Judge(r *Record, c Conditions) Outcome {
	r.Expire(c.Now)
	r.redact()
	r.Calls = slices.DeleteFunc(r.Calls, expiredAt(c.Now))
	if c.Settle && r.Live != nil {
		r.Live.Noticed = time.Time{} // a state synced afterwards has nothing to wait for either
	}
	j := judge{r, c}
	verdicts := Compare(r, c)
	r.Accepted = slices.DeleteFunc(r.Accepted, func(a Acceptance) bool {
		v := find(verdicts, a.Ref)
		return v == nil || v.Reason != Accepted || !a.covers(*v)
	})

	var standing, pending []Finding
	for _, v := range verdicts {
		if v.Kind == "" {
			continue
		}
		if f := j.admit(v); f.Status == Pending {
			pending = append(pending, f)
		} else {
			standing = append(standing, f)
		}
	}
	for _, old := range r.Findings {
		if find(standing, old.Ref) == nil && outlasts(old, pending) {
			standing = append(standing, old)
		}
	}
	sortFindings(standing)

	out := j.transition(standing, verdicts)
	r.Findings, r.Pending, out.Unjudged = standing, pending, Unjudged(verdicts)
	r.remember(out.Ended, c.Now)
	if len(out.Changes) > 0 {
		r.Sequence++
		out.Notice = j.notice(out.Changes)
	}
	return out
}

// admit dates a mismatch, and decides whether it may open or must wait.
func (j judge) admit(f Finding) Finding {
	open, waiting := find(j.Findings, f.Ref), find(j.Pending, f.Ref)
	if waiting != nil && (waiting.Reason == Unapplied) != (f.Reason == Unapplied) {
		waiting = nil // an unapplied change is no mismatch, so neither continues the other
	}
	f.From, f.Waiting, f.Batch = j.Now, j.Now, j.Batch
	if j.Live != nil {
		f.Noticed, f.After = j.Live.Noticed, j.Live.Earlier
		if !j.Live.Changed.IsZero() {
			f.From = j.Live.Changed
		}
	}
	f.Since = f.From
	for _, old := range []*Finding{waiting, open} {
		if old != nil {
			f.Since = old.Since
		}
		if f.sameMismatch(old) {
			f.From, f.After, f.Actors, f.Batch = old.From, old.After, old.Actors, old.Batch
		}
	}
	if waiting != nil && waiting.Expected == f.Expected {
		f.Waiting = waiting.Waiting
		if f.sameMismatch(waiting) && waiting.Reason != AwaitingFeed && f.Reason != AwaitingFeed {
			f.Noticed = waiting.Noticed
		}
	}
	if len(f.Actors) == 0 {
		f.Actors = j.suspects(f)
	}

	switch {
	case f.sameMismatch(open) && f.Reason != Unapplied:
	case f.Reason == Unapplied, f.Reason == AwaitingFeed:
		f.Status = Pending
		return f
	default:
		if why, until := j.wait(f); why != "" {
			f.Status, f.Reason, f.Until = Pending, why, until
			return f
		}
	}
	f.Status, f.Waiting, f.Noticed = Open, time.Time{}, time.Time{}
	return f
}

// outlasts reports whether a finding stands although its own mismatch is gone, because what
// followed it is still being waited out. Resolving it would claim that all is well.
func outlasts(old Finding, pending []Finding) bool {
	return slices.ContainsFunc(pending, func(p Finding) bool {
		if p.Kind == Deleted {
			return true
		}
		return p.Ref == old.Ref && p.Reason != Unapplied && (p.Reason != AwaitingFeed || p.Expected == old.Expected)
	})
}

// transition compares the standing findings with the record's, applies the mutes, and marks what
// is announced.
func (j judge) transition(standing, verdicts []Finding) Outcome {
	var out Outcome
	for i := range standing {
		f := &standing[i]
		old := find(j.Findings, f.Ref)
		f.Unannounced = !f.sameMismatch(old) || old.Unannounced || old.Severity != f.Severity
		f.Announced = old != nil && old.Announced
		if old != nil && !f.sameMismatch(old) && f.From.After(old.From) {
			out.end(j, *old, f.From, false)
		}
		if f.Status, f.Until = Open, j.mute(*f); !f.Until.IsZero() {
			f.Status = Muted
			continue
		}
		if f.Unannounced {
			change := Change{Type: Opened}
			if f.Announced {
				change.Type = Updated
			}
			f.Announced, f.Unannounced = true, false
			change.Finding = *f
			out.Changes = append(out.Changes, change)
		}
	}
	for _, old := range j.Findings {
		if find(standing, old.Ref) != nil {
			continue
		}
		ended := j.resolve(old, find(verdicts, old.Ref))
		to := j.Now
		if j.Live != nil && j.Live.Changed.After(old.From) && (ended.Actual != old.Actual || j.Live.Deleted != (old.Kind == Deleted)) {
			to = j.Live.Changed
		}
		out.end(j, old, to, true)
		if old.Announced {
			out.Changes = append(out.Changes, Change{Type: Closed, Finding: ended})
		}
	}
	return out
}

// resolve gives a finding its last form. now is the present verdict on its key, if there is one.
func (j judge) resolve(f Finding, now *Finding) Finding {
	f.Status, f.NextApply, f.Absorbed, f.Until, f.Batch = Resolved, WillLeave, false, time.Time{}, ""
	if live, known := j.Live.Slot(f.Ref); known {
		f.Actual = live
	}
	switch {
	case len(j.Claims) == 0:
		f.Reason = Unclaimed
	case j.Live != nil && j.Live.Deleted && f.Kind != Deleted:
		f.Reason = ResourceGone
	case f.Kind != Deleted && f.Kind != Conflict && f.Actual == f.Expected, now == nil && f.Kind == Deleted:
		f.Reason = Agrees
	case now == nil:
		f.Reason = NotManaged
	case now.Kind != "", now.Reason == Agrees && f.Kind != Conflict:
		f.Reason = Superseded
	default:
		f.Reason = now.Reason
	}
	return f
}

func (o *Outcome) end(j judge, f Finding, to time.Time, resolved bool) {
	if f.Severity == Drift {
		o.Ended = append(o.Ended, Interval{
			Resource: j.Name, AssetType: j.AssetType, Project: j.Project(j.ProjectID), Finding: f, To: Latest(to, f.From), Resolved: resolved,
		})
	}
}
