package engine

import (
	"cmp"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// Conditions is everything besides the record that a judgement depends on.
type Conditions struct {
	Now time.Time
	// Grace is how long a state may trail the cloud. Zero judges at once, except under a lock.
	Grace  time.Duration
	Policy *policy.Policy
	Mutes  []policy.Mute
	// Stacks tells what the record's stacks are doing, and have done.
	Stacks map[string]Activity
	// ProjectID is the resource's project, when its name gives only the number or nothing.
	ProjectID string
	// Settle treats the timed waits as elapsed. A lock that is held still holds.
	Settle bool
	// Batch marks new findings as part of a first sync, a first scan, a baseline or a new policy.
	Batch string
	// Room, if set, bounds the bytes of a record's findings.
	Room int
}

// Activity is what is known of a stack's runs. The zero Activity is a stack whose runs cannot be seen.
type Activity struct {
	// Workspace selects the stack in its tool, if its source tells that.
	Workspace string
	// SeesLocks is true when the stack's locks can be seen, so that no lock means no run.
	SeesLocks bool
	// LastState is when the last state that was read was written.
	LastState time.Time
	// LockedUntil is when its present lock or hold expires, and UnreadUntil when to stop waiting
	// for a state that is known to be newer than the records.
	LockedUntil, UnreadUntil time.Time
	Runs                     ownership.Runs
	Links                    CodeLinks
}

func (c Conditions) runsOf(stack string) ownership.Runs { return c.Stacks[stack].Runs }

// trace brings the origin of the record's evidence up to date with the stacks' runs.
func (j judge) trace() {
	j.record.Trace(j.conditions.runsOf, func(key string) bool { return catalog.OwnerOf(key) != label.Foreign })
}

func (j judge) workspaceOf(c *ownership.Claim) string {
	return cmp.Or(j.conditions.Stacks[c.Stack].Workspace, c.Workspace)
}

// Subject describes a verdict to the policy's matchers.
func (c Conditions) Subject(r *Record, v Verdict) policy.Subject {
	return policy.Subject{
		Resource: r.Name, AssetType: r.AssetType, Ref: v.Ref, Owner: v.Owner, Ancestors: r.Ancestors,
		Kind: string(v.Kind), Severity: string(v.Severity),
		Stacks:   []string{v.Stack, c.Policy.Unalias(v.Stack)},
		Projects: []string{c.ProjectID, catalog.Project(r.Name), r.ProjectNumber()},
		Label: func(key string) label.Slot {
			ref := label.Ref{Field: label.FieldLabels, Key: key}
			if len(r.Claims) > 0 {
				return r.Expected(ref)
			}
			live, _ := r.Live.Slot(ref)
			return live
		},
	}
}

// judge is one record under one set of conditions.
type judge struct {
	record     *Record
	conditions Conditions
	// stack, if set, is the one whose rules apply, in place of a verdict's own.
	stack string
}
