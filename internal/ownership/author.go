package ownership

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Author is who made a change, as far as the calls between two views of the cloud tell.
type Author string

// The authors.
const (
	// UnknownAuthor means that there are no calls, or that they disagree.
	UnknownAuthor Author = ""
	// StacksTool means that each call is a provider's, inside a run of one claiming stack.
	StacksTool Author = "tool"
	// SomeoneElse means that no call is a provider's.
	SomeoneElse Author = "other"
	// SomeProvider means that each call is a provider's, but not inside one stack's runs as far as those were seen.
	SomeProvider Author = "provider"
)

const (
	// longestLead is how long before a view a call can have made the change that it shows.
	longestLead = 24 * time.Hour
	// stampLag is how long after a view its call may be stamped, and still decide its author. It is shorter than
	// CallLag, which only names an actor.
	stampLag = 2 * time.Second
)

// gap is the time between two views of the cloud.
type gap struct {
	Period
	// lastChange is the newest view before it that showed a change.
	lastChange time.Time
}

// callsIn returns the successful calls that can have made the change across a gap.
func callsIn(g gap, calls []Call) (made []Call) {
	for i, c := range calls {
		isLastEntry := slices.ContainsFunc(calls[:i], c.isOfOperation)
		// A long operation can make its change after views that showed none.
		lastsIntoGap := c.Time.After(g.lastChange) && slices.ContainsFunc(calls[i+1:], func(last Call) bool {
			return c.isOfOperation(last) && last.Time.After(g.Start)
		})
		isInGap := (c.Time.After(g.Start) || lastsIntoGap) && !c.Time.After(g.End)
		if isInGap && !c.Failed && !isLastEntry && !mayBeStampedLate(c, g, calls[:i]) {
			made = append(made, c)
		}
	}
	return made
}

// sinceLastDelete leaves out the calls whose work a deletion has undone.
func sinceLastDelete(calls []Call, endsDeleted bool) []Call {
	for i, c := range slices.Backward(calls) {
		switch {
		case c.IsDelete && endsDeleted:
			return calls[i:]
		case c.IsDelete:
			return calls[i+1:]
		}
	}
	return calls
}

// mayBeStampedLate reports whether a call probably made the change at the gap's start: it is stamped a moment
// after that, and no earlier call explains that change.
func mayBeStampedLate(c Call, g gap, earlier []Call) bool {
	after := c.Time.Sub(g.Start)
	isNearerToIt := after > 0 && after <= stampLag && after < g.End.Sub(c.Time)
	return isNearerToIt && !slices.ContainsFunc(earlier, func(other Call) bool { return !other.Time.After(g.Start) && g.Start.Sub(other.Time) < longestLead })
}

// authorOf says who made some calls, and which stack's tool that is. stacks has the runs of the claiming stacks.
func authorOf(calls []Call, endsDeleted bool, stacks map[string]Runs) (_ Author, stack string) {
	someAreMissing := len(calls) == 0 || calls[len(calls)-1].IsDelete != endsDeleted
	if someAreMissing {
		return UnknownAuthor, ""
	}
	author := callerOf(calls[0], stacks)
	switch {
	case slices.ContainsFunc(calls, func(c Call) bool { return callerOf(c, stacks) != author }):
		return UnknownAuthor, ""
	case author != SomeProvider:
		return author, ""
	}
	var applying []string
	for name, runs := range stacks {
		if !slices.ContainsFunc(calls, func(c Call) bool { return !runs.mayHaveCalled(c.Time) }) {
			applying = append(applying, name)
		}
	}
	if len(applying) == 1 {
		return StacksTool, applying[0]
	}
	return SomeProvider, ""
}

// callerOf tells a provider's call from anyone else's: by its user agent, or else by the principals of
// the stacks' earlier applies.
func callerOf(c Call, stacks map[string]Runs) Author {
	switch {
	case c.namesProvider():
		return SomeProvider
	case c.HasAgent:
		return SomeoneElse
	}
	var appliers []string
	for _, runs := range stacks {
		appliers = append(appliers, runs.Appliers...)
	}
	switch {
	case c.Actor.Principal == "", len(appliers) == 0:
		return UnknownAuthor
	case slices.Contains(appliers, c.Actor.Principal):
		return SomeProvider
	}
	return SomeoneElse
}

// NewAppliers returns the principals that the ledger shows to have applied a stack, and that its runs do not list yet.
func (r *Ledger) NewAppliers(stack string, runs Runs) (principals []string) {
	isInAgreement := r.isInAgreement()
	for _, c := range r.Calls {
		if !c.namesProvider() {
			continue
		}
		ledToState := func(e Evidence) bool {
			return e.File != nil && e.File.Stack == stack && e.File.isState() && e.followsCall(c)
		}
		isFirstKnown := len(runs.Appliers) == 0 && runs.mayHaveCalled(c.Time)
		isBorneOut := isInAgreement && slices.ContainsFunc(r.Log, ledToState)
		if isFirstKnown || isBorneOut {
			principals = append(principals, c.Actor.Principal)
		}
	}
	principals = union(principals, r.creatorFor(stack))
	return slices.DeleteFunc(principals, func(p string) bool { return p == "" || slices.Contains(runs.Appliers, p) })
}

// isInAgreement reports whether the cloud, the states and the expectations are all alike.
func (s *Snapshot) isInAgreement() bool {
	for _, c := range s.Claims {
		for _, m := range c.Maps {
			for name, k := range m.Keys {
				if k.State != k.Expected || s.Timelines.Of(label.Ref{Field: m.Field, Key: name}).standing() != nil {
					return false
				}
			}
		}
	}
	return true
}

// creatorFor returns the one caller during the run that added the resource to a stack, if no entry of
// that run has a user agent. A refresh adds no resource, so that caller is the stack's tool.
func (r *Ledger) creatorFor(stack string) (principals []string) {
	first := slices.IndexFunc(r.Log, func(e Evidence) bool {
		return e.File != nil && e.File.Stack == stack && e.File.isState() && len(e.File.Declarations) > 0
	})
	if first < 0 || len(r.Calls) == 0 || slices.Contains(r.Base.Stacks(), stack) {
		return nil
	}
	f := r.Log[first].File
	run := Period{f.RunStart, f.Written}
	existedBefore := r.Base.Live != nil || slices.ContainsFunc(r.Log, func(e Evidence) bool { return e.isBelieved() && e.At.Before(run.Start) })
	if run.Start.IsZero() || existedBefore || f.First || f.Declarations[0].Imported {
		return nil
	}
	for _, c := range r.Calls {
		if run.Covers(c.Time) && !c.HasAgent {
			principals = union(principals, []string{c.Actor.Principal})
		}
	}
	if len(principals) != 1 {
		return nil
	}
	return principals
}
