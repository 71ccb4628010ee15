package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// backend is how the sentinel learns of a stack's runs.
type backend int

const (
	inBucket   backend = iota // notifications of its lock and state
	underExec                 // a hold, and a sync at the end
	syncedByCI                // only a sync at the end
	backends
)

type runKind int

const (
	apply          runKind = iota // with changes to the code, and replacements
	repair                        // of the code as it is
	partialApply                  // targeted, or failed part of the way
	lostApply                     // failed before it wrote its state
	killedApply                   // died in a bucket, and left its lock
	refreshOnly                   // "apply -refresh-only", whose lock names an apply
	refreshCommand                // "refresh", whose lock says so
)

func (k runKind) isFull() bool     { return k == apply || k == repair }
func (k runKind) isRefresh() bool  { return k == refreshOnly || k == refreshCommand }
func (k runKind) losesState() bool { return k == lostApply || k == killedApply }

const (
	// clockSkew is how long before its start a hold counts, and lockTTL the longest that a lock does.
	clockSkew = 31 * time.Second
	lockTTL   = 3 * time.Hour
)

// run is one run of Terraform. Its span is that of its lock.
type run struct {
	span
	kind     runKind
	underWay bool
	hold     *stacksync.Hold
	// silent means that the notifications of its lock are lost, and lockHeard is when the first was acknowledged.
	silent    bool
	lockHeard time.Time
	// followsFailure means that the last run that could change the cloud is known to have failed, or left no state.
	followsFailure bool
	// start is the state that it began from, and states are those that it wrote.
	start  *state
	states []*state
	// replaced has the resources that it deleted.
	replaced []string
}

// reach returns the time in which a run may have acted, as far as its lock or hold tells.
func (w *world) reach(r *run) span {
	if w.backend == underExec {
		return span{r.from.Add(-clockSkew), r.until}
	}
	return span{r.from, times.Earliest(r.until, r.from.Add(lockTTL))}
}

// runTerraform lays out one run.
func (s *script) runTerraform(k runKind, meddled bool) {
	longest := 30 * time.Second
	if s.backend != syncedByCI && !k.isRefresh() && s.chance(5) {
		longest = 20 * time.Minute
	}
	step := func(do func()) {
		if meddled && s.chance(12) {
			s.then(s.upTo(longest), outside, s.edit)
		}
		s.then(s.upTo(longest), outside, do)
	}
	silentLock := k != repair && s.chance(12)
	s.then(0, operator, func() { s.lock(k, silentLock) })
	began := s.at
	step(s.refresh)

	reached := s.resources
	switch {
	case k.isRefresh():
		reached = nil
	case k == partialApply:
		reached = reached[:s.rand.IntN(len(reached))]
	case k == killedApply:
		reached = reached[:1+s.rand.IntN(len(reached))]
	}
	for i, r := range reached {
		if k != repair && s.chance(4) {
			step(func() { s.destroy(r) })
		}
		step(func() { s.applyTo(r) })
		diesNext := k == killedApply && i == len(reached)-1
		if k != lostApply && !diesNext && s.chance(3) {
			step(s.writeState)
		}
	}
	if k.losesState() {
		step(s.loseState)
	} else {
		step(s.writeState)
	}
	if k == killedApply {
		s.leaveLock(meddled)
	}
	s.then(s.upTo(time.Second), operator, s.unlock)
	for at := began.Add(stacksync.HoldLease / 5); s.backend == underExec && at.Before(s.at); at = at.Add(stacksync.HoldLease / 5) {
		s.schedule(at, operator, func() { s.command("renew", s.run.hold.Renew) })
	}
}

// leaveLock lays out the time until someone forces a killed run's lock open.
func (s *script) leaveLock(meddled bool) {
	const soonest, latest = 5 * time.Minute, 5 * time.Hour
	unlocked := s.at.Add(soonest + s.upTo(latest-soonest))
	for meddled && s.chance(2) {
		s.then(s.upTo(unlocked.Sub(s.at)), outside, s.edit)
	}
	s.at = times.Latest(s.at, unlocked)
}

