package ownership

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// The log's other bounds. Past any bound, its oldest evidence is folded into the base.
const (
	maxEvidence = 48
	maxLogBytes = 128 << 10
)

// Fold works the snapshot out from the base and the log.
func (r *Ledger) Fold() {
	r.Snapshot = r.Base.clone()
	for i, e := range r.Log {
		r.add(e, r.Log[i+1:])
	}
}

// Earlier returns the snapshot without the evidence that was added since the ledger was last judged.
func (r *Ledger) Earlier() *Snapshot {
	s := r.Base.clone()
	log := slices.DeleteFunc(slices.Clone(r.Log), func(e Evidence) bool { return e.IsNew })
	for i, e := range log {
		s.add(e, log[i+1:])
	}
	return &s
}

// insert adds evidence before the entry at index i.
func (r *Ledger) insert(i int, e Evidence) {
	e.IsNew = true
	r.Log = slices.Insert(r.Log, i, e)
	if i == len(r.Log)-1 {
		r.add(e, nil)
	} else {
		r.Fold()
	}
}

// indexAfter returns the place in the log that follows all evidence up to and including t.
func (r *Ledger) indexAfter(t time.Time) int {
	i := len(r.Log)
	for i > 0 && r.Log[i-1].At.After(t) {
		i--
	}
	return i
}

// ExpirePlans withdraws the plans that were never applied.
func (r *Ledger) ExpirePlans(now time.Time) {
	if slices.ContainsFunc(r.Claims, func(c *Claim) bool { return c.planHasExpired(now) }) {
		r.insert(len(r.Log), Evidence{At: r.Through, Arrived: now})
	}
}

// LastNoticed returns when the newest news of the cloud arrived.
func (r *Ledger) LastNoticed() (last time.Time) {
	if r.Live != nil {
		last = r.Live.Noticed
	}
	for _, t := range r.Timelines.all() {
		if v := t.standing(); v != nil {
			last = times.Latest(last, v.Noticed)
		}
	}
	return last
}

// Trim folds the evidence that is past the log's bounds into the base. Call it once the ledger has
// been judged: no evidence is new after it.
func (r *Ledger) Trim(now time.Time) {
	r.trimCalls(now)
	r.WasRetraced = false
	size := 0
	for i, e := range r.Log {
		size, r.Log[i].IsNew = size+sizeOf(e), false
	}
	folded := 0
	for _, oldest := range r.Log {
		tooLarge := len(r.Log)-folded > maxEvidence || size > maxLogBytes
		if !tooLarge && now.Sub(oldest.Arrived) <= logLife {
			break
		}
		r.Base.add(oldest, r.Log[folded+1:])
		folded, size = folded+1, size-sizeOf(oldest)
	}
	if folded > 0 {
		r.Log = slices.Delete(r.Log, 0, folded)
		r.Base.dropTransient(now)
		r.Fold()
	}
}

// sizeOf estimates the bytes that the evidence takes in a store.
func sizeOf(e Evidence) (bytes int) {
	const perKey = 24
	count := func(labels label.Labels) {
		for key, value := range labels {
			bytes += perKey + len(key) + len(value)
		}
	}
	if e.Observed != nil {
		for _, labels := range e.Observed.Maps {
			count(labels)
		}
	}
	if e.File != nil {
		e.File.Evaluation.eachMap(func(m *EvaluatedMap) {
			for key, entry := range m.Keys {
				bytes += 3*perKey + len(key) + len(entry.Value) + len(entry.Line.File)
			}
		})
		e.File.eachMap(func(m *Declared) {
			count(m.Seen)
			for key, entry := range m.Keys {
				bytes += perKey + len(key) + len(entry.Value)
			}
		})
	}
	return bytes
}
