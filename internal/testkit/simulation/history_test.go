package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/stacksync"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// backend is how the sentinel learns of a stack's applies.
type backend int

const (
	inBucket   backend = iota // notifications of its lock and state
	underExec                 // a hold, and a sync at the end
	syncedByCI                // only a sync at the end
	backends
)

// script lays a history out in advance. Its steps decide what to do only when their time comes.
type script struct {
	*world
	at time.Time
}

func (s *script) then(wait time.Duration, r role, do func()) {
	s.at = s.at.Add(wait + time.Millisecond)
	s.schedule(s.at, r, do)
}

func play(seed uint64, faults func(*world) fault, logf func(string, ...any)) (counts, error) {
	s := begin(newWorld(seed, faults, logf), 2)
	honest := s.chance(4) // nothing but applies and refreshes, so any alarm is false
	for range 3 + s.rand.IntN(8) {
		s.at = s.at.Add(s.upTo(10 * time.Minute))
		switch n := s.rand.IntN(10); {
		case n < 3 || honest && n < 8:
			s.run(apply, !honest)
		case n == 8:
			s.run(refreshOnly, !honest)
		case n == 9:
			s.then(quiet, operator, s.checkAnnounced)
		default:
			s.then(0, outside, s.edit)
		}
	}
	return s.end(time.Minute)
}

// playShort is one apply, one edit and its repair.
func playShort(seed uint64, faults func(*world) fault) (counts, error) {
	s := begin(newWorld(seed, faults, nil), 1)
	s.run(apply, false)
	s.then(time.Minute, outside, func() { s.editKey(s.resources[0], "a", "x") })
	return s.end(3 * time.Minute)
}

func begin(w *world, resources int) *script {
	w.byHand, w.excused = map[subject][]string{}, map[subject]bool{}
	w.log("backend %d, authoritative %v", w.backend, w.authoritative)
	for i := range resources {
		w.resources = append(w.resources, &resource{name: fmt.Sprint("r", i), code: labels{"kept": "1", "a": "1", "b": "1"}, edited: map[string]time.Time{}})
	}
	s := &script{w, w.now}
	s.run(repair, false)
	s.at = s.at.Add(maxAge + time.Minute)
	return s
}

func (s *script) end(tickEvery time.Duration) (counts, error) {
	s.then(quiet, operator, func() {
		s.checkAnnounced()
		s.sync(s.plan(), false)
		s.checkPlanned()
	})
	s.run(repair, false)
	s.then(grace, operator, func() { s.calm = true })
	// A flapping key is the slowest to settle.
	s.tickUntil(s.at.Add(quiet), tickEvery)
	s.then(quiet, operator, func() { s.tickUntil(s.now.Add(time.Hour), 10*time.Minute) })
	s.then(time.Hour, operator, s.checkAllResolved)
	for len(s.agenda) > 0 && s.err == nil {
		s.step()
	}
	return s.counts, s.err
}

type kind int

const (
	apply  kind = iota // with changes to the code, replacements and failures
	repair             // of the code as it is
	refreshOnly
)

// run lays out one run of Terraform.
func (s *script) run(k kind, meddled bool) {
	longest := 30 * time.Second
	if s.backend != syncedByCI && k == apply && s.chance(5) {
		longest = 20 * time.Minute
	}
	step := func(do func()) {
		if meddled && s.chance(12) {
			s.then(s.upTo(longest), outside, s.edit)
		}
		s.then(s.upTo(longest), outside, do)
	}
	var hold *stacksync.Hold
	s.then(0, operator, func() { hold = s.lock() })
	began := s.at
	full := k == repair || k == apply && !s.chance(6)
	step(func() { s.refresh(full) })
	if k != refreshOnly {
		reached := s.resources
		if !full {
			reached = reached[:s.rand.IntN(len(reached))]
		}
		for _, r := range reached {
			if k == apply && s.chance(4) {
				step(func() { r.owned, r.seen = nil, nil; s.change(r, nil) })
			}
			step(func() { s.applyTo(r, k == apply) })
			if s.chance(3) {
				step(s.writeState)
			}
		}
	}
	step(s.writeState)
	s.then(s.upTo(time.Second), operator, func() { s.unlock(full, hold) })
	for at := began.Add(stacksync.HoldLease / 5); s.backend == underExec && at.Before(s.at); at = at.Add(stacksync.HoldLease / 5) {
		s.schedule(at, operator, func() { s.command("renew", hold.Renew) })
	}
}

