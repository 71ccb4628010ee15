package engine

import "slices"

func (v Verdict) willBeRepaired() bool { return v.NextApply == WillSet || v.NextApply == WillRemove }

// forecastLoneEmpty corrects the forecast for providers that overlook a change from a declared ""
// unless something else makes them rewrite the map.
func forecastLoneEmpty(verdicts []Verdict, claimed []claimedMap) {
	if !slices.ContainsFunc(claimed, func(m claimedMap) bool { return m.Traits.MissesLoneEmpty }) {
		return
	}
	overlooked := func(v Verdict) bool { return v.Kind == Changed && v.Expected.IsEmpty() }
	if slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.willBeRepaired() && !overlooked(v) }) {
		return
	}
	for i, v := range verdicts {
		if overlooked(v) {
			verdicts[i].NextApply = WillLeave
		}
	}
}

// forecastReplacement corrects the forecast for a map that an apply cannot change in place.
func forecastReplacement(verdicts []Verdict, claimed []claimedMap) {
	var next NextApply
	switch {
	case slices.ContainsFunc(claimed, func(m claimedMap) bool { return m.Traits.Replaces }):
		next = WillCreate
	case slices.ContainsFunc(claimed, func(m claimedMap) bool { return m.Traits.MayReplace }):
		next = Unknowable
	default:
		blockReplaces := slices.ContainsFunc(claimed, func(m claimedMap) bool { return m.Traits.BlockReplaces })
		for i, v := range verdicts {
			verdicts[i].Immutable = blockReplaces && v.willBeRepaired()
		}
		return
	}
	for i, v := range verdicts {
		if v.willBeRepaired() {
			verdicts[i].NextApply = next
		}
	}
}

// shareReplacement corrects the forecast for a resource's other maps, since the apply that repairs one
// map repairs them all.
func shareReplacement(verdicts []Verdict) {
	for _, cause := range verdicts {
		if !cause.Replaces() && !cause.MayReplace() {
			continue
		}
		for i, v := range verdicts {
			sameResourceInCode := v.Stack == cause.Stack && v.Address == cause.Address
			if sameResourceInCode && v.willBeRepaired() {
				verdicts[i].NextApply = cause.NextApply
			}
		}
	}
}
