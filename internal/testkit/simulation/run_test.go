package simulation

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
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
	refreshOnly                   // "apply -refresh-only", whose lock names an apply
	refreshCommand                // "refresh", whose lock says so
)

func (k runKind) isFull() bool    { return k == apply || k == repair }
func (k runKind) isRefresh() bool { return k == refreshOnly || k == refreshCommand }

// run is one run of Terraform.
type run struct {
	kind     runKind
	underWay bool
	hold     *stacksync.Hold
	// saysRefresh means that its hold or its lock tells that it is a refresh.
	saysRefresh bool
	// lockWasSeen means that the sentinel has heard of its lock before its first state was written.
	lockWasSeen bool
	// copied is the drift that its refresh has read.
	copied map[subject]string
	// before is the state's resources as the run found them.
	before []resource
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
	silentLock := k != repair && s.chance(8)
	s.then(0, operator, func() { s.lock(k, silentLock) })
	began := s.at
	step(s.refresh)

	reached := s.resources
	switch {
	case k.isRefresh():
		reached = nil
	case k == partialApply:
		reached = reached[:s.rand.IntN(len(reached))]
	}
	for _, r := range reached {
		if k != repair && s.chance(4) {
			step(func() { r.owned, r.seen = nil, nil; s.change(r, nil) })
		}
		step(func() { s.applyTo(r) })
		if k != lostApply && s.chance(3) {
			step(s.writeState)
		}
	}
	if k == lostApply {
		step(s.loseState)
	} else {
		step(s.writeState)
	}
	s.then(s.upTo(time.Second), operator, s.unlock)
	for at := began.Add(stacksync.HoldLease / 5); s.backend == underExec && at.Before(s.at); at = at.Add(stacksync.HoldLease / 5) {
		s.schedule(at, operator, func() { s.command("renew", s.run.hold.Renew) })
	}
}

func (w *world) lock(k runKind, silent bool) {
	w.log("lock for a run of kind %d, silent %v", k, silent)
	w.counts.Runs++
	w.run = run{kind: k, underWay: true}
	for _, r := range w.resources {
		w.run.before = append(w.run.before, *r)
	}
	switch w.backend {
	case inBucket:
		w.bucket.operation, w.bucket.silent = "OperationTypeApply", silent
		if k == refreshCommand {
			w.bucket.operation = "OperationTypeRefresh"
		}
		w.bucket.setLock(true)
	case underExec:
		w.takeHold()
	}
}

// takeHold does what exec does.
func (w *world) takeHold() {
	w.run.saysRefresh = w.run.kind.isRefresh()
	if w.run.saysRefresh {
		w.sync(stacksync.Request{}, w.lastState)
		w.run.hold = w.cli.Sync.Hold(stackName, ownership.RefreshRun)
		w.run.hold.StartsFromSyncedState()
	} else {
		w.run.hold = w.cli.Sync.Hold(stackName, ownership.UnknownRun)
		for _, e := range w.edits {
			withinClockSkew := w.now.Sub(e.at) < 31*time.Second
			if withinClockSkew {
				w.markLimit(e.subject, editDuringRun)
			}
		}
	}
	w.command("hold", w.run.hold.Renew)
}

func (w *world) unlock() {
	w.log("unlock")
	k := w.run.kind
	switch w.backend {
	case inBucket:
		w.bucket.setLock(false)
	case underExec:
		w.sync(stacksync.Request{Applied: k.isFull(), Written: w.now}, w.lastState)
		w.command("release", func(ctx context.Context) error { return w.run.hold.Release(ctx, k == lostApply || k == partialApply) })
	case syncedByCI:
		w.sync(stacksync.Request{Applied: k.isFull()}, w.lastState)
	}
	if !k.isRefresh() {
		w.lastRunFailed = k == lostApply || k == partialApply && w.backend == underExec
	}
	w.run.underWay = false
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
	w.run.copied = map[subject]string{}
	for _, r := range w.resources {
		for key, actual := range w.drift(r) {
			w.run.copied[subject{r.name, key}] = actual
		}
		r.owned, r.seen = w.refreshed(r)
	}
}

