package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/memory"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

const (
	grace = 5 * time.Minute
	// Pub/Sub takes up to maxDelay over a message, which meets no more failures once it is maxAge old.
	maxDelay = 3 * time.Minute
	maxAge   = 4 * time.Minute
	// maxFeedDelay is how far a slow feed trails the cloud, before Pub/Sub has the message.
	maxFeedDelay = 8 * time.Hour
	// longestWait is the 7 hours for which a finding may be pending, and an hourly tick and a backoff more.
	longestWait = 9 * time.Hour
)

// job is something that happens at a time.
type job struct {
	at   time.Time
	role role
	do   func()
}

type role int

const (
	function role = iota // a message or a tick, on either instance
	outside              // a change in the cloud or the bucket
	operator             // a command, or a check by the model
)

// world is one history. It has a single thread: instances overlap when one runs inside a call of the other.
type world struct {
	rand   *mathrand.Rand
	now    time.Time
	agenda []job
	logf   func(string, ...any)
	counts counts
	// mistakes are judged when the history is over, and err ends it at once.
	mistakes []mistake
	err      error

	faults func(*world) fault
	// failures has the time of each injected failure, and cleanTicks the ticks that met none.
	failures   []time.Time
	cleanTicks []span
	calm       bool // no more failures
	// running is the jobs under way, the outer one first.
	running []*attempt

	store     memory.Store
	instances [2]app.UseCases
	cli       app.UseCases
	backend   backend
	feed      feedKind
	entries   auditKind
	// agentless means that no entry after the first apply has a user agent.
	agentless bool
	liveReads bool
	// changesSettings makes an operator add and remove rules and mutes. No call fails until calmUntil.
	changesSettings bool
	restriction     restriction
	// restricted has the times in which a rule or a mute was in force.
	restricted []span
	muteID     string
	calmUntil  time.Time
	model
	bucket   bucket
	audience audience
}

// attempt is a job that has begun.
type attempt struct {
	role            role
	spared          bool // no more failures
	crashed         bool
	failed          bool // it has met an injected failure
	changesSettings bool
}

func newWorld(seed uint64, faults func(*world) fault, logf func(string, ...any)) *world {
	w := &world{rand: mathrand.New(mathrand.NewPCG(seed, 0)), now: time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC), faults: faults, logf: logf}
	w.backend, w.authoritative = backend(seed%uint64(backends)), w.chance(3)
	w.feed = feedKind(seed / uint64(backends) % uint64(feedKinds))
	w.entries, w.agentless = allEntries, w.chance(5)
	if w.chance(4) {
		w.entries = pick(w, noEntries, someEntries)
	}
	w.liveReads = w.entries != noEntries && seed/uint64(backends)/uint64(feedKinds)%2 == 1
	w.bucket.world, w.audience = w, newAudience(w)
	options := app.Options{Store: flakyStore{&w.store, w}, Grace: settings.Grace{Period: grace}, Clock: w, Workers: 1, Bucket: &w.bucket}
	w.cli = app.Wire(options)
	options.Resources, options.LiveReads = w, w.liveReads
	options.Endpoints, options.IsServer = &w.audience, true
	w.instances = [2]app.UseCases{app.Wire(options), app.Wire(options)}
	return w
}

func (w *world) Now() time.Time { return w.now }

// Sleep rounds up, so that the product's own jitter cannot make one seed give two histories.
func (w *world) Sleep(_ context.Context, d time.Duration) error {
	const step = 250 * time.Millisecond
	w.now = w.now.Add(d.Truncate(step) + step)
	return nil
}

func (w *world) chance(oneIn int) bool { return w.rand.IntN(oneIn) == 0 }

// upTo favours short times, which are where the races are.
func (w *world) upTo(most time.Duration) time.Duration {
	return time.Duration(math.Pow(w.rand.Float64(), 4) * float64(most)).Truncate(time.Millisecond)
}

func pick[T any](w *world, from ...T) T { return from[w.rand.IntN(len(from))] }

