package evidence

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// The feed and a live read can contradict each other in two ways. The feed can give an old value a
// new date, and an API can answer with the old value just after a change. Another read decides.

const (
	// apiLag is how long an API is assumed to answer with the old value at most.
	apiLag = 30 * time.Second
	// CallLag is how long after its change a call may be stamped, since the two clocks are different services'.
	CallLag = 10 * time.Second
)

func isUnchecked(e ownership.Evidence) bool {
	return e.Observed != nil && e.Observed.Doubt == ownership.Unchecked
}

// insertObservation adds an observation of the feed or a scan. One that would overrule a recent read is unchecked.
func (r *Record) insertObservation(i int, e ownership.Evidence) {
	if last := r.lastRead(); last >= 0 && last < i {
		read := r.Log[last]
		isRecent, changesLive := e.Date().Sub(read.At) < ownership.InventoryLag, r.observedBefore(i).DiffersFrom(e.Observed)
		if isRecent && changesLive && !read.Observed.AgreesWith(e.Observed) {
			e.Observed.Doubt = ownership.Unchecked
		}
	}
	r.insert(i, e)
	r.refuteStaleRead()
}

// hasDoubted reports whether an observation repeats one that is in doubt.
func (r *Record) hasDoubted(e ownership.Evidence) bool {
	return !e.Observed.Undated && slices.ContainsFunc(r.Log, func(logged ownership.Evidence) bool {
		isDoubted := logged.Observed != nil && !logged.IsBelieved()
		return isDoubted && logged.At.Equal(e.At) && logged.Observed.AgreesWith(e.Observed)
	})
}

// BelieveUnchecked ends the doubt of the observations that were waiting for a read.
func (r *Record) BelieveUnchecked() { r.check(func(int) ownership.Doubt { return "" }) }

// refuteUnchecked takes in that a read at some time has found no change.
func (r *Record) refuteUnchecked(readAt time.Time) {
	r.check(func(i int) ownership.Doubt {
		switch {
		case slices.ContainsFunc(r.Log[i:], func(later ownership.Evidence) bool { return later.File != nil }):
			return "" // it may be a real edit, since undone, which that state has copied
		case readAt.Sub(r.Log[i].Date()) < apiLag:
			return ownership.Unchecked
		}
		return ownership.Refuted
	})
}

// check gives each unchecked observation the doubt that decide returns for its place in the log.
func (r *Record) check(decide func(i int) ownership.Doubt) {
	for i, e := range r.Log {
		if !isUnchecked(e) {
			continue
		}
		e.Observed.Doubt = decide(i)
		if e.IsBelieved() {
			r.Log[i].IsNew = true
			r.Fold()
		}
	}
}

// contradictedRead returns the places of the newest read and of the message just before it, if the two differ.
func (r *Record) contradictedRead() (read, message int, ok bool) {
	read = r.lastRead()
	message = lastIndex(r.Log[:max(0, read)], ownership.Evidence.IsBelieved)
	if message < 0 || isRead(r.Log[message]) {
		return 0, 0, false
	}
	return read, message, !r.Log[read].Observed.AgreesWith(r.Log[message].Observed)
}

// refuteStaleRead sets a read aside if the feed shows its call to have had another result.
func (r *Record) refuteStaleRead() {
	read, message, ok := r.contradictedRead()
	if ok && r.Log[message].At.After(r.Log[read].Date()) {
		r.Log[read].Observed.Doubt, r.Log[read].IsNew = ownership.Refuted, true
		r.Fold()
	}
}

// RecheckAt returns when another read can settle a contradiction, if there is one.
func (r *Record) RecheckAt() (at time.Time, wanted bool) {
	for _, e := range slices.Backward(r.Log) {
		wasJustRefuted := e.IsNew && e.Observed != nil && e.Observed.Source == ownership.FromRead && !e.IsBelieved()
		switch {
		case isUnchecked(e) && e.IsNew:
			return e.Arrived, true
		case isUnchecked(e), wasJustRefuted:
			return e.Date().Add(apiLag), true
		}
	}
	i, j, ok := r.contradictedRead()
	if !ok {
		return time.Time{}, false
	}
	// A message that is dated just before the call may be of that call, or of an edit that the call undid.
	read, message := r.Log[i], r.Log[j]
	mayBeOfItsCall := !read.Observed.Called.IsZero() && read.Date().Sub(message.At) < CallLag
	showsOldValue := !r.observedBefore(j).DiffersFrom(read.Observed)
	isNews := read.IsNew || message.IsNew
	return read.At.Add(apiLag), mayBeOfItsCall && showsOldValue && isNews
}
