package stacks

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/statefile"
)

// maxRuns bounds each of a stack's lists of locks and holds.
const maxRuns = 32

// expiry is when a lock or a hold stops counting.
func expiry(run engine.Span, p *policy.Policy) time.Time {
	return engine.Earliest(run.End, run.Start.Add(p.LockTTL.Std()))
}

func lastExpiry(runs []engine.Span, p *policy.Policy) (last time.Time) {
	for _, run := range runs {
		last = engine.Latest(last, expiry(run, p))
	}
	return last
}

// IsLocked reports whether the stack has a lock that has not expired.
func (st *Stack) IsLocked(p *policy.Policy, now time.Time) bool {
	return lastExpiry(st.Locks, p).After(now)
}

// Activity tells the engine what the stack is doing. The sync that has the token does not wait for itself.
func (st *Stack) Activity(p *policy.Policy, token string) engine.Activity {
	a := engine.Activity{
		Signal:      st.Location != nil && st.Fault == nil,
		LockedUntil: engine.Latest(lastExpiry(st.Locks, p), lastExpiry(st.Holds, p)),
		Past:        st.Past,
	}
	if st.States.End.After(st.States.Start) {
		a.Past = append(slices.Clip(a.Past), st.States)
	}
	own := st.IsSyncingAs(token)
	if st.Sync != nil && !own {
		a.UnreadUntil = st.Sync.Since.Add(UnreadLimit)
	}
	readingNewest := own && st.Sync.Generation == st.Newest.Generation
	if st.isBehind() && !readingNewest {
		a.UnreadUntil = engine.Latest(a.UnreadUntil, st.Behind.Add(UnreadLimit))
	}
	return a
}

// LockSpan returns the run that a lock stands for. start is used if the lock has no time of its own.
func LockSpan(lock statefile.Object, start time.Time) engine.Span {
	return engine.Span{ID: strconv.FormatInt(lock.Generation, 10), Start: cmp.Or(lock.Created, start).UTC()}
}

// See takes in what the stack's source holds now.
func (st *Stack) See(snapshot statefile.Snapshot, now time.Time) {
	var locks []engine.Span
	for _, lock := range snapshot.Locks {
		locks = append(locks, LockSpan(lock, now))
	}
	for _, lock := range st.Locks {
		if !slices.ContainsFunc(locks, func(l engine.Span) bool { return l.ID == lock.ID }) {
			lock.End = now
			st.AddPastRun(lock)
		}
	}
	st.Locks = locks[:min(len(locks), maxRuns)]
	// Generations need not rise. The stack was read before the source, so the snapshot is the newer.
	if state := snapshot.State; state.Generation != 0 && state.Generation != st.Newest.Generation {
		st.Newest, st.Behind = state, cmp.Or(st.Behind, now)
	}
}

// AddPastRun keeps a lock or hold that has ended. Its end is only ever learned late, so of two
// reports the earlier counts.
func (st *Stack) AddPastRun(run engine.Span) {
	if i := slices.IndexFunc(st.Past, func(old engine.Span) bool { return old.ID == run.ID }); i >= 0 {
		st.Past[i].End = engine.Earliest(st.Past[i].End, run.End)
		return
	}
	st.Past = append(st.Past, run)
	slices.SortStableFunc(st.Past, func(a, b engine.Span) int { return a.Start.Compare(b.Start) })
	if len(st.Past) > maxRuns {
		// Joining the oldest two can only make a late event wait; dropping one could raise an alarm.
		st.Past[1].Start, st.Past[1].End = st.Past[0].Start, engine.Latest(st.Past[0].End, st.Past[1].End)
		st.Past = st.Past[1:]
	}
}

// RenewHold adds a hold, or replaces the one that has its ID.
func (st *Stack) RenewHold(hold engine.Span) {
	same := func(run engine.Span) bool { return run.ID == hold.ID }
	st.Past, st.Holds = slices.DeleteFunc(st.Past, same), slices.DeleteFunc(st.Holds, same)
	st.Holds = append(st.Holds[max(0, len(st.Holds)-maxRuns):], hold)
}

// ReleaseHold ends one hold.
func (st *Stack) ReleaseHold(id string, now time.Time) {
	st.endHolds(now, func(hold engine.Span) bool { return hold.ID == id })
}

// EndExpiredHolds ends the holds that were not renewed in time.
func (st *Stack) EndExpiredHolds(p *policy.Policy, now time.Time) {
	st.endHolds(now, func(hold engine.Span) bool { return !expiry(hold, p).After(now) })
}

func (st *Stack) endHolds(now time.Time, chosen func(engine.Span) bool) {
	for _, hold := range st.Holds {
		if chosen(hold) {
			hold.End = now
			st.AddPastRun(hold)
		}
	}
	st.Holds = slices.DeleteFunc(st.Holds, chosen)
}
