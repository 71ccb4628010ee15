package ownership

import (
	"slices"
	"time"
)

// The log's bounds. Past any of them, its oldest evidence is folded into the base.
const (
	// logLife outlasts a message that is a week late.
	logLife     = 8 * 24 * time.Hour
	maxEvidence = 48
	maxLogBytes = 128 << 10
)

// Evidence is one entry of a record's log: an observation or a file. With neither, it only marks
// that time has passed.
type Evidence struct {
	// At is when it happened. What carries no time takes its place by arrival: its At is that of the
	// evidence before it.
	At       time.Time `json:"at,omitzero"`
	Arrived  time.Time `json:"arrived,omitzero"`
	Observed *Observed `json:"observed,omitzero"`
	File     *File     `json:"file,omitzero"`

	isNew bool // it was added since the record was last judged
}

// Fold works the snapshot out from the base and the log.
func (r *Record) Fold() {
	r.Snapshot = r.Base.clone()
	for _, e := range r.Log {
		r.add(e)
	}
}

// Earlier returns the snapshot without the evidence that was added since the record was last judged.
func (r *Record) Earlier() *Snapshot {
	s := r.Base.clone()
	for _, e := range r.Log {
		if !e.isNew {
			s.add(e)
		}
	}
	return &s
}

func (s *Snapshot) add(e Evidence) {
	s.Through = latest(s.Through, e.At)
	if e.Observed != nil {
		if e.isBelieved() {
			s.observe(e)
		}
		return
	}
	s.withdrawPlans(func(c *Claim) bool { return c.planHasExpired(e.Arrived) })
	if e.File != nil {
		s.read(e)
	}
}

// insert adds evidence before the entry at index i.
func (r *Record) insert(i int, e Evidence) {
	e.isNew = true
	r.Log = slices.Insert(r.Log, i, e)
	if i == len(r.Log)-1 {
		r.add(e)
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
	if slices.ContainsFunc(r.Claims, func(c *Claim) bool { return c.planHasExpired(now) }) {
		r.insert(len(r.Log), Evidence{At: r.Through, Arrived: now})
	}
}

// LastNoticed returns when the newest news of the cloud arrived.
func (r *Record) LastNoticed() (last time.Time) {
	if r.Live != nil {
		last = r.Live.Noticed
	}
	for _, m := range r.Mismatches.all() {
		last = latest(last, m.Noticed)
	}
	return last
}

// Trim folds the evidence that is past the log's bounds into the base. Call it once the record has
// been judged: no evidence is new after it.
func (r *Record) Trim(now time.Time) {
	size := 0
	for i, e := range r.Log {
		size, r.Log[i].isNew = size+e.size(), false
	}
	folded := 0
	for _, oldest := range r.Log {
		tooLarge := len(r.Log)-folded > maxEvidence || size > maxLogBytes
		if !tooLarge && now.Sub(oldest.Arrived) <= logLife {
			break
		}
		r.Base.add(oldest)
		folded, size = folded+1, size-oldest.size()
	}
	if folded > 0 {
		r.Log = slices.Delete(r.Log, 0, folded)
		r.Base.dropTransient(now)
		r.Fold()
	}
}

// size estimates the bytes that the evidence takes in a store.
func (e Evidence) size() (bytes int) {
	const perKey = 24
	count := func(labels Labels) {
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

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
