package ownership

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Live is the newest that the cloud has shown of a resource.
type Live struct {
	// Time is the newest updateTime taken in. Anything older is ignored.
	Time time.Time `json:"time,omitzero"`
	// Changed is the updateTime of the last change to a map or to the resource's existence, and
	// Noticed is when that change was learned of.
	Changed time.Time `json:"changed,omitzero"`
	Noticed time.Time `json:"noticed,omitzero"`
	// Earlier is the Changed before this one. A call older than that did not cause this change.
	Earlier time.Time `json:"earlier,omitzero"`
	Deleted bool      `json:"deleted,omitzero"`
	// Inferred means that a scan missed the resource; no event said that it was deleted.
	Inferred bool `json:"inferred,omitzero"`
	// Maps lacks an entry for a map that is unknown.
	Maps map[Field]Labels `json:"maps,omitempty"`
	// Proven lists the maps whose path in the catalog is known to be right: they were confirmed, or seen non-empty.
	Proven    []Field  `json:"proven,omitempty"`
	Ancestors []string `json:"ancestors,omitempty"`
	UID       string   `json:"uid,omitzero"`
}

// Slot returns what the cloud shows under a key, and whether that is known.
func (l *Live) Slot(ref Ref) (Slot, bool) {
	if l == nil {
		return Slot{}, false
	}
	labels, known := l.Maps[ref.Field]
	return labels.Slot(ref.Key), known
}

// Observe takes in what the cloud showed and reports whether the record changed. Order and repeats
// do not matter, since the newest updateTime wins.
func (r *Record) Observe(o Observation, now time.Time) bool {
	r.markBodies(FieldAnnotations, o.Maps[FieldAnnotations])
	current, prior := r.redactMaps(o.Maps), r.redactMaps(o.Prior)
	first := r.Live == nil
	if first {
		r.Live = &Live{}
	}
	live := r.Live
	proved := live.prove(o)
	if !first && !live.yieldsTo(o, current, prior) {
		return proved
	}

	// A prior that differs means that the labels went elsewhere and came back. Recording this
	// event's time keeps the one in between from winning if it arrives later.
	// Likewise a second deletion means that the resource was back in between.
	moved := first || o.Deleted || live.Deleted || !live.shows(current) || !live.shows(prior)
	renamed := len(o.Ancestors) > 0 && !slices.Equal(o.Ancestors, live.Ancestors) || o.UID != "" && o.UID != live.UID
	// An event that changes nothing and says so costs no write. Nor does one that shows nothing.
	if !moved && !renamed && (len(prior) > 0 || len(current) == 0 || o.Time.Equal(live.Time)) {
		return proved
	}

	r.Name, r.AssetType = o.Name, o.AssetType
	live.Time, live.Deleted, live.Inferred = o.Time, o.Deleted, false
	if len(o.Ancestors) > 0 {
		live.Ancestors = o.Ancestors
	}
	if o.UID != "" {
		live.UID = o.UID
	}
	switch {
	case o.Deleted:
		live.Maps = nil
	case len(live.Maps) == 0:
		live.Maps = current
	default:
		live.Maps = maps.Clone(live.Maps)
		maps.Copy(live.Maps, current)
	}
	if moved {
		live.Earlier, live.Changed, live.Noticed = live.Changed, o.Time, now
		r.endAwaits(func(a *Await) bool { return !o.Time.Before(a.Written) })
		r.eachKey(func(m *Map, name string, k *Key) {
			// The cloud and the state agree again, so the plan that adopted something else is moot.
			if shown, known := live.Slot(Ref{m.Field, name}); known && k.BeforePlan != nil && shown == k.BeforePlan.Want && shown == k.State {
				k.reinstate()
			}
		})
	}
	return true
}

// Snapshot takes in what a scan saw at readTime. Expectations that have waited for the feed for
// longer than its delay wait no more: the scan has answered for it.
func (r *Record) Snapshot(o Observation, readTime time.Time, feedDelay time.Duration, now time.Time) {
	if r.Live != nil && r.Live.Inferred && readTime.After(r.Live.Time) {
		r.Live.Time = time.Time{} // seeing it beats having missed it
	}
	r.Observe(o, now)
	r.endAwaits(func(a *Await) bool { return !readTime.Before(a.Since.Add(feedDelay)) })
}

// Missed records that a complete scan at readTime did not list the resource. Only a resource that
// was observed before then can be concluded to be gone.
func (r *Record) Missed(readTime time.Time, feedDelay time.Duration, now time.Time) {
	if r.Live == nil || !r.Live.Time.Before(readTime) {
		return
	}
	if !r.Live.Deleted {
		r.Observe(Observation{Name: r.Name, AssetType: r.AssetType, Time: readTime, Deleted: true}, now)
		r.Live.Inferred = true
	}
	r.endAwaits(func(a *Await) bool { return !readTime.Before(a.Since.Add(feedDelay)) })
}

func (l *Live) yieldsTo(o Observation, current, prior map[Field]Labels) bool {
	switch {
	case !o.Time.Equal(l.Time):
		return o.Time.After(l.Time)
	case o.Time.IsZero():
		return true // two undated exports: the later read is all there is to go by
	case o.Deleted || l.Deleted:
		return o.Deleted && !l.Deleted
	}
	// At the same instant, an event wins if it follows on from what is stored or tells more.
	return len(prior) > 0 && l.shows(prior) || len(current) > len(l.Maps)
}

// shows reports whether each of the given maps equals the stored one.
func (l *Live) shows(given map[Field]Labels) bool {
	for field, labels := range given {
		if stored, known := l.Maps[field]; !known || !maps.Equal(stored, labels) {
			return false
		}
	}
	return true
}

func (l *Live) prove(o Observation) (news bool) {
	for _, given := range []map[Field]Labels{o.Maps, o.Prior} {
		for field, labels := range given {
			confirmed := len(labels) > 0 || slices.Contains(o.Confirmed, field)
			if confirmed && !slices.Contains(l.Proven, field) {
				l.Proven, news = union(l.Proven, []Field{field}), true
			}
		}
	}
	return news
}

// endAwaits ends the waits that are over, and the wait for a resource that is back.
func (r *Record) endAwaits(over func(*Await) bool) {
	for _, c := range r.Claims {
		if c.Await != nil && (!r.Live.Deleted || over(c.Await)) {
			c.Await = nil
		}
	}
	r.eachKey(func(_ *Map, _ string, k *Key) {
		if k.Await != nil && over(k.Await) {
			k.Await = nil
		}
	})
}

// ProjectNumber returns the number of the resource's project, or "" if the cloud has not shown it.
func (r *Record) ProjectNumber() string {
	if r.Live != nil && len(r.Live.Ancestors) > 0 {
		if number, ok := strings.CutPrefix(r.Live.Ancestors[0], "projects/"); ok {
			return number
		}
	}
	return ""
}
