package ownership

import (
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// OriginalKeys returns the keys of the resource's own labels that it has had whenever it was seen.
func (l *Live) OriginalKeys() (keys []string) {
	if l == nil {
		return nil
	}
	for key := range l.Maps[label.FieldLabels] {
		if !slices.Contains(l.Gained, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// keysGained returns, in order, the keys that the resource's own labels lacked before, if those are known.
func keysGained(before map[label.Field]label.Labels, after label.Labels) (keys []string) {
	earlier, known := before[label.FieldLabels]
	for key := range after {
		if known && !earlier.Slot(key).Present {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// gainedAfter returns Gained after an observation that leaves the resource with these labels. A resource
// that is made again starts afresh, but one that a scan has merely missed does not.
func (l *Live) gainedAfter(o *Observed, labels label.Labels) []string {
	switch {
	case l == nil:
		return o.Gained
	case o.Deleted && o.Source == FromFeed:
		return nil
	case labels == nil:
		return l.Gained
	}
	gained := slices.Concat(l.Gained, o.Gained, keysGained(l.Maps, labels))
	gained = slices.DeleteFunc(gained, func(key string) bool { return !labels.Slot(key).Present })
	if len(gained) == 0 {
		return nil
	}
	slices.Sort(gained)
	return slices.Compact(gained)
}

// addGainOfSeen takes in the keys that a message shows to be new, although a scan or a later message has
// shown its values already. It reports whether that was news.
func (r *Ledger) addGainOfSeen(e Evidence, gained []string) bool {
	i := slices.IndexFunc(r.Log, func(logged Evidence) bool {
		return logged.isBelieved() && logged.At.Equal(e.At) && logged.Observed.agreesWith(e.Observed)
	})
	if i < 0 {
		return false
	}
	original := r.observedBefore(i + 1).OriginalKeys()
	if !slices.ContainsFunc(gained, func(key string) bool { return slices.Contains(original, key) }) {
		return false
	}
	r.Log[i].Observed.Gained = union(r.Log[i].Observed.Gained, gained)
	r.Fold()
	return true
}
