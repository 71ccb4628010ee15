package ownership

import (
	"slices"
	"time"
)

// The feed and a live read can contradict each other in two ways. The feed can give an old value a
// new date, and an API can answer with the old value just after a change. Another read decides.

const (
	// apiLag is how long an API is assumed to answer with the old value at most.
	apiLag = 30 * time.Second
	// CallLag is how long after its change a call may be stamped, since the two clocks are different services'.
	CallLag = 10 * time.Second
)

func isUnchecked(e Evidence) bool {
	return e.Observed != nil && e.Observed.Doubt == Unchecked
}

// insertObservation adds an observation of the feed or a scan. One that would overrule a recent read is unchecked.
func (r *Ledger) insertObservation(i int, e Evidence) {
	if last := r.lastRead(); last >= 0 && last < i {
		read := r.Log[last]
		isRecent, changesLive := e.date().Sub(read.At) < InventoryLag, r.observedBefore(i).differsFrom(e.Observed)
		if isRecent && changesLive && !read.Observed.agreesWith(e.Observed) {
			e.Observed.Doubt = Unchecked
		}
	}
	r.insert(i, e)
	r.refuteStaleRead()
}

// hasDoubted reports whether an observation repeats one that is in doubt.
func (r *Ledger) hasDoubted(e Evidence) bool {
	return !e.Observed.Undated && slices.ContainsFunc(r.Log, func(logged Evidence) bool {
		isDoubted := logged.Observed != nil && !logged.isBelieved()
		return isDoubted && logged.At.Equal(e.At) && logged.Observed.agreesWith(e.Observed)
	})
}

// BelieveUnchecked ends the doubt of the observations that were waiting for a read.
func (r *Ledger) BelieveUnchecked() { r.check(func(int) Doubt { return "" }) }

// believeExplained ends the doubt of each message that a call since the read before it explains, and of
// the messages that led up to it.
func (r *Ledger) believeExplained() {
	for i, e := range r.Log {
		if e.Observed == nil || e.Observed.Source == FromRead {
			continue
		}
		read := lastIndex(r.Log[:i], isRead)
		isExplained := read >= 0 && slices.ContainsFunc(r.Calls, func(c Call) bool {
			return !c.Failed && Period{r.Log[read].At, e.At}.Covers(c.Time)
		})
		for j := read + 1; isExplained && j <= i; j++ {
			if o := r.Log[j].Observed; o != nil && o.Doubt != "" && o.Source != FromRead {
				o.Doubt, r.Log[j].IsNew = "", true
				r.Fold()
			}
		}
	}
}

// refuteUnchecked takes in that a read at some time has found no change.
func (r *Ledger) refuteUnchecked(readAt time.Time) {
	r.check(func(i int) Doubt {
		switch {
		case slices.ContainsFunc(r.Log[i:], func(later Evidence) bool { return later.File != nil }):
			return "" // it may be a real edit, since undone, which that state has copied
		case readAt.Sub(r.Log[i].date()) < apiLag:
			return Unchecked
		}
		return Refuted
	})
}

// check gives each unchecked observation the doubt that decide returns for its place in the log.
func (r *Ledger) check(decide func(i int) Doubt) {
	for i, e := range r.Log {
		if !isUnchecked(e) {
			continue
		}
		e.Observed.Doubt = decide(i)
		if e.isBelieved() {
			r.Log[i].IsNew = true
			r.Fold()
		}
	}
}

// contradictedRead returns the places of the newest read and of the message just before it, if the two differ.
func (r *Ledger) contradictedRead() (read, message int, ok bool) {
	read = r.lastRead()
	message = lastIndex(r.Log[:max(0, read)], func(e Evidence) bool {
		isSameAnswer := isRead(e) && e.Observed.agreesWith(r.Log[read].Observed) && r.Log[read].At.Sub(e.At) < apiLag
		return e.isBelieved() && !isSameAnswer
	})
	if message < 0 || isRead(r.Log[message]) {
		return 0, 0, false
	}
	return read, message, !r.Log[read].Observed.agreesWith(r.Log[message].Observed)
}

// refuteStaleRead sets a read aside if the feed shows its call to have had another result.
func (r *Ledger) refuteStaleRead() {
	read, message, ok := r.contradictedRead()
	if ok && r.Log[message].At.After(r.Log[read].date()) {
		r.Log[read].Observed.Doubt, r.Log[read].IsNew = Refuted, true
		r.Fold()
	}
}

// RecheckAt returns when another read can settle a contradiction, if there is one.
func (r *Ledger) RecheckAt() (at time.Time, wanted bool) {
	for _, e := range slices.Backward(r.Log) {
		wasJustRefuted := e.IsNew && e.Observed != nil && e.Observed.Source == FromRead && !e.isBelieved()
		switch {
		case isUnchecked(e) && e.IsNew:
			return e.Arrived, true
		case isUnchecked(e), wasJustRefuted:
			return e.date().Add(apiLag), true
		}
	}
	i, j, ok := r.contradictedRead()
	if !ok {
		return time.Time{}, false
	}
	// A message that is dated just before the call may be of that call, or of an edit that the call undid.
	read, message := r.Log[i], r.Log[j]
	mayBeOfItsCall := !read.Observed.Called.IsZero() && read.date().Sub(message.At) < CallLag
	showsOldValue := !r.observedBefore(j).differsFrom(read.Observed)
	isNews := read.IsNew || message.IsNew
	return read.At.Add(apiLag), mayBeOfItsCall && showsOldValue && isNews
}
