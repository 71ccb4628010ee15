package ownership

import (
	"maps"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// InventoryLag is how far a scan, or the feed, is assumed to trail the cloud at most.
const InventoryLag = 7 * time.Hour

// Source is where an observation comes from.
type Source string

// The sources. A state is one only for a known refresh or a baseline.
const (
	FromFeed  Source = ""
	FromScan  Source = "scan"
	FromRead  Source = "read"
	fromState Source = "state"
)

// Observed is an observation as the log keeps it.
type Observed struct {
	Source  Source                       `json:"source,omitzero"`
	Maps    map[label.Field]label.Labels `json:"maps,omitempty"`
	Deleted bool                         `json:"deleted,omitzero"`
	Origin
	// Since is the time of the message's prior asset, before which the change was not made.
	Since time.Time `json:"since,omitzero"`
	// HasPrior means that its message also showed the resource just before, so it is of one change.
	HasPrior bool `json:"has_prior,omitzero"`
	// Gained lists the keys of the resource's own labels that its prior asset lacked, if the log does not have that.
	Gained []string `json:"gained,omitempty"`
	// SystemKeys lists, for a write by a stack's tool, the keys that a service or a tool sets by itself.
	SystemKeys []string `json:"system_keys,omitempty"`
	Doubt      Doubt    `json:"doubt,omitzero"`
	// These are as in LiveRead.
	Recheck bool           `json:"recheck,omitzero"`
	Called  time.Time      `json:"called,omitzero"`
	Hidden  label.Patterns `json:"hidden,omitempty"`
}

// date returns the time to show for an observation.
func (e Evidence) date() time.Time {
	switch o := e.Observed; {
	case o.Undated:
		return e.Arrived
	case !o.Called.IsZero():
		return o.Called
	case o.Deleted && o.Source == FromScan:
		return e.At.Add(InventoryLag) // when the scan read the inventory
	}
	return e.At
}

// predates reports whether an observation is older than the state that a key is waiting on. The feed
// follows an undated state by arriving after it, and a scan only by its own time.
func (e Evidence) predates(awaited ExpectedValue) bool {
	if e.Observed.Source == FromScan {
		return e.At.Before(awaited.At)
	}
	return !e.Observed.Undated && e.At.Before(awaited.Written)
}

// Doubt marks an observation that is left out of the snapshot.
type Doubt string

// The doubts.
const (
	// Unchecked contradicts a recent read, and waits for another.
	Unchecked Doubt = "unchecked"
	// Refuted has been shown to be out of date.
	Refuted Doubt = "refuted"
)

// agreesWith reports whether another observation shows nothing that differs from this one.
func (o *Observed) agreesWith(other *Observed) bool {
	for field, labels := range other.Maps {
		if own, known := o.Maps[field]; known && !maps.Equal(o.withoutHidden(own), o.withoutHidden(labels)) {
			return false
		}
	}
	return o.Deleted == other.Deleted
}

func (o *Observed) withoutHidden(labels label.Labels) label.Labels {
	shown := maps.Clone(labels)
	maps.DeleteFunc(shown, func(key string, _ label.Value) bool { return o.Hidden.Match(key) })
	return shown
}

// mapsAfter returns the maps that an observation leaves. A hidden key keeps its live value, so a map
// that may have one stays unknown until it has been seen whole.
func (o *Observed) mapsAfter(l *Live) map[label.Field]label.Labels {
	if len(o.Hidden) == 0 {
		return o.Maps
	}
	after := map[label.Field]label.Labels{}
	for field, labels := range o.Maps {
		if _, known := l.Slot(label.Ref{Field: field}); !known {
			continue
		}
		after[field] = maps.Clone(l.Maps[field])
		maps.DeleteFunc(after[field], func(key string, _ label.Value) bool { return !o.Hidden.Match(key) })
		maps.Copy(after[field], o.withoutHidden(labels))
	}
	return after
}
