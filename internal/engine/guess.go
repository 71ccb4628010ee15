package engine

import (
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Guess says why an open finding may be the doing of the stack's own tool after all.
type Guess string

// The guesses.
const (
	// MadeInRun is a change inside a run or under a stale lock, whose author is not known.
	MadeInRun Guess = "during-run"
	// MadeByProvider is a change by an IaC provider, in no run of the stack that was seen.
	MadeByProvider Guess = "by-provider"
	// MadeByStranger is a change inside a run, by a principal that had not applied the stack before. Its entry has no user agent.
	MadeByStranger Guess = "by-principal"
	// RunsUnseen is a change whose author is not known, in a stack whose runs may not be seen.
	RunsUnseen Guess = "runs-unseen"
)

// guess says what an open finding rests on, if not on proof.
func (j judge) guess(f Finding) Guess {
	mismatch, differs := j.record.Mismatch(f.Ref)
	isChange := differs && mismatch.Sighting != ownership.Found && f.Severity == Drift && f.Kind != Conflict
	if !isChange {
		return ""
	}
	underStaleLock := slices.ContainsFunc(j.record.Claims, func(claim *ownership.Claim) bool {
		return j.conditions.runsOf(claim.Stack).HadStaleLock(mismatch.At)
	})
	lacksAgent := slices.ContainsFunc(j.record.Calls, func(c ownership.Call) bool { return !c.HasAgent && j.record.couldCause(c, f) })
	switch {
	case mismatch.Proof == ownership.ByAuthor && mismatch.InRun && lacksAgent:
		return MadeByStranger
	case mismatch.Proof.IsCertain(), mismatch.Author == ownership.StacksTool:
		return ""
	case mismatch.Author == ownership.SomeProvider:
		return MadeByProvider
	case j.mayMissRuns() && j.conditions.Grace > 0: // with no grace, as in a check, no run is looked for
		return RunsUnseen
	case mismatch.InRun, underStaleLock:
		return MadeInRun
	}
	return ""
}
