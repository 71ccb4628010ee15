package ownership

import (
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// unfinishedLife is how long an operation is taken to go on without its last entry, which may be lost.
const unfinishedLife = time.Hour

func (c Call) isOfOperation(other Call) bool {
	return c.Operation != "" && c.Operation == other.Operation
}

// joinedWith returns an entry with what the other entries of its operation tell: that it failed, and who began
// it. A last entry can lack the caller, as GKE's does.
func (c Call) joinedWith(calls []Call) Call {
	starter := c
	for _, other := range calls {
		if !c.isOfOperation(other) {
			continue
		}
		c.Failed = c.Failed || other.Failed
		isBetterSource := starter.Actor.Principal == "" || other.precedes(starter)
		if other.Actor.Principal != "" && isBetterSource {
			starter = other
		}
	}
	c.Actor, c.HasAgent = starter.Actor, starter.HasAgent
	return c
}

// precedes orders the entries of one operation, which can have the same time.
func (c Call) precedes(other Call) bool {
	if c.Time.Equal(other.Time) {
		return c.IsUnderWay && !other.IsUnderWay
	}
	return c.Time.Before(other.Time)
}

// SpanOf returns when a call was at work: at its own time, or from the first entry of its operation to the last.
func (r *Ledger) SpanOf(c Call) Period {
	span, isUnfinished := Period{c.Time, c.Time}, c.IsUnderWay
	for _, other := range r.Calls {
		if c.isOfOperation(other) {
			span = Period{times.Earliest(span.Start, other.Time), times.Latest(span.End, other.Time)}
			isUnfinished = isUnfinished && other.IsUnderWay
		}
	}
	if isUnfinished {
		span.End = span.End.Add(unfinishedLife)
	}
	return span
}
