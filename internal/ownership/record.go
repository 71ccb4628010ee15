// Package ownership models who owns each key of a cloud resource's label maps, and what its value
// should be. It is pure: no I/O and no clock.
//
// A Record keeps a log of Evidence in the order in which it happened: what the cloud showed, and what
// states and plans said. A Snapshot is what that log adds up to. Evidence that arrives late is inserted
// where it belongs and the log is folded again, so the order of arrival makes no difference.
package ownership

import (
	"cmp"
	"slices"
	"strings"
)

// Record is all that is known of one cloud resource. It holds identity and label maps, and nothing
// else of a state or an asset.
//
// Every value of a key that Sensitive matches is redacted, wherever in the record it stands.
type Record struct {
	// Name is spelled as the feed spells it, or as the state does until the feed has shown the resource.
	Name      string   `json:"name"`
	AssetType string   `json:"asset_type"`
	Ancestors []string `json:"ancestors,omitempty"`
	UID       string   `json:"uid,omitzero"`
	// Proven lists the maps whose path in the catalog is known to be right: they were confirmed, or seen non-empty.
	Proven []Field `json:"proven,omitempty"`
	// Sensitive only grows: a redacted value cannot be compared with a clear one again.
	Sensitive map[Field]Patterns `json:"sensitive,omitempty"`

	// Base is what the evidence that has left the log adds up to.
	Base Snapshot   `json:"base,omitzero"`
	Log  []Evidence `json:"log,omitempty"` // in order of At

	// Snapshot is Base with all of Log. It is not stored, so call Fold on a record that has been decoded.
	Snapshot `json:"-"`
}

// ProjectNumber returns the number of the resource's project, or "" if the cloud has not shown it.
func (r *Record) ProjectNumber() string {
	if len(r.Ancestors) > 0 {
		if number, ok := strings.CutPrefix(r.Ancestors[0], "projects/"); ok {
			return number
		}
	}
	return ""
}

// Forget drops a stack's claims, and all that it has said.
func (r *Record) Forget(stack string) {
	r.Base.Claims = slices.DeleteFunc(r.Base.Claims, func(c *Claim) bool { return c.Stack == stack })
	r.Log = slices.DeleteFunc(r.Log, func(e Evidence) bool { return e.File != nil && e.File.Stack == stack })
	r.Fold()
}

// Merge takes in a record that has turned out to describe the same resource.
func (r *Record) Merge(other *Record) {
	for field, keys := range other.Sensitive {
		r.markSensitive(field, keys)
	}
	if other.Live.isNewerThan(r.Live) {
		r.Name, r.Ancestors, r.UID = other.Name, other.Ancestors, other.UID
	}
	r.Name, r.AssetType, r.Proven = cmp.Or(r.Name, other.Name), cmp.Or(r.AssetType, other.AssetType), union(r.Proven, other.Proven)
	r.Base.merge(other.Base)
	for _, e := range other.Log {
		e.isNew = true
		r.Log = append(r.Log, e)
	}
	slices.SortStableFunc(r.Log, func(a, b Evidence) int { return cmp.Or(a.At.Compare(b.At), a.Arrived.Compare(b.Arrived)) })
	r.redactAll()
}

func union[S ~[]E, E ~string](a, b S) S {
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}

// names returns, in order and once each, the keys of both maps.
func names[A, B any](a map[string]A, b map[string]B) []string {
	all := make([]string, 0, len(a)+len(b))
	for name := range a {
		all = append(all, name)
	}
	for name := range b {
		if _, both := a[name]; !both {
			all = append(all, name)
		}
	}
	slices.Sort(all)
	return all
}