func (w *world) lock(k runKind, silent bool) {
	w.log("lock for a run of kind %d, silent %v", k, silent)
	w.counts.Runs++
	w.run = &run{span: span{w.now, never}, kind: k, underWay: true, silent: silent, lockHeard: never, start: w.lastState}
	for _, earlier := range w.runs {
		if !earlier.kind.isRefresh() {
			w.run.followsFailure = earlier.kind.losesState() || earlier.kind == partialApply && w.backend == underExec
		}
	}
	w.runs = append(w.runs, w.run)
	switch w.backend {
	case inBucket:
		w.bucket.takeLock(w.run)
	case underExec:
		w.takeHold()
	}
}

// takeHold does what exec does.
func (w *world) takeHold() {
	if w.run.kind.isRefresh() {
		w.sync(stacksync.Request{}, w.lastState.file)
		w.run.hold = w.cli.Sync.Hold(stackName, ownership.RefreshRun)
		w.run.hold.StartsFromSyncedState()
	} else {
		w.run.hold = w.cli.Sync.Hold(stackName, ownership.UnknownRun)
	}
	w.command("hold", w.run.hold.Renew)
}

func (w *world) unlock() {
	w.log("unlock")
	k := w.run.kind
	switch w.backend {
	case inBucket:
		w.bucket.removeLock()
	case underExec:
		w.sync(stacksync.Request{Applied: k.isFull(), Written: w.now}, w.lastState.file)
		w.command("release", func(ctx context.Context) error { return w.run.hold.Release(ctx, k == lostApply || k == partialApply) })
	case syncedByCI:
		w.sync(stacksync.Request{Applied: k.isFull()}, w.lastState.file)
	}
	if w.backend != inBucket {
		w.lastState.heard = times.Earliest(w.lastState.heard, w.now)
	}
	w.run.underWay, w.run.until = false, w.now
}

func (w *world) sync(req stacksync.Request, file string) {
	var err error
	req.Document, err = reader.Read(strings.NewReader(file))
	if err != nil {
		w.fail("%v", err)
		return
	}
	req.Stack = stackName
	w.command(fmt.Sprint("sync, plan ", req.Document.Plan, ", baseline ", req.Baseline, ", applied ", req.Applied), func(ctx context.Context) error {
		_, err := w.cli.Sync.Sync(ctx, req)
		return err
	})
}

// refresh copies the cloud into the state.
func (w *world) refresh() {
	w.log("refresh")
	for _, r := range w.resources {
		r.owned, r.seen = w.refreshed(r)
	}
}

// destroy is the first half of a replacement.
func (w *world) destroy(r *resource) {
	r.owned, r.seen = nil, nil
	w.run.replaced = append(w.run.replaced, r.name)
	w.change(r, nil, w.run)
}

func (w *world) applyTo(r *resource) {
	key, value := pick(w, keys[1:]...), pick(w, "1", "2", "3", absent)
	if w.chance(2) {
		key, value = keys[0], pick(w, "1", "2", "3")
	}
	// Code that adopts a drifted value needs a plan, and is left to the engine's own tests.
	adoptsEdit := slices.ContainsFunc(r.stints(key), func(s stint) bool { return s.call.byHand() && s.value == value })
	// So is code that goes back to what the state has, after a lost write: that changes neither cloud nor state.
	isCreated := r.owned == nil && r.cloud == nil
	adoptsState := !isCreated && r.owned.at(key) == value
	changesCode := w.run.kind != repair && !adoptsEdit && !adoptsState && r.code.at(key) != value
	if changesCode {
		r.code = r.code.with(key, value)
	}
	if !maps.Equal(r.owned, r.code) {
		r.created = true
		w.change(r, w.applied(r), w.run)
		r.owned, r.seen = r.code, r.cloud
	}
}