func (w *world) writeState() {
	w.log("write the state")
	overwritesUnread := w.backend == inBucket && w.storedStack().LastState.Generation != w.bucket.state.Generation
	switch {
	case !overwritesUnread:
		w.unreadCopies, w.startIsUnknown = nil, false
	case !w.run.lockWasSeen || w.bucket.state.Created.Before(w.bucket.lock.Created):
		// Nothing tells any more whether other runs came between the last state that was read and this one.
		w.startIsUnknown = true
	}
	for _, c := range w.changes {
		isOfEarlierRun := c.at.Before(w.bucket.lock.Created)
		isLostNow := overwritesUnread && isOfEarlierRun && c.at.After(w.storedStack().LastState.Time)
		c.unread = c.unread || isLostNow
		remadeByHand := func(e *edit) bool { return e.subject == subject{resource: c.resource} && e.at.After(c.at) }
		if isLostNow && slices.ContainsFunc(w.edits, remadeByHand) {
			w.markLimit(c.subject, runNotSeen) // the value was last set by hand, and no state that was read had it
		}
	}
	if !w.run.kind.isFull() {
		w.noteCopies(overwritesUnread)
	}
	for _, s := range w.unreadCopies {
		if w.startIsUnknown {
			w.markLimit(s, runNotSeen)
		}
	}
	w.lastState = w.state()
	if w.backend == inBucket {
		w.bucket.write(w.lastState)
	}
}

// storedStack tells how far the sentinel has read the bucket, which depends on the faults that it has met.
func (w *world) storedStack() (st stacks.Stack) {
	if _, err := docs.Load(context.Background(), &w.store, stacks.Ref(stackName), &st); err != nil {
		w.fail("%v", err)
	}
	return st
}

// noteCopies runs when a state takes in drift that its run does not repair.
func (w *world) noteCopies(overwritesUnread bool) {
	lockSaysRefresh := w.run.kind == refreshCommand && w.run.lockWasSeen && !overwritesUnread
	w.unreadCopies = slices.AppendSeq(w.unreadCopies, maps.Keys(w.run.copied))
	knownRefresh := (w.run.saysRefresh || lockSaysRefresh) && !w.lastRunFailed
	if knownRefresh {
		return
	}
	runWasSeen := w.backend == underExec || w.backend == inBucket && !w.bucket.silent
	for s, actual := range w.run.copied {
		w.noteCopy(s, actual, runWasSeen)
	}
}

// loseState ends a run whose changes are in the cloud, and in no state.
func (w *world) loseState() {
	w.log("lose the state")
	w.lastFailure = w.now
	for i, r := range w.resources {
		r.owned, r.seen = w.run.before[i].owned, w.run.before[i].seen
		runWasSeen := w.backend == underExec || w.run.lockWasSeen
		changedIt := r.changed.After(w.run.before[i].changed)
		if changedIt && !runWasSeen {
			w.markLimit(subject{resource: r.name}, stateNotWritten)
		}
	}
}

func (w *world) applyTo(r *resource) {
	key, value := pick(w, keys[1:]...), pick(w, "1", "2", "3", absent)
	if w.chance(2) {
		key, value = keys[0], pick(w, "1", "2", "3")
	}
	s := subject{r.name, key}
	// Code that adopts a drifted value needs a plan, and is left to the engine's own tests.
	adoptsEdit := slices.ContainsFunc(w.edits, func(e *edit) bool { return e.subject == s && e.value == value })
	if w.run.kind != repair && !adoptsEdit && r.code.at(key) != value {
		w.changes = append(w.changes, &appliedChange{subject: s, at: w.now})
		r.code.set(key, value)
		if w.run.kind == lostApply {
			w.unwritten[s] = cmp.Or(w.unwritten[s], w.now)
		}
	}
	if w.run.kind != lostApply {
		w.noteWritten(r)
	}
	if !maps.Equal(r.owned, r.code) {
		w.change(r, w.applied(r))
		r.owned, r.seen, r.created = maps.Clone(r.code), maps.Clone(r.cloud), true
	}
}
