package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// script lays a history out in advance. Its steps decide what to do only when their time comes.
type script struct {
	*world
	at time.Time
	// busy has the minutes in which something has lately happened. Ticks in the others would find nothing due.
	busy map[time.Time]bool
}

func (s *script) then(wait time.Duration, r role, do func()) {
	s.at = s.at.Add(wait + time.Millisecond)
	s.schedule(s.at, r, do)
	for i := range 15 {
		s.busy[s.at.Truncate(time.Minute).Add(time.Duration(i+1)*time.Minute)] = true
	}
}

// quiet is long enough for the feed to catch up, and for every wait to end.
func (s *script) quiet() time.Duration {
	if s.feed == promptFeed {
		return longestWait
	}
	return maxFeedDelay + longestWait
}

func play(seed uint64, faults func(*world) fault, logf func(string, ...any)) (counts, error) {
	s := begin(newWorld(seed, faults, logf), 2)
	s.changesSettings = s.chance(4)
	honest := s.chance(4) // nothing but applies and refreshes, so any alarm is false
	for range 3 + s.rand.IntN(8) {
		s.at = s.at.Add(s.upTo(time.Hour))
		switch n := s.rand.IntN(12); {
		case n < 3, honest && n < 9:
			s.runTerraform(pick(s.world, apply, apply, apply, apply, partialApply, lostApply), !honest)
		case n == 9, n == 10:
			s.runTerraform(pick(s.world, refreshOnly, refreshCommand), !honest)
		case n == 11:
			s.then(s.quiet(), operator, s.checkAnnounced)
		default:
			s.then(0, outside, s.edit)
		}
	}
	return s.end()
}

// playShort is one apply, one edit and its repair.
func playShort(seed uint64, faults func(*world) fault) (counts, error) {
	s := begin(newWorld(seed, faults, nil), 1)
	s.runTerraform(apply, false)
	s.then(time.Minute, outside, func() { s.editKey(s.resources[0], "a", "x") })
	maps.DeleteFunc(s.busy, func(at time.Time, _ bool) bool { return at.Minute()%3 > 0 })
	return s.end()
}

func begin(w *world, resources int) *script {
	w.limited, w.counted, w.unwritten = map[subject]limit{}, map[subject]bool{}, map[subject]time.Time{}
	w.log("backend %d, feed %d, authoritative %v, live reads %v", w.backend, w.feed, w.authoritative, w.liveReads)
	for i := range resources {
		w.resources = append(w.resources, &resource{name: fmt.Sprint("r", i), code: labels{"kept": "1", "a": "1", "b": "1"}})
	}
	s := &script{w, w.now, map[time.Time]bool{}}
	s.runTerraform(repair, false)
	s.at = s.at.Add(maxAge + time.Minute)
	return s
}

func (s *script) end() (counts, error) {
	baseline := s.chance(2)
	s.then(s.quiet(), operator, func() {
		s.checkAnnounced()
		s.sync(stacksync.Request{Baseline: baseline}, s.plan())
		s.checkPlanned(baseline)
	})
	s.runTerraform(repair, false)
	s.then(grace, operator, func() { s.calm = true })
	s.at = s.at.Add(s.quiet())
	for at := s.now.Truncate(time.Hour); at.Before(s.at); at = at.Add(time.Hour) {
		s.busy[at] = true
	}
	s.tickAt(slices.SortedFunc(maps.Keys(s.busy), time.Time.Compare))
	s.then(0, operator, s.checkAllResolved)
	for len(s.agenda) > 0 && s.err == nil {
		s.step()
	}
	return s.counts, s.err
}

// edit is one change by hand.
func (w *world) edit() {
	switch r, key := pick(w, w.resources...), pick(w, keys...); {
	case r.cloud == nil && r.owned != nil && !w.run.underWay:
		after := maps.Clone(r.code)
		w.note(subject{r.name, ""}, "there")
		for _, key := range keys {
			w.note(subject{r.name, key}, after.at(key))
		}
		w.change(r, after)
	case r.cloud == nil:
	case w.chance(8):
		w.note(subject{r.name, ""}, absent)
		w.change(r, nil)
	default:
		w.editKey(r, key, pick(w, "x", "y", "1", "2", absent, r.code.at(key), r.code.at(key)))
	}
}

func (w *world) editKey(r *resource, key, value string) {
	w.note(subject{r.name, key}, value)
	after := maps.Clone(r.cloud)
	after.set(key, value)
	w.change(r, after)
}

func (w *world) note(s subject, value string) {
	w.log("by hand: %v is %s", s, value)
	w.counts.Edits++
	w.edits = append(w.edits, &edit{subject: s, value: value, at: w.now})
	if w.run.underWay && !w.run.saysRefresh {
		w.markLimit(s, editDuringRun)
	}
	unlockIsUnheard := !w.run.underWay && w.bucket.silent && len(w.storedStack().Locks) > 0
	if unlockIsUnheard {
		w.markLimit(s, runNotSeen)
	}
	for unwritten := range w.unwritten {
		// If this event comes before the failed run's, it is the first to show that run's value.
		mayComeFirst := unwritten.resource == s.resource && len(w.resource(s).unheard) > 0
		if unwritten == s || mayComeFirst {
			w.markLimit(unwritten, stateNotWritten)
		}
	}
}
