// Package jobs carries long work across ticks. A job is stored after each step, and any step may be
// repeated.
package jobs

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
)

const (
	// Lease is how long a job is left to its worker after each step or renewal.
	Lease = 2 * time.Minute
	// TickBudget is how long a tick goes on with each kind of work that the next tick can continue.
	TickBudget = 40 * time.Second
)

// Kind says which use case a job belongs to.
type Kind string

// The kinds.
const (
	Scan    Kind = "scan"
	Rejudge Kind = "rejudge"
)

// Document is a stored job.
type Document struct {
	// Progress has one entry, under the job's kind.
	Progress map[Kind]jsontext.Value `json:",embed"`
	// Worker is whoever holds the lease. A job that is started anew has none.
	Worker string `json:"worker,omitzero"`
}

// Job names one job.
type Job struct {
	Kind Kind
	Ref  store.Ref
}

// Named returns the job of that kind and name.
func Named(kind Kind, name string) Job { return Job{kind, docs.Ref(docs.Jobs, string(kind)+" "+name)} }

// Start returns the write that starts the job anew. A tick may take it up from due on.
func (j Job) Start(progress any, due time.Time) store.Write {
	return docs.Set(j.Ref, j.document(progress, ""), store.Index{Due: due})
}

func (j Job) document(progress any, worker string) Document {
	return Document{map[Kind]jsontext.Value{j.Kind: docs.Encode(progress)}, worker}
}

// ErrTaken ends a worker's part in a job that was finished, started anew or taken over by another.
var ErrTaken = errors.New("another process has taken the work over")

// Runner runs jobs.
type Runner struct {
	db    *docs.DB
	clock clock.Clock
}

// New returns a Runner.
func New(db *docs.DB, c clock.Clock) *Runner { return &Runner{db, c} }

// EachDue calls do for each job that no worker holds. One that fails stops no other.
func (r *Runner) EachDue(ctx context.Context, do func(Job) error) error {
	var failures []error
	err := docs.Visit(ctx, r.db, store.Query{Kind: docs.Jobs, DueBy: r.clock.Now()}, func(doc store.Doc, d *Document) error {
		for kind := range d.Progress {
			failures = append(failures, do(Job{kind, doc.Ref}))
		}
		return nil
	})
	return parallel.Join(append(failures, err)...)
}

// Step does a job's next piece of work. It calls renew often, and stops if that fails.
type Step func(renew func() error) (done bool, err error)

// Run loads the job into progress, and calls step until that reports the job done. With a deadline
// it stops then, and leaves alone a job that another worker holds. Without one it takes the job over.
func (r *Runner) Run(ctx context.Context, j Job, deadline time.Time, progress any, step Step) error {
	doc, err := r.load(ctx, j, progress)
	if err != nil {
		return err
	}
	heldByAnother := !deadline.IsZero() && doc.Due.After(r.clock.Now())
	if heldByAnother {
		return ErrTaken
	}

	worker := docs.NewToken()
	save := func(lease time.Duration) error {
		return r.commit(ctx, docs.Put(doc, j.document(progress, worker), store.Index{Due: r.clock.Now().Add(lease)}))
	}
	for {
		if err := save(Lease); err != nil {
			return err
		}
		done, err := step(Renewer(r.clock, Lease, func() error { return r.renew(ctx, j, worker) }))
		if err != nil {
			return err
		}
		doc, _, err = r.loadHeld(ctx, j, worker)
		switch {
		case err != nil:
			return err
		case done:
			return r.commit(ctx, store.Write{Op: store.Delete, Doc: doc})
		case !deadline.IsZero() && !r.clock.Now().Before(deadline):
			return save(0)
		}
	}
}

// load drops a job that is damaged, so that it can be started anew.
func (r *Runner) load(ctx context.Context, j Job, progress any) (store.Doc, error) {
	var stored Document
	doc, err := docs.Load(ctx, r.db, j.Ref, &stored)
	if err == nil {
		part := doc
		part.Body = stored.Progress[j.Kind]
		err = docs.Decode(part, progress)
	}
	switch {
	case errors.Is(err, docs.ErrDamaged):
		r.db.OnSkip(ctx, doc, "", err)
		return doc, cmp.Or(r.commit(ctx, store.Write{Op: store.Delete, Doc: doc}), ErrTaken)
	case err == nil && doc.Version == 0:
		return doc, ErrTaken
	}
	return doc, err
}

func (r *Runner) loadHeld(ctx context.Context, j Job, worker string) (doc store.Doc, stored Document, err error) {
	doc, err = docs.Load(ctx, r.db, j.Ref, &stored)
	if err == nil && stored.Worker != worker {
		err = ErrTaken
	}
	return doc, stored, err
}

// renew extends the lease, and keeps the progress that was stored before the step.
func (r *Runner) renew(ctx context.Context, j Job, worker string) error {
	doc, stored, err := r.loadHeld(ctx, j, worker)
	if err != nil {
		return err
	}
	return r.commit(ctx, docs.Put(doc, stored, store.Index{Due: r.clock.Now().Add(Lease)}))
}

// Renewer returns a function that long work may call at any rate and from any goroutine. It calls
// renew once a third of a lease that begins now has passed, and so on.
func Renewer(c clock.Clock, lease time.Duration, renew func() error) func() error {
	var mu sync.Mutex
	last := c.Now()
	return func() error {
		mu.Lock()
		defer mu.Unlock()
		now := c.Now()
		if now.Sub(last) < lease/3 {
			return nil
		}
		if err := renew(); err != nil {
			return err
		}
		last = now
		return nil
	}
}

func (r *Runner) commit(ctx context.Context, w store.Write) error {
	err := r.db.Commit(ctx, w)
	if errors.Is(err, store.ErrConflict) {
		return ErrTaken
	}
	return err
}

// IgnoreTaken is for callers that do not mind who finishes a job.
func IgnoreTaken(err error) error {
	if errors.Is(err, ErrTaken) {
		return nil
	}
	return err
}
