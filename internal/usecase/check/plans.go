package check

import (
	"cmp"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

// HasOnlyPlans reports whether every file is a plan.
func (c *Check) HasOnlyPlans() bool {
	return !slices.ContainsFunc(c.files, func(f file) bool { return f.Kind != ownership.Plan })
}

// RunPlans checks the labels that the plans would leave against the policy's requirements. It needs no assets.
func (c *Check) RunPlans() *Result {
	result := newResult(c.now)
	result.OfPlans = true
	var resources []estate.Resource
	for _, f := range c.files {
		st := estate.Stack{Name: c.policy.Alias(f.Stack), Synced: c.now, Unsupported: f.doc.Unsupported, Unwatched: f.doc.Unwatched}
		for _, d := range slices.Concat(f.doc.Resources, f.doc.Unnamed) {
			leavesNothing := len(d.Maps) == 0 || d.Inline
			if leavesNothing {
				continue
			}
			iac.Locator{Stack: f.Stack, Policy: c.policy}.Name(&d)
			r, conditions := c.afterApply(f, d)
			verdicts := engine.Breaches(r, conditions)
			for _, v := range verdicts {
				if v.Kind != "" {
					r.Findings = append(r.Findings, engine.Finding{Verdict: v, Status: engine.Open, FirstDiffered: c.now, ValueSetAt: c.now})
				}
			}
			result.Add(r, false)
			result.Undecided += engine.CountUndecided(verdicts)
			described, _ := estate.Describe(r, conditions)
			resources = append(resources, described)
			st.Resources++
			if len(verdicts) > 0 {
				result.Compared++
			}
		}
		result.Checked += st.Resources
		result.addStack(st)
		result.Renames = append(result.Renames, f.doc.Renames...)
	}
	result.Sort()
	result.Estate.Resources = stream.Of(resources...)
	return result
}

// afterApply returns the record that a resource would have once its plan is applied. One whose name is
// known only then goes by its address.
func (c *Check) afterApply(f file, d ownership.Declaration) (*engine.Record, engine.Conditions) {
	r := &engine.Record{}
	d.Name = cmp.Or(d.Name, d.Address)
	o := ownership.Observation{Name: d.Name, AssetType: d.AssetType, Confirmed: []label.Field{label.FieldLabels}}
	if labels, known := d.Outcome(label.FieldLabels); known {
		o.Maps = map[label.Field]label.Labels{label.FieldLabels: labels}
	}
	for number, id := range c.projectIDs {
		if id == d.Project {
			o.Ancestors = []string{"projects/" + number}
		}
	}
	f.Kind, f.Declarations = ownership.AppliedState, []ownership.Declaration{d}
	r.Learn(f.File, c.now)
	r.Observe(o, c.now)
	return r, engine.Conditions{Now: c.now, Policy: c.policy, ProjectID: d.Project}
}
