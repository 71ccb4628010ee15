package records

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// NewPolls returns an empty value for Change.Polls.
func (s *Service) NewPolls() *stacks.Polls { return s.stacks.NewPolls() }

// askSources polls the source of each stack for which a finding is about to open, since news of a lock
// or a state can arrive after the feed's event. It returns the records to judge, leaving out those whose
// source could not be asked before the deadline.
func (s *Service) askSources(ctx context.Context, ch Change, edited []*Stored, around *surroundings) ([]*Stored, error) {
	newestChange := s.stacksAboutToAlarm(edited, around)
	if len(newestChange) == 0 {
		return edited, nil
	}
	var mu sync.Mutex
	unasked := map[string]bool{}
	err := parallel.Each(s.workers, around.stacks, func(st *stacks.Stack) error {
		noticed, mustAsk := newestChange[st.Name]
		if !mustAsk {
			return nil
		}
		if s.isPast(ch.Deadline) && !ch.Polls.HasAsked(st.Name, noticed) {
			mu.Lock()
			defer mu.Unlock()
			unasked[st.Name] = true
			return nil
		}
		activity, err := ch.Polls.Activity(ctx, st, noticed, around.settings.Policy, ch.Writer.Token())
		mu.Lock()
		defer mu.Unlock()
		around.conditions.Stacks[st.Name] = activity
		return err
	})
	mustWait := func(r *Stored) bool {
		return slices.ContainsFunc(r.Stacks(), func(stack string) bool { return unasked[stack] })
	}
	return slices.DeleteFunc(edited, mustWait), err
}

// stacksAboutToAlarm returns the stacks that have a source, and a record on which a finding would open now.
// Each comes with the time at which the newest stored change to such a record was noticed.
func (s *Service) stacksAboutToAlarm(edited []*Stored, around *surroundings) map[string]time.Time {
	hasSource := map[string]bool{}
	for _, st := range around.stacks {
		hasSource[st.Name] = st.Location != nil
	}
	newestChange := map[string]time.Time{}
	for _, r := range edited {
		askable := slices.DeleteFunc(r.Stacks(), func(stack string) bool { return !hasSource[stack] })
		if len(askable) == 0 || !engine.WouldOpen(&r.Record, s.conditionsFor(r, around.conditions)) {
			continue
		}
		for _, stack := range askable {
			newestChange[stack] = times.Latest(newestChange[stack], r.lastNoticed)
		}
	}
	return newestChange
}

// isPast reports whether a deadline is set, and has come.
func (s *Service) isPast(deadline time.Time) bool {
	return !deadline.IsZero() && !s.clock.Now().Before(deadline)
}
