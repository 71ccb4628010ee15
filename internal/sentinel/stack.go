package sentinel

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/iac"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

const (
	// unreadLimit is how long a state that is still to be read holds back the stack's findings.
	unreadLimit = 30 * time.Minute
	// recheck is how often a tick looks at a locked bucket, in case the unlock's notification is lost.
	recheck = 2 * time.Minute
	// syncLease is how long a sync of a bucket's state is left to the process that began it.
	syncLease = 3 * time.Minute
	// commandLease is the same for a command, which may know more than the bucket can tell.
	commandLease = 10 * time.Minute
	// idleRecheck is how long a bucket may be silent before a tick makes sure that it is.
	idleRecheck = 6 * time.Hour
	maxSpans    = 32
)

// stack is one state's document.
type stack struct {
	Name    string `json:"name"`
	Lineage string `json:"lineage,omitzero"`
	Serial  int64  `json:"serial,omitzero"`
	// Synced is when a state was last read to its end, and Sync is the one being read now.
	Synced time.Time `json:"synced,omitzero"`
	Sync   *syncing  `json:"sync,omitzero"`
	// Members is a digest of which records the stack claims, or empty if that is in doubt.
	Members  string   `json:"members,omitzero"`
	Coverage coverage `json:"coverage,omitzero"`
	HasCode  bool     `json:"has_code,omitzero"`

	// Location is set for a stack in a bucket. Newest is its state as last seen there, and Behind
	// the time since which that has been waiting to be read. Refused means that the bucket said no.
	Location *statefile.Location `json:"location,omitzero"`
	Newest   statefile.Object    `json:"newest,omitzero"`
	Refused  bool                `json:"refused,omitzero"`
	Behind   time.Time           `json:"behind,omitzero"`
	// States runs from the first state's writing to the last one's. Any change within it may be an
	// apply's whose lock and state were both gone before they could be seen.
	States engine.Span `json:"states,omitzero"`

	Locks []engine.Span `json:"locks,omitempty"` // present ones, which have no End
	Holds []engine.Span `json:"holds,omitempty"` // whose End is that of their lease
	Past  []engine.Span `json:"past,omitempty"`

	Fault    *engine.StackHealth `json:"fault,omitzero"`
	Sequence int64               `json:"sequence,omitzero"`
	Memory   alert.Memory        `json:"memory,omitzero"`

	doc store.Doc
}

type syncing struct {
	Token      string    `json:"token"`
	Since      time.Time `json:"since"`
	Generation int64     `json:"generation,omitzero"`
	// Lease is when another process may take it that this sync has died.
	Lease time.Time `json:"lease"`
}

type coverage struct {
	Resources      int             `json:"resources"`
	Unsupported    map[string]int  `json:"unsupported,omitempty"`
	Unwatched      iac.Unwatched   `json:"unwatched,omitempty"`
	Unmatched      []iac.Unmatched `json:"unmatched,omitempty"`
	UnmatchedCount int             `json:"unmatched_count,omitzero"`
}

func decodeStack(doc store.Doc, name string) (*stack, error) {
	st := &stack{Name: name, doc: doc}
	return st, store.Decode(doc, st)
}

func (s *Sentinel) loadStack(ctx context.Context, name string) (st *stack, err error) {
	st = &stack{Name: name}
	st.doc, err = s.load(ctx, refOf(kindStacks, name), st)
	return st, err
}

// editStack commits an edit of a stack together with whatever the edit adds to the transition.
func (s *Sentinel) editStack(ctx context.Context, name string, cfg *settings, edit func(*stack, *transition) error) (st *stack, err error) {
	err = s.retry(ctx, func() error {
		if st, err = s.loadStack(ctx, name); err != nil {
			return err
		}
		var tx transition
		if err := edit(st, &tx); err != nil {
			return err
		}
		w := st.write(cfg.policy, s.now())
		overdue := !st.doc.Due.IsZero() && !st.doc.Due.After(s.now())
		if bytes.Equal(w.Body, st.doc.Body) && !overdue && len(tx.writes) == 0 {
			return nil
		}
		tx.writes = append(tx.writes, w)
		return s.commit(ctx, &tx, cfg)
	})
	return st, err
}

func (st *stack) changed() bool { return !bytes.Equal(store.Encode(st), st.doc.Body) }

