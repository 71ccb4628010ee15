package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// concerned returns the claims that a key's verdict is about: those that own or propose the key, or else all.
func concerned(key string, claimed []claimedMap) (claims []*ownership.Claim) {
	if len(claimed) < 2 {
		return nil // the verdict names its one claim itself
	}
	var all []*ownership.Claim
	for _, m := range claimed {
		k := m.Key(key)
		if m.Ignore.Covers(key, k.Owner) {
			continue
		}
		if all = append(all, m.claim); k.Expected.Present || k.Proposal != nil {
			claims = append(claims, m.claim)
		}
	}
	if claims == nil {
		return all
	}
	return claims
}

// forEachStack gives a verdict under each stack's own rules, so that what one stack ignores hides
// nothing from another. The result is the most severe, with the other stacks' in Others.
func (j judge) forEachStack(claims []*ownership.Claim, compare func(judge) Verdict) Verdict {
	first := j.underPolicy(compare(j))
	if len(claims) < 2 {
		return first
	}
	verdicts := []Verdict{first}
	for _, c := range claims {
		j.stack = j.conditions.Policy.Alias(c.Stack)
		if !slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.Stack == j.stack }) {
			v := compare(j)
			v.Stack, v.Address, v.Tool = j.stack, c.Address, c.Tool
			verdicts = append(verdicts, j.underPolicy(v))
		}
	}
	verdicts = slices.DeleteFunc(verdicts, func(v Verdict) bool { return v.Kind == "" })
	if len(verdicts) == 0 {
		return first
	}
	worst := max(0, slices.IndexFunc(verdicts, func(v Verdict) bool { return v.Severity == Drift }))
	result := verdicts[worst]
	for _, v := range slices.Delete(verdicts, worst, worst+1) {
		result.Others = append(result.Others, Concern{v.Stack, v.Address, v.Tool, v.Severity})
	}
	return result
}

func (j judge) underPolicy(v Verdict) Verdict {
	if v.Kind == "" || len(j.conditions.Policy.Rules) == 0 {
		return v
	}
	effect := j.effect(v)
	if effect.Ignore {
		return v.fine(IgnoredByPolicy)
	}
	v.Severity = cmp.Or(Severity(effect.Severity), v.Severity)
	return v
}

func (j judge) effect(v Verdict) policy.Effect {
	v.Stack = cmp.Or(j.stack, v.Stack)
	return j.conditions.Policy.Effect(j.conditions.Subject(j.record, v))
}

// MutedUntil returns when the last mute that matches one stack's verdict ends, or zero if none does.
func (c Conditions) MutedUntil(r *Record, v Verdict) (until time.Time) {
	for _, m := range c.Mutes {
		if m.Until.After(c.Now) && m.Match.Matches(c.Subject(r, v)) {
			until = Latest(until, m.Until)
		}
	}
	return until
}

// mutedUntil returns until when a finding is muted for every stack that it concerns, or zero.
func (j judge) mutedUntil(f Finding) (until time.Time) {
	for _, v := range f.PerStack() {
		end := j.conditions.MutedUntil(j.record, v)
		if end.IsZero() {
			return end
		}
		until = Earliest(until, end)
	}
	return until
}
