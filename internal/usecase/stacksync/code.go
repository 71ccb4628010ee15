package stacksync

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

// codeReading gives a stack's evaluated code to its records.
type codeReading struct {
	stack     string
	instances iac.Instances
	stacks.Code
	// isFresh means that the code has just been read. Otherwise it is the stored one, which new claims need.
	isFresh bool
	// reachesAll is false if the records that have their lines need nothing more.
	reachesAll bool

	mu        sync.Mutex
	agreement iac.Agreement
	counts    map[string]iac.KeyCount // by record
}

// syncCode takes in code that comes without a state or a plan.
func (y *syncer) syncCode(ctx context.Context) error {
	st, err := y.service.Stacks.Load(ctx, y.request.Stack)
	if err != nil {
		return err
	}
	req := y.request
	y.report.Stateless = st.Synced.IsZero()
	isOlder := st.Code != nil && !req.Code.Committed.IsZero() && req.Code.Committed.Before(st.Code.Committed)
	switch {
	case req.Applied:
		return y.asSummary(ctx, func() error { return y.readCode(ctx, st) })
	case isOlder && req.OnlyNewer:
		y.report.Outdated = true
		return nil
	}
	return y.readCode(ctx, st)
}

// readCode stores the request's code, and gives it to all the stack's records.
func (y *syncer) readCode(ctx context.Context, st *stacks.Stack) error {
	if err := y.prepareCode(ctx, st); err != nil {
		return err
	}
	if st.Code == nil {
		if err := y.trustAhead(ctx); err != nil {
			return err
		}
	}
	if err := y.updateWithCode(ctx, y.request.Code.Ignores); err != nil {
		return err
	}
	return y.finishCode(ctx)
}

// trustAhead confirms the variables of a stack's first code, so that its records need not be written twice.
func (y *syncer) trustAhead(ctx context.Context) error {
	c := y.code
	if c == nil || len(c.instances.Variables()) == 0 {
		return nil
	}
	err := y.service.Records.Visit(ctx, records.TagClaimedBy(c.stack), func(r *records.Stored) error {
		c.agreement.Add(c.instances, &r.Ledger, c.stack)
		return nil
	})
	if err == nil {
		c.trust(c.agreement.Confirmed())
	}
	return err
}

// prepareCode stores the request's code, or else loads the stack's.
func (y *syncer) prepareCode(ctx context.Context, before *stacks.Stack) error {
	s, req := y.service, y.request
	if req.Code == nil {
		return y.loadCode(ctx, before)
	}
	if req.Code.Instances != nil {
		y.code = newCodeReading(req.Stack, req.Code.Instances, stacks.Code{Revision: req.Code.Revision, Read: s.Clock.Now()})
		y.code.isFresh, y.code.reachesAll, y.code.IsApplied = true, true, req.Applied && req.Document == nil
		if before.Code != nil {
			y.code.trust(before.Code.Trusted)
		}
	}
	_, err := s.changeStack(ctx, req.Stack, y.policy, func(st *stacks.Stack) {
		st.HasCode = true
		if y.code != nil {
			st.Code = new(y.code.Code)
		}
	})
	if err == nil && y.code != nil {
		err = s.Stacks.ReplaceInstances(ctx, req.Stack, req.Code.Instances)
	}
	if err != nil {
		return err
	}
	return s.Stacks.ReplaceIgnores(ctx, req.Stack, req.Code.Ignores)
}

func (y *syncer) loadCode(ctx context.Context, before *stacks.Stack) error {
	if before.Code == nil {
		return nil
	}
	instances, err := y.service.Stacks.Instances(ctx, y.request.Stack)
	y.code = newCodeReading(y.request.Stack, instances, *before.Code)
	y.code.reachesAll = before.Synced.Before(before.Code.Read)
	// A baseline says nothing of a state that was written after it.
	y.code.IsApplied = y.code.IsApplied && y.file.First && !y.file.Written.After(y.code.Read)
	return err
}