func (w *world) log(format string, args ...any) {
	if w.logf != nil {
		w.logf(w.now.Format("02 15:04:05.000 ")+format, args...)
	}
}

func (w *world) fail(format string, args ...any) {
	w.log("FAIL "+format, args...)
	w.logStore()
	w.err = cmp.Or(w.err, fmt.Errorf(format, args...))
}

func (w *world) logStore() {
	if w.logf == nil {
		return
	}
	for _, kind := range []store.Kind{"records", "stacks", "outbox", "channels"} {
		docs, _ := w.store.Find(context.Background(), store.Query{Kind: kind, Limit: 10})
		for _, doc := range docs {
			w.log("%s, due %s: %s", kind, doc.Due.Format(time.TimeOnly), doc.Body)
		}
	}
}

func (w *world) schedule(at time.Time, r role, do func()) {
	i, _ := slices.BinarySearchFunc(w.agenda, at, func(j job, at time.Time) int { return cmp.Or(j.at.Compare(at), -1) })
	w.agenda = slices.Insert(w.agenda, i, job{at, r, do})
}

func (w *world) step() {
	next := w.agenda[0]
	w.agenda = w.agenda[1:]
	// No two things happen at the same instant, as in the cloud.
	w.now = times.Latest(w.now.Add(time.Millisecond), next.at)
	w.running = append(w.running, &attempt{role: next.role})
	next.do()
	w.running = w.running[:len(w.running)-1]
}

// overlap may run the next jobs in the middle of the one under way.
func (w *world) overlap() {
	for len(w.running) == 1 && len(w.agenda) > 0 && w.agenda[0].at.Sub(w.now) < 2*time.Second && w.chance(4) {
		if next := w.agenda[0].role; next == operator || next == outside && w.running[0].role == operator {
			return
		}
		w.counts.Overlaps++
		w.step()
	}
}

// publish delivers a message late, sometimes twice, and again until it is acknowledged.
func (w *world) publish(name string, m feed.Message, taken func()) {
	sent, taken := w.now, sync.OnceFunc(taken)
	var deliver func()
	deliver = func() {
		w.running[len(w.running)-1].spared = w.now.Sub(sent) > maxAge
		w.log("deliver %s", name)
		if err := pick(w, w.instances[:]...).Ingest.Process(context.Background(), m); errors.Is(err, errInjected) {
			w.schedule(w.now.Add(time.Second+w.upTo(10*time.Second)), function, deliver)
		} else if err != nil {
			w.fail("%s: %v", name, err)
		} else {
			taken()
		}
	}
	at := sent.Add(w.upTo(maxDelay))
	w.schedule(at, function, deliver)
	if w.changesSettings && w.chance(8) {
		w.schedule(at, function, w.changeSettings)
	}
	if w.chance(4) {
		w.schedule(at.Add(w.upTo(time.Hour)), function, deliver)
	}
}

// tickAt ticks at the given times, sometimes on both instances at once.
func (w *world) tickAt(times []time.Time) {
	for _, at := range times {
		for _, instance := range w.instances[:1+w.rand.IntN(8)/7] {
			w.schedule(at, function, func() {
				began := w.now
				if _, err := instance.Ingest.Tick(context.Background(), outbox.FlushOptions{}); err != nil && !errors.Is(err, errInjected) {
					w.fail("tick: %v", err)
				}
				// A tick inside another job may find its work taken by that.
				if len(w.running) == 1 && !w.running[0].failed {
					w.cleanTicks = append(w.cleanTicks, span{began, w.now})
				}
			})
		}
	}
}

// command runs a CLI command again until it succeeds, as a pipeline would.
func (w *world) command(name string, do func(context.Context) error) {
	w.log("%s", name)
	current := w.running[len(w.running)-1]
	for try := 0; ; try++ {
		current.crashed, current.spared = false, try > 2
		if err := do(context.Background()); err == nil {
			return
		} else if try > 2 {
			w.fail("%s: %v", name, err)
			return
		}
	}
}
