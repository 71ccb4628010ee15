package simulation

import (
	"slices"
	"time"
)

// never is later than every history.
var never = time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC)

// span is a stretch of time, with both its ends.
type span struct{ from, until time.Time }

func (s span) has(t time.Time) bool { return !t.Before(s.from) && !t.After(s.until) }

// moment is a resource just after a change to the cloud.
type moment struct {
	at          time.Time
	cloud, code labels
	drift       labels
	call        *call
}

// record adds the present to a resource's timeline.
func (w *world) record(r *resource, c *call) {
	r.timeline = append(r.timeline, moment{at: w.now, cloud: r.cloud, code: r.code, drift: w.drift(r), call: c})
}

// momentAt returns the resource as it was at a time.
func (r *resource) momentAt(t time.Time) moment {
	for _, m := range slices.Backward(r.timeline) {
		if !m.at.After(t) {
			return m
		}
	}
	return moment{}
}

// stint is one unbroken stay of a value in the cloud.
type stint struct {
	subject
	span
	value string
	// first and last are its places in the resource's timeline.
	first, last int
	// call is what set the value.
	call *call
	// differed means that the code wanted something else at some time in it.
	differed bool
}

func (s stint) isDrift() bool { return s.call.byHand() && s.differed }

// stints returns the values that a key has had, in order.
func (r *resource) stints(key string) []stint {
	var all []stint
	for i, m := range r.timeline {
		value := m.cloud.valueOf(key)
		if i == 0 || value != all[len(all)-1].value {
			if i > 0 {
				all[len(all)-1].until = m.at
			}
			all = append(all, stint{subject: subject{r.name, key}, span: span{m.at, never}, value: value, first: i, call: m.call})
		}
		current := &all[len(all)-1]
		current.last, current.differed = i, current.differed || m.drift[key] != ""
	}
	return all
}

// beganToDiffer returns the moment since which a key that differs now has differed.
func (r *resource) beganToDiffer(key string) int {
	i := len(r.timeline) - 1
	for i > 0 && r.timeline[i-1].drift[key] != "" {
		i--
	}
	return i
}

// codeChangedAt returns the moment that gave the code the value which it has for a key at moment i.
func (r *resource) codeChangedAt(key string, i int) int {
	for i > 0 && r.timeline[i-1].code.valueOf(key) == r.timeline[i].code.valueOf(key) {
		i--
	}
	return i
}
