package ownership

import "github.com/driftsentinel/drift-sentinel/internal/label"

// Outcome returns a map as the cloud would show it after a plan is applied, and false if the plan
// does not tell. A value that is known only after apply is not Whole.
func (d Declaration) Outcome(field label.Field) (_ label.Labels, known bool) {
	planned, known := declaredMap(d.Maps, field)
	if !known || planned.Unknown {
		return nil, false
	}
	stored, _ := declaredMap(d.Stored, field)
	enforces := planned.Traits.Authoritative && (len(planned.Keys) > 0 || !planned.Traits.OnlyIfSet)
	labels := label.Labels{}
	for key, value := range planned.Seen {
		_, wasOwned := stored.Keys[key]
		released := wasOwned && !planned.Traits.Authoritative
		removed := released || enforces && !planned.Traits.Hides(key)
		if !removed || planned.Keys[key].Unsent {
			labels[key] = value
		}
	}
	for key, e := range planned.Keys {
		isNew := planned.Seen == nil && e.Value != ""
		switch {
		case e.Unknown:
			labels[key] = label.Unknown
		case !e.Unsent, isNew:
			labels[key] = e.Value
		}
	}
	return labels, true
}

func declaredMap(maps []Declared, field label.Field) (Declared, bool) {
	for _, m := range maps {
		if m.Field == field {
			return m, true
		}
	}
	return Declared{}, false
}
