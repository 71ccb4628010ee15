package sentinel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// begin checks that the state belongs to the stack, and takes over from any sync under way. It
// returns the stack as it was.
func (y *syncer) begin(ctx context.Context) (*stack, error) {
	if err := y.checkTwins(ctx); err != nil {
		return nil, err
	}
	var before stack
	y.change.fence = cmp.Or(y.token, newToken())
	_, err := y.editStack(ctx, y.Stack, y.cfg, func(st *stack, tx *transition) error {
		before = *st
		if err := y.admit(st); err != nil {
			return err
		}
		switch own := st.syncingAs(y.change.fence); {
		case !own && y.token != "":
			return errSuperseded // during the download
		case !own:
			st.endSync(tx)
			st.Sync = &syncing{Token: y.change.fence, Since: y.now(), Generation: y.object.Generation, Lease: y.now().Add(commandLease)}
		}
		st.Members = ""
		tx.writes = append(tx.writes, set(refOf(kindFences, y.change.fence), st.Sync, store.Index{}))
		if y.Document.Lineage != "" {
			st.Lineage, st.Serial = y.Document.Lineage, y.Document.Serial
		}
		if written := y.object.Created.UTC(); !written.IsZero() {
			// A first state that came with a lock may be ahead of everything that the feed has shown.
			if st.States.Start.IsZero() && len(st.Locks)+len(st.Past) > 0 {
				st.States.Start = time.Unix(0, 0).UTC()
			}
			st.States = engine.Span{Start: cmp.Or(st.States.Start, written), End: written}
		}
		if st.Synced.IsZero() {
			y.change.batch = "first sync of " + y.report.Stack
			tx.writes = append(tx.writes, y.openBatch(y.change.batch))
		}
		return nil
	})
	return &before, err
}

func (y *syncer) admit(st *stack) error {
	switch doc := y.Document; {
	case y.object.Generation != 0 && y.object.Generation != st.Newest.Generation:
		return errSuperseded
	case y.object.Generation != 0:
		// What a bucket holds is the stack's state, even if it was restored or begun anew.
	case y.Force || doc.Lineage == "" || st.Lineage == "":
	case doc.Lineage != st.Lineage:
		return fmt.Errorf("stack %q holds a different state (lineage %s, and this is %s); name another with --stack, or replace it with --force",
			y.report.Stack, st.Lineage, doc.Lineage)
	case doc.Serial < st.Serial && doc.Tool == ownership.Pulumi:
		return fmt.Errorf("it is older than the state that stack %q has (of %s, and this is of %s); sync the newest, or go back with --force",
			y.report.Stack, clock(time.Unix(0, st.Serial)), clock(time.Unix(0, doc.Serial)))
	case doc.Serial < st.Serial:
		return fmt.Errorf("it is older than the state that stack %q has (serial %d, and this is %d); sync the newest, or go back with --force",
			y.report.Stack, st.Serial, doc.Serial)
	}
	return nil
}

var errTwin = errors.New("this state is already known")

// checkTwins keeps one state from silently getting two names.
func (y *syncer) checkTwins(ctx context.Context) error {
	if y.Document.Lineage == "" || y.Force {
		return nil
	}
	var twin string
	known := false
	err := visit(ctx, y.Sentinel, store.Query{Kind: kindStacks, Tag: tag("lineage", y.Document.Lineage)}, func(_ store.Doc, st *stack) error {
		if st.Name == y.Stack {
			known = true
		} else {
			twin = y.cfg.policy.Alias(st.Name)
		}
		return nil
	})
	switch {
	case err != nil || known || twin == "":
		return err
	case y.unattended:
		y.Log.WarnContext(ctx, "two stacks share a lineage; if they are one state, forget the other", "stack", y.Stack, "other", twin)
		return nil
	}
	return fmt.Errorf("%w as stack %q; sync it with that name, forget that stack, or use --force if this is a copy", errTwin, twin)
}

// maxUnmatched bounds the examples that a stack's document keeps.
const maxUnmatched = 20

// finish records that the whole state has been read.
func (y *syncer) finish(ctx context.Context) error {
	_, err := y.editStack(ctx, y.Stack, y.cfg, func(st *stack, tx *transition) error {
		if !st.syncingAs(y.change.fence) {
			return errSuperseded
		}
		st.endSync(tx)
		st.Synced, st.Members = y.now(), y.claims.digest()
		unmatched := y.report.Unmatched
		st.Coverage = coverage{y.report.Watched, y.report.Unsupported, y.report.Unwatched, unmatched[:min(len(unmatched), maxUnmatched)], len(unmatched)}
		if y.object.Generation != 0 && y.object.Generation == st.Newest.Generation {
			st.Behind, st.Refused = time.Time{}, false
			y.setHealth(tx, y.cfg, st, engine.Healthy, "")
		}
		return nil
	})
	return err
}

// syncingAs reports whether the sync that is under way is the one with this token.
func (st *stack) syncingAs(token string) bool { return st.Sync != nil && st.Sync.Token == token }

// endSync stops the sync that is under way, if any, from writing more.
func (st *stack) endSync(tx *transition) {
	if st.Sync != nil {
		tx.writes, st.Sync = append(tx.writes, remove(refOf(kindFences, st.Sync.Token))), nil
	}
}

// reserve takes the stack for a sync of its newest state, before the download. A state that keeps
// failing does not get a new wait each time.
func (st *stack) reserve(tx *transition, token string, now time.Time) {
	since := now
	if st.Sync != nil && st.Sync.Generation == st.Newest.Generation {
		since = st.Sync.Since
	}
	st.endSync(tx)
	st.Sync = &syncing{Token: token, Since: since, Generation: st.Newest.Generation, Lease: now.Add(syncLease)}
}

// needsReader reports whether the bucket's state is to be read, and nobody is seeing to it.
func (st *stack) needsReader(now time.Time) bool {
	if st.Sync != nil && now.Before(st.Sync.Lease) && (st.Sync.Generation == 0 || st.Sync.Generation == st.Newest.Generation) {
		return false
	}
	return st.Newest.Generation != 0 && (st.behind() || st.Refused || st.Sync != nil)
}

// abandon lets the next try begin at once. If it fails, the lease runs out by itself.
func (s *Sentinel) abandon(ctx context.Context, name string, cfg *settings, token string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	_, _ = s.editStack(ctx, name, cfg, func(st *stack, _ *transition) error {
		if !st.syncingAs(token) {
			return errSuperseded
		}
		st.Sync.Lease = s.now()
		return nil
	})
}
