package ownership

import "slices"

// Redact returns the slot in the form in which this record keeps the key.
func (r *Record) Redact(ref Ref, s Slot) Slot {
	if r.Sensitive[ref.Field].Match(ref.Key) {
		return s.Redacted()
	}
	return s
}

// markSensitive also redacts what was stored before the mark arrived.
func (r *Record) markSensitive(field Field, keys Patterns) {
	merged := union(r.Sensitive[field], keys)
	if slices.Equal(merged, r.Sensitive[field]) {
		return
	}
	if r.Sensitive == nil {
		r.Sensitive = map[Field]Patterns{}
	}
	r.Sensitive[field] = merged
	r.redactAll()
}

// lastApplied is where kubectl keeps a copy of the whole object, a Secret's data included.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// markBodies redacts an annotation that holds a resource's body, which is never to be stored.
func (r *Record) markBodies(field Field, labels Labels) {
	if _, ok := labels[lastApplied]; ok {
		r.markSensitive(field, Patterns{lastApplied})
	}
}

func (r *Record) redactAll() {
	for i := range r.Handovers {
		b := &r.Handovers[i]
		b.Want, b.Actual = r.Redact(b.Ref, b.Want), r.Redact(b.Ref, b.Actual)
	}
	if r.Live != nil {
		r.Live.Maps = r.redactMaps(r.Live.Maps)
	}
	for _, c := range r.Claims {
		for _, m := range c.Maps {
			m.Seen = r.redactLabels(m.Field, m.Seen)
		}
	}
	r.eachKey(func(m *Map, name string, k *Key) {
		if !r.Sensitive[m.Field].Match(name) {
			return
		}
		k.Expected, k.State = k.Expected.Redacted(), k.State.Redacted()
		for i := range k.Replaced {
			k.Replaced[i].Slot = k.Replaced[i].Slot.Redacted()
		}
		if k.BeforePlan != nil {
			k.BeforePlan.Want = k.BeforePlan.Want.Redacted()
		}
		if p := k.Proposal; p != nil {
			p.Want = p.Want.Redacted()
			for i := range p.Beside {
				p.Beside[i] = p.Beside[i].Redacted()
			}
		}
	})
}

// redactLabels copies before it redacts, since the map may belong to the caller.
func (r *Record) redactLabels(field Field, labels Labels) Labels {
	if len(r.Sensitive[field]) == 0 || len(labels) == 0 {
		return labels
	}
	redacted := make(Labels, len(labels))
	for key, v := range labels {
		redacted[key] = r.Redact(Ref{field, key}, Holding(v)).Value
	}
	return redacted
}

func (r *Record) redactMaps(maps map[Field]Labels) map[Field]Labels {
	if len(r.Sensitive) == 0 || maps == nil {
		return maps
	}
	redacted := make(map[Field]Labels, len(maps))
	for field, labels := range maps {
		redacted[field] = r.redactLabels(field, labels)
	}
	return redacted
}

// HasRedacted reports whether any live value is sensitive.
func (l *Live) HasRedacted() bool {
	for _, labels := range l.Maps {
		for _, v := range labels {
			if v.IsRedacted() {
				return true
			}
		}
	}
	return false
}