func (w *world) lock() (hold *stacksync.Hold) {
	w.log("lock")
	w.counts.Applies++
	switch w.applying = true; w.backend {
	case inBucket:
		w.bucket.setLock(true)
	case underExec:
		hold = w.cli.Sync.Hold(stackName)
		w.command("hold", hold.Renew)
	}
	return hold
}

func (w *world) unlock(full bool, hold *stacksync.Hold) {
	w.log("unlock")
	if w.backend == inBucket {
		w.bucket.setLock(false)
	} else {
		w.sync(w.state(), full)
	}
	if hold != nil {
		w.command("release", hold.Release)
	}
	w.applying = false
}

func (w *world) sync(file string, applied bool) {
	doc, err := reader.Read(strings.NewReader(file))
	if err != nil {
		w.fail("%v", err)
		return
	}
	w.command(fmt.Sprint("sync, plan ", doc.Plan, ", applied ", applied), func(ctx context.Context) error {
		_, err := w.cli.Sync.Sync(ctx, stacksync.Request{Stack: stackName, Document: doc, Applied: applied})
		return err
	})
}

func (w *world) writeState() {
	if w.backend == inBucket {
		w.log("write the state")
		w.bucket.write(w.state())
	}
}

// refresh copies the cloud into the state. If the run will not repair it, drift that has not been
// announced yet cannot be told from a change of the code.
func (w *world) refresh(full bool) {
	w.log("refresh")
	for _, r := range w.resources {
		for key, actual := range w.drift(r) {
			s := subject{r.name, key}
			// An earlier edit may have been announced with the same value.
			heard := w.audience.open[s]
			if announced := heard.actual == actual && r.unheard == 0 && heard.at.After(r.edited[key]); !full && key != "" && !announced {
				w.log("excuse %v", s)
				w.excused[s] = true
			}
		}
		r.owned, r.seen = w.refreshed(r)
	}
}

func (w *world) applyTo(r *resource, changeCode bool) {
	key, value := pick(w, keys[1:]...), pick(w, "1", "2", "3", absent)
	if w.chance(2) {
		key, value = keys[0], pick(w, "1", "2", "3")
	}
	// Code that adopts a drifted value is the one other thing that needs a plan.
	if changeCode && !slices.Contains(w.byHand[subject{r.name, key}], value) {
		r.code.set(key, value)
	}
	if !maps.Equal(r.owned, r.code) {
		w.change(r, w.applied(r))
		r.owned, r.seen = maps.Clone(r.code), maps.Clone(r.cloud)
	}
}

// edit is one change by hand.
func (w *world) edit() {
	switch r, key := pick(w, w.resources...), pick(w, keys...); {
	case r.cloud == nil && r.owned != nil && !w.applying:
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
	w.byHand[s], w.excused[s] = append(w.byHand[s], value), w.excused[s] || w.applying
}

// change changes the cloud, and publishes the feed's message.
func (w *world) change(r *resource, after labels) {
	if after == nil && r.cloud == nil {
		return
	}
	w.log("cloud: %s is %v", r.name, after)
	asset := func(l labels) string {
		data := ""
		if l != nil {
			data = fmt.Sprintf(`"data": {"labels": %s}`, docs.Encode(l))
		}
		return fmt.Sprintf(`{"name": "//pubsub.googleapis.com/projects/demo/topics/%s", "assetType": "pubsub.googleapis.com/Topic", "updateTime": %q, "resource": {%s}}`,
			r.name, w.now.Format(time.RFC3339Nano), data)
	}
	message := fmt.Sprintf(`{"asset": %s, "deleted": %v`, asset(after), after == nil)
	if r.cloud != nil {
		message += `, "priorAsset": ` + asset(r.cloud)
	}
	for _, key := range keys {
		if after[key] != r.cloud[key] {
			r.edited[key] = w.now
		}
	}
	r.cloud = after
	r.unheard++
	w.publish(fmt.Sprintf("%s %v of %s", r.name, after, w.now.Format(time.TimeOnly)), feed.Message{Data: []byte(message + "}")}, func() { r.unheard-- })
}
