package simulation

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

const (
	// openWithin is how soon an edit must be announced once its evidence is in.
	openWithin = 3 * time.Minute
	// retryWithin is the time allowed for a lease to end and a backoff to pass, after an injected failure.
	retryWithin = 3 * time.Minute
	// inventoryLag is the longest that a finding may wait for the feed.
	inventoryLag = 7 * time.Hour
)

// tickAfterEdit lays out the ticks that follow news of an edit, which a slow feed brings at any hour.
func (w *world) tickAfterEdit() {
	w.tickAt([]time.Time{w.now.Add(openWithin), w.now.Add(2 * openWithin), w.now.Add(3 * openWithin)})
}

// checkDeadlines runs when the history is over. Each edit that still stood at its deadline must have
// been announced by then.
func (w *world) checkDeadlines() {
	for _, r := range w.resources {
		for _, key := range subjectKeys {
			for _, edit := range r.stints(key) {
				if edit.isDrift() {
					w.checkDeadline(r, edit)
				}
			}
		}
	}
}

func (w *world) checkDeadline(r *resource, edit stint) {
	ready := w.evidenceIsIn(r, edit)
	// While the bucket cannot be asked, the stack's runs cannot be seen.
	if slices.ContainsFunc(w.bucket.unanswered, span{ready.Add(-retryWithin), ready.Add(openWithin)}.has) {
		ready = ready.Add(grace)
	}
	deadline := w.deadline(ready)
	stillStands := deadline.Before(edit.until) && r.momentAt(deadline).drift[edit.key] != ""
	if !stillStands {
		return
	}
	w.counts.Timed++
	wasAnnounced := slices.ContainsFunc(w.audience.alarms, func(a *alarm) bool {
		return a.subject == edit.subject && a.actual == edit.value && !a.from.After(deadline) && a.until.After(edit.from)
	})
	countsAsMissed := slices.ContainsFunc(w.mistakes, func(m mistake) bool {
		return m.kind == missed && m.subject == edit.subject && edit.has(m.at)
	})
	if !wasAnnounced && !countsAsMissed {
		w.noteMistake(mistake{kind: late, subject: edit.subject, value: edit.value, at: deadline},
			"an edit is not announced in time: %v is %s, and the evidence was in at %s", edit.subject, edit.value, ready.Format(time.TimeOnly))
	}
}

// evidenceIsIn returns when the sentinel had all that it needs to open an edit.
func (w *world) evidenceIsIn(r *resource, edit stint) time.Time {
	message := r.feedView(edit.first)
	ready := times.Latest(message.heard, w.codeIsKnown(r, edit), w.writesAreKnown(r, edit))
	if r.hasKnownAuthor(edit) && !areMixed(r.callsInMessage(edit.first)) {
		return times.Latest(ready, edit.call.heard)
	}
	if r.hasKnownAuthor(edit) && w.class() == fullyEvidenced {
		// A read has told the authors apart, which takes the entries of both.
		for _, c := range r.callsInMessage(edit.first) {
			ready = times.Latest(ready, c.heard)
		}
		return ready
	}
	// With no known author, an edit may wait for the grace period, and for each run that it meets.
	if w.backend != inBucket || edit.key == "" {
		ready = ready.Add(grace)
	}
	for _, run := range w.runs {
		if run.from.Before(ready.Add(openWithin)) {
			ready = times.Latest(ready, run.until.Add(newsTime))
		}
		// If the run changed the key too, only the feed's silence tells that the edit came last.
		if w.reach(run).has(message.dated) && (run.touches(edit.subject) || edit.key == "") {
			ready = times.Latest(ready, message.heard.Add(inventoryLag), run.until.Add(newsTime+inventoryLag))
		}
	}
	return ready
}

// writesAreKnown returns when the sentinel could tell what the runs before an edit had written to its resource.
// Until then it cannot know that the edited value is not the code's new one.
func (w *world) writesAreKnown(r *resource, edit stint) (known time.Time) {
	for i, m := range r.timeline[:edit.first] {
		if m.call.byHand() {
			continue
		}
		told := times.Latest(m.call.heard, r.feedView(i).heard)
		run := m.call.run
		hasFailed := run.kind.losesState() || run.kind == partialApply && w.backend == underExec
		if !hasFailed {
			told = times.Earliest(told, run.until.Add(newsTime))
		}
		known = times.Latest(known, times.Earliest(told, m.at.Add(inventoryLag)))
	}
	return known
}

// codeIsKnown returns when the value that an edit departs from was first told: by a state, or by the
// entry and the view of its write.
func (w *world) codeIsKnown(r *resource, edit stint) time.Time {
	i := r.codeChangedAt(edit.key, edit.first)
	known := never
	if write := r.timeline[i].call; write != nil {
		known = times.Latest(write.heard, r.feedView(i).heard)
	}
	for _, run := range w.runs {
		for _, st := range run.states {
			if st.at.After(r.timeline[i].at) && st.valueOf(edit.subject) == r.timeline[i].code.valueOf(edit.key) {
				known = times.Earliest(known, st.heard)
			}
		}
	}
	return known
}

// deadline returns the end of the first tick that must have sent what was ready at a time. It meets no
// failure, follows none too closely, and no rule or mute is in its way.
func (w *world) deadline(ready time.Time) time.Time {
	for _, tick := range w.cleanTicks {
		recently := span{tick.from.Add(-retryWithin + time.Second), tick.from}
		isHidden := slices.ContainsFunc(w.restricted, func(s span) bool {
			return s.from.Before(tick.until) && s.until.Add(settleTime+openWithin).After(tick.from)
		})
		isDue := !tick.from.Before(ready.Add(openWithin))
		if isDue && !isHidden && !slices.ContainsFunc(w.failures, recently.has) {
			return tick.until
		}
	}
	return never
}
