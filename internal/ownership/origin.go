package ownership

import (
	"time"
)

// Origin is what the stacks' runs and the audit log tell of a change.
type Origin struct {
	// Undated means that the change had no time, or none that could be believed.
	Undated bool   `json:"undated,omitzero"`
	Author  Author `json:"author,omitzero"`
	Stack   string `json:"stack,omitzero"` // whose tool the author is
	// AfterState means that the stack's state has told what came of the tool's calls already.
	AfterState bool `json:"after_state,omitzero"`
	// InRun means that it is dated inside a run that may have changed the cloud.
	InRun bool `json:"in_run,omitzero"`
	// FinishedRun is that run, once it has ended and all that it did is in states that were read.
	FinishedRun Period `json:"finished_run,omitzero"`
	// WaitedOut is when the waits for a run to explain the change end.
	WaitedOut time.Time `json:"waited_out,omitzero"`
}

func (o Origin) sameAs(other Origin) bool {
	inUTC := func(o Origin) Origin {
		o.WaitedOut = o.WaitedOut.UTC()
		o.FinishedRun = Period{o.FinishedRun.Start.UTC(), o.FinishedRun.End.UTC()}
		return o
	}
	return inUTC(o) == inUTC(other)
}
