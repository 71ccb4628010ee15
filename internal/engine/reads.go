package engine

import (
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

const (
	// Reads that follow each other closely are a streak. Its first freeReads are made at once. The gap
	// before each further one grows fourfold, from firstReadGap to maxReadGap.
	freeReads                = 4
	firstReadGap, maxReadGap = 5 * time.Second, 10 * time.Minute
	// streakEnd is how long a resource must be quiet, beyond its gap, for a new streak to begin.
	streakEnd = time.Minute
	// readLease is how long a read is left to the process that began it.
	readLease = time.Minute
	// readPatience is how long a read may be overdue before it is left to the feed.
	readPatience = 15 * time.Minute
	// maxReadRecheck bounds how long a read that waits for a run goes without a look at that run.
	maxReadRecheck = 5 * time.Minute
	// callLength is how long after its entry's time a call may make its change.
	callLength = time.Minute
)

// ReadSchedule says when a resource's own API is next read. Any number of requests share one read.
type ReadSchedule struct {
	// Due is zero if no read is wanted.
	Due time.Time `json:"due,omitzero"`
	ReadRequest
	// Started is when the last read began, and Streak how many reads have followed closely on each other.
	Started time.Time `json:"started,omitzero"`
	Streak  int       `json:"streak,omitzero"`
}

// ReadRequest sums up the reasons for a read.
type ReadRequest struct {
	// Serial counts the requests, so that a read can tell whether there was another while it ran.
	Serial int `json:"serial,omitzero"`
	// Called is the time of the newest call, or zero if no audit entry has asked for the read.
	Called time.Time `json:"called,omitzero"`
	// AfterDelete means that one of the calls was a delete.
	AfterDelete bool `json:"after_delete,omitzero"`
}

// gap returns how long after the last read the next may begin.
func (s *ReadSchedule) gap() time.Duration {
	if s.Streak < freeReads {
		return 0
	}
	const enoughSteps = 8
	return min(maxReadGap, firstReadGap<<(2*min(s.Streak-freeReads, enoughSteps)))
}

func (s *ReadSchedule) request(notBefore, now time.Time) {
	if s.Due.IsZero() && now.Sub(s.Started) > s.gap()+streakEnd {
		s.Streak = 0
	}
	s.Serial, s.Due = s.Serial+1, times.Latest(times.Latest(now, notBefore), s.Started.Add(s.gap()))
}

// HasFollowed reports whether a read is wanted, or has been tried since a time.
func (s *ReadSchedule) HasFollowed(t time.Time) bool { return !s.Due.IsZero() || s.Started.After(t) }

// IsDue reports whether a read may begin.
func (s *ReadSchedule) IsDue(now time.Time) bool { return !s.Due.IsZero() && !s.Due.After(now) }

// Begin leaves a read to the caller, who ends it with Record.EndRead.
func (s *ReadSchedule) Begin(now time.Time) ReadRequest {
	s.Started, s.Streak, s.Due = now, s.Streak+1, now.Add(readLease)
	return s.ReadRequest
}

// RequestRead asks for a read of what a call has done, unless a later observation shows that already.
func (r *Record) RequestRead(called time.Time, isDelete bool, now time.Time) {
	_, isReadable := catalog.ReadOf(r.AssetType, r.Name)
	isShown := r.Live != nil && r.Live.Time.After(called.Add(callLength))
	if isShown || !isReadable {
		return
	}
	r.Reads.request(now, now)
	r.Reads.Called, r.Reads.AfterDelete = times.Latest(r.Reads.Called, called), r.Reads.AfterDelete || isDelete
}

// EndRead takes in the answer to a request. It is nil if the read has failed, which leaves the job to the feed.
func (r *Record) EndRead(request ReadRequest, answer *ownership.LiveRead, now time.Time) {
	if request.Serial == r.Reads.Serial {
		r.Reads.Due, r.Reads.ReadRequest = time.Time{}, ReadRequest{Serial: request.Serial}
	}
	if answer != nil {
		r.AddRead(*answer, now)
	} else {
		r.BelieveUnchecked()
	}
}

// dropUselessRead gives up a read that nothing has got round to, or whose answer could not lead to a finding.
// It reports the first case.
func (j judge) dropUselessRead() (wasOverdue bool) {
	r, c := j.record, j.conditions
	if r.Reads.Due.IsZero() {
		return false
	}
	isWatched := len(r.Claims) > 0 || len(c.Policy.Require) > 0
	isOverdue := c.Now.Sub(r.Reads.Due) >= readPatience
	if !isWatched || isOverdue {
		r.EndRead(r.Reads.ReadRequest, nil, c.Now)
	}
	return isWatched && isOverdue
}

// scheduleRead asks for the reads that the evidence calls for, and puts a read off while a run is open.
func (j judge) scheduleRead() {
	r, now := j.record, j.conditions.Now
	switch at, wanted := r.RecheckAt(); {
	case wanted && r.Reads.Due.IsZero():
		r.Reads.request(at, now)
	case j.mayWaitOnPassingValue():
		r.Reads.request(now, now)
	}
	for _, claim := range r.Claims {
		if r.Reads.IsDue(now) && j.conditions.Stacks[claim.Stack].LockedUntil.After(now) {
			waited := now.Sub(times.Latest(r.Reads.Called, r.Reads.Started))
			r.Reads.Due = now.Add(min(max(minRecheck, waited), maxReadRecheck))
		}
	}
}

// mayWaitOnPassingValue reports whether a finding is pending on a read from inside a run, which no other read has followed.
func (j judge) mayWaitOnPassingValue() bool {
	started, inRun := j.record.RestsOnReadInRun(j.conditions.runsOf)
	return inRun && len(j.record.Pending) > 0 && !j.record.Reads.HasFollowed(started)
}
