package engine

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// Record is a resource's ownership and what has been concluded from it.
type Record struct {
	ownership.Ledger
	// Findings are open or muted. Pending ones are apart, since a key can have one of each: what
	// was announced stands until the change that follows it has been waited out.
	Findings []Finding    `json:"findings,omitempty"`
	Pending  []Finding    `json:"pending,omitempty"`
	Accepted []Acceptance `json:"accepted,omitempty"`
	// LeftOut counts the findings that there was no room for.
	LeftOut int `json:"left_out,omitzero"`
	// Settled is when a replay last treated the timed waits as elapsed. What was noticed by then waits no more.
	Settled time.Time `json:"settled,omitzero"`
	// Former is drift that has lately ended, which a state that is read late may still show.
	Former []FormerDrift `json:"former,omitempty"`
	// Calls are recent audit entries, kept so that they can meet their change in either order.
	Calls    []ownership.Call `json:"calls,omitempty"`
	Reads    ReadSchedule     `json:"reads,omitzero"`
	Sequence int64            `json:"sequence,omitzero"` // of the last notice
}

// Learn takes in what one state, plan or reading of code says of the resource, which may be nothing.
func (r *Record) Learn(file ownership.File, now time.Time) {
	for _, f := range r.Findings {
		if !f.Kind.IsBreach() {
			file.Open = append(file.Open, ownership.Drift{Ref: f.Ref, Actual: f.Actual, ValueSetAt: f.ValueSetAt})
		}
	}
	for _, a := range r.Accepted {
		if !a.Finding.Kind.IsBreach() {
			file.Open = append(file.Open, ownership.Drift{Ref: a.Ref, Actual: a.Actual})
		}
	}
	for _, f := range r.Former {
		openWhenWritten := !file.Written.IsZero() && file.Written.Before(f.To)
		if openWhenWritten {
			file.Open = append(file.Open, ownership.Drift{Ref: f.Ref, Actual: f.Actual})
		}
	}
	r.Ledger.Learn(file, now)
}

// FormerDrift is a wrong value, and when the cloud stopped showing it.
type FormerDrift struct {
	label.Ref
	Actual label.Slot `json:"actual,omitzero"`
	To     time.Time  `json:"to"`
}

// remember keeps the drift that a change in the cloud has ended.
func (r *Record) remember(ended []Interval, now time.Time) {
	const most, longest = 16, 24 * time.Hour
	for _, e := range ended {
		live, known := r.Live.Slot(e.Finding.Ref)
		cloudChanged := known && live != e.Finding.Actual
		if cloudChanged && !e.Finding.Kind.IsBreach() {
			r.Former = append(r.Former, FormerDrift{e.Finding.Ref, e.Finding.Actual, r.Live.Changed})
		}
	}
	r.Former = slices.DeleteFunc(r.Former[max(0, len(r.Former)-most):], func(f FormerDrift) bool { return now.Sub(f.To) > longest })
}

// Merge takes in a record that has turned out to describe the same resource.
func (r *Record) Merge(other *Record) {
	r.Ledger.Merge(&other.Ledger)
	for _, f := range other.Findings {
		if find(r.Findings, f.Ref) == nil {
			r.Findings = append(r.Findings, f)
		}
	}
	r.Pending = append(r.Pending, other.Pending...)
	r.Accepted = append(r.Accepted, other.Accepted...)
	r.Former = append(r.Former, other.Former...)
	r.Calls = append(r.Calls, other.Calls...)
	if r.Reads.Due.IsZero() {
		r.Reads = other.Reads
	}
	r.Sequence, r.Settled = max(r.Sequence, other.Sequence), times.Latest(r.Settled, other.Settled)
}

func (r *Record) redact() {
	if len(r.Sensitive) == 0 {
		return
	}
	for _, findings := range [][]Finding{r.Findings, r.Pending} {
		for i := range findings {
			findings[i].Redact(&r.Ledger)
		}
	}
	for i, f := range r.Former {
		r.Former[i].Actual = r.Redact(f.Ref, f.Actual)
	}
	for i := range r.Accepted {
		a := &r.Accepted[i]
		a.Finding.Redact(&r.Ledger)
		a.Expected, a.Actual = r.Redact(a.Ref, a.Expected), r.Redact(a.Ref, a.Actual)
		for j, rival := range a.Rivals {
			a.Rivals[j] = r.Redact(a.Ref, rival)
		}
	}
}

// Due returns when the passing of time alone could next change the record, or zero for never.
func (r *Record) Due() time.Time {
	due := []time.Time{r.Reads.Due}
	for _, f := range slices.Concat(r.Findings, r.Pending) {
		due = append(due, f.Until)
	}
	for _, c := range r.Claims {
		due = append(due, c.PlanExpires)
	}
	for _, a := range r.Accepted {
		due = append(due, a.Until)
	}
	for _, c := range r.Calls {
		due = append(due, c.Heard.Add(callLifetime))
	}
	return times.Earliest(due...)
}
