package statefile

import (
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// MaxEarlier is how many states before the newest a source lists. Any older ones are not read.
const MaxEarlier = 50

// PollResult is what a source holds of one stack at one moment.
type PollResult struct {
	Locks []HeldLock
	// State is the newest state. Partial means that the run which holds the lock may write it again.
	State   Object
	Partial bool

	// Workspace is what the service calls the stack now, if a stack can be renamed there.
	Workspace string

	// The rest is for a source that keeps a history.

	// Earlier lists the states between the last one that was read and State, oldest first.
	Earlier []Object
	// Runs lists the runs that have ended since the last state that was read.
	Runs []FinishedRun
	// Plan is that of the latest run, if it found nothing to change and so wrote no state.
	Plan Object
}

// HeldLock is a lock that is present. Its Created is zero if the source does not say when it was taken.
type HeldLock struct {
	Object
	// OnlyReads means that the lock names an operation that changes nothing in the cloud.
	OnlyReads bool
}

// FinishedRun is a run that has ended, as a source's history tells of it.
type FinishedRun struct {
	ownership.Run
	// BeganFrom and Wrote are the generations of the states before and after it, where it has them.
	BeganFrom, Wrote int64
	Failed           bool
	// FullApply means that it applied all of the code, and succeeded.
	FullApply bool
	// Plan is the saved plan that it applied, if the source has it.
	Plan Object
}

// AddState appends a state, and the run that wrote it if that is known. from is the state before it.
func (s *PollResult) AddState(state Object, from int64, writer *FinishedRun) {
	if s.State.Generation != 0 {
		s.Earlier = append(s.Earlier, s.State)
	}
	s.State = state
	if writer != nil {
		writer.BeganFrom, writer.Wrote = from, state.Generation
		s.Runs = append(s.Runs, *writer)
	}
}

// Query asks a source for one page of its stacks.
type Query struct {
	// Path is the URL without its scheme.
	Path string
	// Since, if set, lets a source leave out the stacks that have not changed since then.
	Since time.Time
	// Page is empty, or the previous page's Next.
	Page string
}

// Page is the answer to a Query. Next is empty on the last one.
type Page struct {
	Stacks []Listed
	Next   string
}

// Listed is a stack, and when it last changed if the source tells.
type Listed struct {
	Location
	Changed time.Time
}
