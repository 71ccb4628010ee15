package stacksync

import (
	"cmp"
	"context"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/jobs"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

const (
	// sourceLease is how long a sync of a source's state is left to the process that began it.
	sourceLease = 3 * time.Minute
	// commandLease is the same for a command, which may know more than the source can tell.
	commandLease = 10 * time.Minute
	// maxExamples bounds the examples that a stack's document keeps.
	maxExamples = 20
)

// begin checks that the state belongs to the stack, and takes over from any sync under way. It
// returns the stack as it was.
func (y *syncer) begin(ctx context.Context) (*stacks.Stack, error) {
	if err := y.checkLineageIsUnique(ctx); err != nil {
		return nil, err
	}
	var before stacks.Stack
	req, token := y.request, cmp.Or(y.request.token, docs.NewToken())
	y.token = token
	y.change.Renew = y.service.renewer(ctx, req.Stack, y.policy, &y.change)
	y.version = stacks.StateVersion{
		Time: cmp.Or(req.Written, y.service.Clock.Now()), Undated: req.Written.IsZero(), Serial: req.Document.Serial, Generation: req.object.Generation,
	}
	st, err := y.service.editStack(ctx, req.Stack, y.policy, func(st *stacks.Stack, tx *outbox.Transaction) error {
		before = *st
		if err := y.checkStateFollows(st); err != nil {
			return err
		}
		now := y.service.Clock.Now()
		own := st.IsSyncingAs(token)
		switch {
		case !own && req.token != "":
			return records.ErrSuperseded // during the download
		case !own:
			st.StartSync(stacks.Sync{Token: token, Since: now, Generation: req.object.Generation, Lease: now.Add(commandLease)})
		}
		st.Sync.Lease = times.Latest(st.Sync.Lease, now.Add(sourceLease))
		st.ClaimsDigest = ""
		st.AllowWrites(y.service.commitsAtOnce(max(len(req.Document.Resources), st.Coverage.Resources)))
		if req.Document.Lineage != "" {
			st.Lineage, st.Serial = req.Document.Lineage, req.Document.Serial
		}
		st.Moved = nil
		st.BeginState(y.version)
		if st.Synced.IsZero() {
			y.change.Batch = "first sync of " + y.report.Stack
			tx.Writes = append(tx.Writes, outbox.OpenBatch(y.change.Batch, now))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	y.change.Writer = records.NewWriter(st.Sync)
	return &before, nil
}

// commitsAtOnce returns how many commits are worth making side by side, for that many records.
func (s *Service) commitsAtOnce(records int) int { return min(s.Workers, 1+records/docs.PageSize) }

// renewer returns the function that extends the lease of a change's sync, and its batch.
func (s *Service) renewer(ctx context.Context, name string, p *policy.Policy, ch *records.Change) func() error {
	return jobs.Renewer(s.Clock, sourceLease, func() error {
		_, err := s.editStack(ctx, name, p, func(st *stacks.Stack, tx *outbox.Transaction) error {
			if !st.IsSyncingAs(ch.Writer.Token()) {
				return records.ErrSuperseded
			}
			now := s.Clock.Now()
			st.Sync.Lease = times.Latest(st.Sync.Lease, now.Add(sourceLease))
			if ch.Batch != "" {
				tx.Writes = append(tx.Writes, outbox.OpenBatch(ch.Batch, now))
			}
			return nil
		})
		return err
	})
}

// finish records that the whole state has been read.
func (y *syncer) finish(ctx context.Context) error {
	_, err := y.service.editStack(ctx, y.request.Stack, y.policy, func(st *stacks.Stack, tx *outbox.Transaction) error {
		if !st.IsSyncingAs(y.token) {
			return records.ErrSuperseded
		}
		st.EndSync()
		st.FinishState(y.version, !y.request.Document.Interrupted, y.service.Clock.Now())
		st.DropEarlier(y.request.object)
		st.Synced, st.ClaimsDigest = y.service.Clock.Now(), y.claims.digest()
		unmatched := y.report.Unmatched
		st.Coverage = stacks.Coverage{
			Resources: y.report.Watched, Unsupported: y.report.Unsupported, Unwatched: y.report.Unwatched,
			Unmatched: unmatched[:min(len(unmatched), maxExamples)], UnmatchedCount: len(unmatched),
			Skipped: y.report.Skipped[:min(len(y.report.Skipped), maxExamples)], HasResources: y.request.Document.HasResources,
		}
		if generation := y.request.object.Generation; generation != 0 && generation == st.Newest.Generation {
			st.UnreadSince, st.Refused = time.Time{}, false
			y.service.setHealth(tx, y.policy, st, engine.Healthy, "")
		}
		return nil
	})
	return err
}

// endLease lets the next try of a failed sync begin at once. If it fails, the lease runs out by itself.
func (s *Service) endLease(ctx context.Context, name string, p *policy.Policy, token string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_, _ = s.editStack(ctx, name, p, func(st *stacks.Stack, _ *outbox.Transaction) error {
		if !st.IsSyncingAs(token) {
			return records.ErrSuperseded
		}
		st.Sync.Lease = s.Clock.Now()
		return nil
	})
}