func newCodeReading(stack string, instances iac.Instances, code stacks.Code) *codeReading {
	return &codeReading{stack: stack, instances: instances, Code: code, agreement: iac.Agreement{}, counts: map[string]iac.KeyCount{}}
}

// trust adds those of some variables that the code has, and reports whether any is new.
func (c *codeReading) trust(variables []iac.Variable) (isMore bool) {
	trusted := slices.DeleteFunc(c.instances.Variables(), func(v iac.Variable) bool {
		return !slices.Contains(variables, v) && !slices.Contains(c.Trusted, v)
	})
	isMore, c.Trusted = len(trusted) > len(c.Trusted), trusted
	return isMore
}

// updateWithCode gives the code to each of the stack's records. ignores is nil if they are to stay.
func (y *syncer) updateWithCode(ctx context.Context, ignores ownership.Ignores) error {
	ch := y.change
	ch.Edit = func(r *records.Stored) (bool, error) {
		file := ownership.File{Kind: ownership.Code, Stack: y.request.Stack, Ignores: ignores}
		y.code.learn(r, file, y.service.Clock.Now())
		return r.Changed(), nil
	}
	return y.service.Records.UpdateTagged(ctx, ch, records.TagClaimedBy(y.request.Stack))
}

// afterState gives the code to a record that has just read a state, if it needs it. c may be nil.
func (c *codeReading) afterState(r *records.Stored, now time.Time) {
	if c == nil {
		return
	}
	lacksCode := slices.ContainsFunc(r.Claims, func(claim *ownership.Claim) bool {
		return claim.Stack == c.stack && !claim.Inline && claim.Line != c.instances[claim.Address].Line
	})
	if c.reachesAll || lacksCode {
		c.learn(r, ownership.File{Kind: ownership.Code, Stack: c.stack}, now)
	} else {
		c.tally(r)
	}
}

// learn adds the evaluation to a file of code, and has a record read that. c may be nil.
func (c *codeReading) learn(r *records.Stored, file ownership.File, now time.Time) {
	if c == nil {
		r.Learn(file, now)
		return
	}
	evaluation := &ownership.Evaluation{At: c.Read, IsApplied: c.IsApplied, Instances: c.instances.Evaluate(&r.Ledger, c.stack, c.Trusted)}
	switch {
	case !c.Committed.IsZero() && c.Committed.Before(c.Read) && !c.IsApplied:
		evaluation.At, evaluation.IsCommitted = c.Committed, true
	case c.isFresh:
		evaluation.At = now
	}
	file.Evaluation, file.WithCode = evaluation, c.isFresh
	r.Learn(file, now)
	c.tally(r)
}

// tally notes what a record confirms of the variables, and how many of its keys were evaluated.
func (c *codeReading) tally(r *records.Stored) {
	var count iac.KeyCount
	count.Add(&r.Ledger, c.stack)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[r.Ref().ID] = count
	c.agreement.Add(c.instances, &r.Ledger, c.stack)
}

// finishCode reads the code again if more of its variables can now be trusted, and stores what was learned of it.
func (y *syncer) finishCode(ctx context.Context) error {
	c := y.code
	if c == nil {
		return nil
	}
	if c.trust(c.agreement.Confirmed()) {
		// Each record was counted as written already, if it was.
		written := y.request.counts.Written.Load()
		if err := y.updateWithCode(ctx, nil); err != nil {
			return err
		}
		y.request.counts.Written.Store(max(written, y.request.counts.Written.Load()-written))
	}
	var total iac.KeyCount
	for _, count := range c.counts {
		total.Keys, total.Evaluated = total.Keys+count.Keys, total.Evaluated+count.Evaluated
	}
	if len(c.counts) == 0 {
		total = c.instances.Count()
	}
	if c.isFresh {
		y.report.Code = &total
	}
	_, err := y.service.changeStack(ctx, c.stack, y.policy, func(st *stacks.Stack) {
		if isSameCode := st.Code != nil && st.Code.Read.Equal(c.Read); isSameCode {
			st.Code.Trusted, st.Code.KeyCount = c.Trusted, total
		}
	})
	return err
}
