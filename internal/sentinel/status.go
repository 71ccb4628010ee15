package sentinel

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/estate"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// Status is what needs attention.
type Status struct {
	Findings []engine.View `json:"findings"`
	// Undelivered lists the destinations that are failing, and Stale the stacks that cannot be trusted.
	Undelivered []Backlog      `json:"undelivered,omitempty"`
	Stale       []estate.Stack `json:"stale_stacks,omitempty"`
	// Stacks counts all stacks, and Hidden the pending and muted findings that are left out.
	Stacks int `json:"-"`
	Hidden int `json:"-"`
}

// Backlog is what one destination has yet to take.
type Backlog struct {
	Destination string    `json:"destination"`
	Unsent      int       `json:"unsent"`
	Oldest      time.Time `json:"oldest,omitzero"`
	// Cause is its last failure, if it is failing. A Permanent one needs mending.
	Cause     string    `json:"cause,omitempty"`
	Permanent bool      `json:"permanent,omitempty"`
	Retry     time.Time `json:"retry,omitzero"`
}

// Status returns the open findings; with all, the pending and muted ones too.
func (s *Sentinel) Status(ctx context.Context, all bool) (*Status, error) {
	status := &Status{Findings: []engine.View{}}
	err := visit(ctx, s, store.Query{Kind: kindRecords, Tag: tagOpen}, func(_ store.Doc, r *record) error {
		status.add(&r.Record, all)
		return nil
	})
	if err != nil {
		return nil, err
	}
	status.sort()
	cfg, err := s.loadSettings(ctx)
	if err != nil {
		return nil, err
	}
	stacks, err := s.stacks(ctx, cfg)
	if err != nil {
		return nil, err
	}
	status.Stacks, status.Stale = len(stacks), slices.DeleteFunc(stacks, func(st estate.Stack) bool { return !st.Stale })
	for _, name := range destinations(cfg.policy) {
		b, err := s.backlog(ctx, name, maxQueue, true)
		if err != nil {
			return nil, err
		}
		if b.Unsent > 0 {
			status.Undelivered = append(status.Undelivered, b)
		}
	}
	return status, nil
}

func (st *Status) add(r *engine.Record, all bool) {
	for _, f := range slices.Concat(r.Findings, r.Pending) {
		if all || f.Status == engine.Open {
			st.Findings = append(st.Findings, f.View(r.Name, r.AssetType))
		} else {
			st.Hidden++
		}
	}
}

func (st *Status) sort() {
	slices.SortStableFunc(st.Findings, func(a, b engine.View) int { return strings.Compare(a.Resource, b.Resource) })
}

// HasDrift reports whether any finding is open and of severity drift.
func (st *Status) HasDrift() bool {
	return slices.ContainsFunc(st.Findings, func(f engine.View) bool { return f.Status == engine.Open && f.Severity == engine.Drift })
}

// backlog counts up to limit items of a destination's queue. With onlyFailing, it spares the reads
// when the destination is in order.
func (s *Sentinel) backlog(ctx context.Context, name string, limit int, onlyFailing bool) (Backlog, error) {
	b := Backlog{Destination: name}
	ch, err := s.loadChannel(ctx, name)
	if err != nil || ch.Fault == nil && onlyFailing {
		return b, err
	}
	if f := ch.Fault; f != nil {
		b.Cause, b.Permanent, b.Retry = f.Cause, f.Permanent, f.Retry
	}
	q := queueOf(name)
	q.Limit = pageSize
	err = visit(ctx, s, q, func(_ store.Doc, it *alert.Item) error {
		b.Oldest = engine.Earliest(b.Oldest, it.Queued)
		if b.Unsent++; b.Unsent == limit {
			return errQueueFull
		}
		return nil
	})
	if errors.Is(err, errQueueFull) {
		err = nil
	}
	return b, err
}

// Stacks returns every stack, in order of name.
func (s *Sentinel) Stacks(ctx context.Context) ([]estate.Stack, error) {
	cfg, err := s.loadSettings(ctx)
	if err != nil {
		return nil, err
	}
	return s.stacks(ctx, cfg)
}

func (s *Sentinel) stacks(ctx context.Context, cfg *settings) (all []estate.Stack, err error) {
	err = visit(ctx, s, store.Query{Kind: kindStacks}, func(_ store.Doc, st *stack) error {
		c := st.Coverage
		shown := estate.Stack{
			Name: cfg.policy.Alias(st.Name), Synced: st.Synced, Cause: st.trouble(cfg.policy, s.now()),
			Resources: c.Resources, Unsupported: c.Unsupported, Unwatched: c.Unwatched, Unmatched: c.Unmatched, UnmatchedCount: c.UnmatchedCount,
		}
		shown.Stale, shown.Locked = shown.Cause != "", st.activity(cfg.policy, "").LockedUntil.After(s.now())
		all = append(all, shown)
		return nil
	})
	slices.SortFunc(all, func(a, b estate.Stack) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// trouble says why the stack's records may be out of date, or "".
func (st *stack) trouble(p *policy.Policy, now time.Time) string {
	switch {
	case st.Fault != nil:
		return strings.TrimSuffix("its state is "+st.Fault.State+": "+st.Fault.Cause, ": ")
	case st.Sync != nil && !now.Before(st.Sync.Lease):
		return "its last sync has not finished; sync it again"
	case st.behind() && now.Sub(st.Behind) > unreadLimit:
		return "its bucket has a newer state that has not been read; sync it again"
	case len(st.Locks) > 0 && now.After(expiry(st.Locks, p)):
		return "its lock is stale, and no longer holds findings back; unlock the state if no apply is running"
	}
	return ""
}
