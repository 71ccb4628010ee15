package stacks

import (
	"context"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// pollPatience is short, since an event may be waiting on the answer.
const pollPatience = 10 * time.Second

// Polls remembers which sources one pass over the records has asked, so that it asks once for each
// stack. It is safe for concurrent use.
type Polls struct {
	store   *Store
	mu      sync.Mutex
	byStack map[string]*poll
}

// poll is the last question about one stack.
type poll struct {
	mu    sync.Mutex
	asked time.Time
	// answered is the stack with the answer taken in, or nil if the source failed.
	answered *Stack
	// isStored means that the stack's document has the answer too.
	isStored bool
}

// NewPolls returns Polls that have asked nothing.
func (s *Store) NewPolls() *Polls { return &Polls{store: s} }

// lock returns a stack's poll, with its mutex held.
func (ps *Polls) lock(stack string) *poll {
	ps.mu.Lock()
	if ps.byStack == nil {
		ps.byStack = map[string]*poll{}
	}
	if ps.byStack[stack] == nil {
		ps.byStack[stack] = &poll{}
	}
	last := ps.byStack[stack]
	ps.mu.Unlock()
	last.mu.Lock()
	return last
}

func (last *poll) isSince(t time.Time) bool { return !last.asked.IsZero() && !last.asked.Before(t) }

// HasAsked reports whether a stack's source has been asked since a time.
func (ps *Polls) HasAsked(stack string, since time.Time) bool {
	last := ps.lock(stack)
	defer last.mu.Unlock()
	return last.isSince(since)
}

// Activity is Stack.Activity with an answer of the source that is no older than since.
func (ps *Polls) Activity(ctx context.Context, st *Stack, since time.Time, p *policy.Policy, token string) (engine.Activity, error) {
	last := ps.lock(st.Name)
	defer last.mu.Unlock()
	documentChanged := last.answered != nil && last.answered.doc.Version != st.doc.Version
	answerWasLost := documentChanged && !last.isStored
	switch {
	case !last.isSince(since), answerWasLost:
		ps.ask(ctx, last, st, p)
	case documentChanged:
		// st may have been read before the answer was stored.
		current, err := ps.store.Load(ctx, st.Name)
		if err != nil {
			return engine.Activity{}, err
		}
		last.answered = current
	}
	if last.answered == nil {
		activity := st.Activity(p, token, ps.store.clock.Now())
		activity.SeesLocks, activity.Runs.AreUnseen = false, true
		return activity, nil
	}
	return last.answered.Activity(p, token, ps.store.clock.Now()), nil
}

func (ps *Polls) ask(ctx context.Context, last *poll, st *Stack, p *policy.Policy) {
	s := ps.store
	pollCtx, cancel := context.WithTimeout(ctx, pollPatience)
	defer cancel()
	last.asked, last.answered = s.clock.Now(), nil
	result, err := s.Poll(pollCtx, st)
	if err != nil {
		s.log.WarnContext(ctx, "cannot ask the stack's source about a run, so the grace period applies", "stack", st.Name, "cause", err)
		return
	}
	st.ApplyPoll(result, p, s.clock.Now())
	last.answered, last.isStored = st, true
	if st.changed() {
		// This only hastens the tick's reading of the state, so a conflict is no failure.
		last.isStored = s.db.Commit(ctx, st.Writes(p, s.clock.Now())...) == nil
	}
}
