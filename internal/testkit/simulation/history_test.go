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
func (w *world) quiet() time.Duration {
	if w.feed == promptFeed {
		return longestWait
	}
	return maxFeedDelay + longestWait
}

func play(seed uint64, faults func(*world) fault, logf func(string, ...any)) (counts, error) {
	s := begin(newWorld(seed, faults, logf), 2)
	lacksEvidence := s.backend == syncedByCI || s.entries != allEntries
	if *skipRest && lacksEvidence {
		return counts{}, nil
	}
	s.changesSettings = s.chance(4)
	honest := s.chance(4) // nothing but applies and refreshes, so any alarm is false
	for range 3 + s.rand.IntN(8) {
		s.at = s.at.Add(s.upTo(time.Hour))
		switch n := s.rand.IntN(12); {
		case n < 3, honest && n < 9:
			kinds := []runKind{apply, apply, apply, apply, partialApply, lostApply}
			if s.backend == inBucket {
				kinds = append(kinds, killedApply)
			}
			s.runTerraform(pick(s.world, kinds...), !honest)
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
	s.then(time.Minute, outside, func() { s.changeByHand(s.resources[0], s.resources[0].cloud.with("a", "x")) })
	maps.DeleteFunc(s.busy, func(at time.Time, _ bool) bool { return at.Minute()%3 > 0 })
	return s.end()
}

func begin(w *world, resources int) *script {
	w.log("backend %d, feed %d, entries %d, agentless %v, authoritative %v, live reads %v", w.backend, w.feed, w.entries, w.agentless, w.authoritative, w.liveReads)
	w.lastState = &state{}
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
	if s.err == nil {
		s.checkDeadlines()
	}
	err := s.verdict()
	return s.counts, err
}

// edit is one change by hand.
func (w *world) edit() {
	switch r, key := pick(w, w.resources...), pick(w, keys...); {
	case r.cloud == nil && r.owned != nil && !w.run.underWay:
		w.changeByHand(r, r.code)
	case r.cloud == nil:
	case w.chance(8):
		w.changeByHand(r, nil)
	default:
		w.changeByHand(r, r.cloud.with(key, pick(w, "x", "y", "1", "2", absent, r.code.at(key), r.code.at(key))))
	}
}

func (w *world) changeByHand(r *resource, after labels) {
	w.log("by hand")
	w.counts.Edits++
	w.change(r, after, nil)
}