func (st *stack) write(p *policy.Policy, now time.Time) store.Write {
	var index store.Index
	if st.Lineage != "" {
		index.Tags = []string{tag("lineage", st.Lineage)}
	}
	for _, hold := range st.Holds {
		index.Due = engine.Earliest(index.Due, lapse(hold, p))
	}
	switch {
	case st.Location == nil:
	case st.Sync != nil:
		index.Due = engine.Earliest(index.Due, st.Sync.Lease)
	case st.behind():
		index.Due = now
	case expiry(st.Locks, p).After(now), st.Refused:
		index.Due = engine.Earliest(index.Due, now.Add(recheck))
	default:
		index.Due = engine.Earliest(index.Due, now.Add(idleRecheck))
	}
	return put(st.doc, st, index)
}

// behind reports whether the bucket has a state that is still to be read.
func (st *stack) behind() bool { return !st.Behind.IsZero() }

func expiry(locks []engine.Span, p *policy.Policy) (last time.Time) {
	for _, lock := range locks {
		last = engine.Latest(last, lapse(lock, p))
	}
	return last
}

// lapse is when a lock or a hold stops counting.
func lapse(lock engine.Span, p *policy.Policy) time.Time {
	return engine.Earliest(lock.End, lock.Start.Add(p.LockTTL.Std()))
}

// activity tells the engine what the stack is doing. The sync whose token is fence does not wait for itself.
func (st *stack) activity(p *policy.Policy, fence string) engine.Activity {
	a := engine.Activity{
		Signal:      st.Location != nil && st.Fault == nil,
		LockedUntil: engine.Latest(expiry(st.Locks, p), expiry(st.Holds, p)),
		Past:        st.Past,
	}
	if st.States.End.After(st.States.Start) {
		a.Past = append(slices.Clip(a.Past), st.States)
	}
	own := st.syncingAs(fence)
	if st.Sync != nil && !own {
		a.UnreadUntil = st.Sync.Since.Add(unreadLimit)
	}
	if st.behind() && (!own || st.Sync.Generation != st.Newest.Generation) {
		a.UnreadUntil = engine.Latest(a.UnreadUntil, st.Behind.Add(unreadLimit))
	}
	return a
}

// see takes in what the bucket holds now.
func (st *stack) see(seen sighting, now time.Time) {
	for _, lock := range st.Locks {
		if !slices.ContainsFunc(seen.locks, func(l engine.Span) bool { return l.ID == lock.ID }) {
			lock.End = now
			st.remember(lock)
		}
	}
	st.Locks = seen.locks[:min(len(seen.locks), maxSpans)]
	// Generations need not rise. The stack was read before the bucket, so this is the later sighting.
	if seen.state.Generation != 0 && seen.state.Generation != st.Newest.Generation {
		st.Newest = seen.state
		st.Behind = cmp.Or(st.Behind, now)
	}
}

// remember keeps a lock or hold that has ended. Of two accounts of its end, the earlier is the nearer.
func (st *stack) remember(span engine.Span) {
	if i := slices.IndexFunc(st.Past, func(old engine.Span) bool { return old.ID == span.ID }); i >= 0 {
		st.Past[i].End = engine.Earliest(st.Past[i].End, span.End)
		return
	}
	st.Past = append(st.Past, span)
	slices.SortStableFunc(st.Past, func(a, b engine.Span) int { return a.Start.Compare(b.Start) })
	if len(st.Past) > maxSpans {
		// Joining the oldest two can only make a late event wait; dropping one could raise an alarm.
		st.Past[1].Start, st.Past[1].End = st.Past[0].Start, engine.Latest(st.Past[0].End, st.Past[1].End)
		st.Past = st.Past[1:]
	}
}

// endHolds ends the holds that choose selects.
func (st *stack) endHolds(now time.Time, choose func(engine.Span) bool) {
	st.Holds = slices.DeleteFunc(st.Holds, func(hold engine.Span) bool {
		if !choose(hold) {
			return false
		}
		hold.End = now
		st.remember(hold)
		return true
	})
}

// review judges what was waiting for the stack.
func (s *Sentinel) review(ctx context.Context, name string, t *tally) error {
	return s.sweep(ctx, change{tally: t}, store.Query{Tag: tag("pending", name)})
}
