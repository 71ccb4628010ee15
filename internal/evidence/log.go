package evidence

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// The log's other bounds. Past any bound, its oldest evidence is folded into the base.
const (
	maxEvidence = 48
	maxLogBytes = 128 << 10
)

// Fold works the snapshot out from the base and the log.
func (r *Record) Fold() {
	r.Snapshot = r.Base.Clone()
	for _, e := range r.Log {
		r.Add(e)
	}
}

// Earlier returns the snapshot without the evidence that was added since the record was last judged.
func (r *Record) Earlier() *ownership.Snapshot {
	s := r.Base.Clone()
	for _, e := range r.Log {
		if !e.IsNew {
			s.Add(e)
		}
	}
	return &s
}

// insert adds evidence before the entry at index i.
func (r *Record) insert(i int, e ownership.Evidence) {
	e.IsNew = true
	r.Log = slices.Insert(r.Log, i, e)
	if i == len(r.Log)-1 {
		r.Add(e)
	} else {
		r.Fold()
	}
}

// indexAfter returns the place in the log that follows all evidence up to and including t.
func (r *Record) indexAfter(t time.Time) int {
	i := len(r.Log)
	for i > 0 && r.Log[i-1].At.After(t) {
		i--
	}
	return i
}

// ExpirePlans withdraws the plans that were never applied.
func (r *Record) ExpirePlans(now time.Time) {
	if slices.ContainsFunc(r.Claims, func(c *ownership.Claim) bool { return c.PlanHasExpired(now) }) {
		r.insert(len(r.Log), ownership.Evidence{At: r.Through, Arrived: now})
	}
}

// LastNoticed returns when the newest news of the cloud arrived.
func (r *Record) LastNoticed() (last time.Time) {
	if r.Live != nil {
		last = r.Live.Noticed
	}
	for _, m := range r.Mismatches.All() {
		last = ownership.Latest(last, m.Noticed)
	}
	return last
}

// Trim folds the evidence that is past the log's bounds into the base. Call it once the record has
// been judged: no evidence is new after it.
func (r *Record) Trim(now time.Time) {
	size := 0
	for i, e := range r.Log {
		size, r.Log[i].IsNew = size+sizeOf(e), false
	}
	folded := 0
	for _, oldest := range r.Log {
		tooLarge := len(r.Log)-folded > maxEvidence || size > maxLogBytes
		if !tooLarge && now.Sub(oldest.Arrived) <= ownership.LogLife {
			break
		}
		r.Base.Add(oldest)
		folded, size = folded+1, size-sizeOf(oldest)
	}
	if folded > 0 {
		r.Log = slices.Delete(r.Log, 0, folded)
		r.Base.DropTransient(now)
		r.Fold()
	}
}

// sizeOf estimates the bytes that the evidence takes in a store.
func sizeOf(e ownership.Evidence) (bytes int) {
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
		e.File.EachMap(func(m *ownership.Declared) {
			count(m.Seen)
			for key, entry := range m.Keys {
				bytes += perKey + len(key) + len(entry.Value)
			}
		})
	}
	return bytes
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
