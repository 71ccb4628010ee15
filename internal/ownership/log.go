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
	for _, e := range r.Log {
		r.add(e)
	}
}

// Earlier returns the snapshot without the evidence that was added since the ledger was last judged.
func (r *Ledger) Earlier() *Snapshot {
	s := r.Base.clone()
	for _, e := range r.Log {
		if !e.IsNew {
			s.add(e)
		}
	}
	return &s
}

// insert adds evidence before the entry at index i.
func (r *Ledger) insert(i int, e Evidence) {
	e.IsNew = true
	r.Log = slices.Insert(r.Log, i, e)
	if i == len(r.Log)-1 {
		r.add(e)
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
	for _, m := range r.Mismatches.all() {
		last = times.Latest(last, m.Noticed)
	}
	return last
}

// Trim folds the evidence that is past the log's bounds into the base. Call it once the ledger has
// been judged: no evidence is new after it.
func (r *Ledger) Trim(now time.Time) {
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
		r.Base.add(oldest)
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
		e.File.eachMap(func(m *Declared) {
			count(m.Seen)
			for key, entry := range m.Keys {
				bytes += perKey + len(key) + len(entry.Value)
			}
		})
	}
	return bytes
}
