// Package census counts the labels that an estate has, and proposes a first policy from them.
package census

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Census is what the cloud shows of some resources' labels.
type Census struct {
	// Resources counts those whose labels are known, and ServiceMade those of them that a service made for itself.
	Resources   int `json:"resources"`
	ServiceMade int `json:"service_made"`
	// Unknown counts the resources whose labels the cloud has not shown.
	Unknown int `json:"unknown"`
	// Unsupported counts, by type, the assets of a file that the catalog lacks.
	Unsupported map[string]int `json:"unsupported,omitempty"`
	Keys        []*Key         `json:"keys"` // the commonest first

	// madeByPeople counts the resources that a requirement would apply to.
	madeByPeople byAPI
}

// Key is one key of one kind of map.
type Key struct {
	Key       string      `json:"key"`
	Field     label.Field `json:"field"`
	Resources int         `json:"resources"`
	// Coverage is its share of the resources that have such a map, from 0 to 1.
	Coverage float64             `json:"coverage"`
	Owners   map[label.Owner]int `json:"owners"`
	// Values has the commonest of its DistinctValues. All sensitive ones count as one.
	Values         []Value `json:"values"`
	DistinctValues int     `json:"distinct_values"`
	// Similar lists the keys that are probably this one spelt differently, and SimilarValues groups such values.
	Similar       []string  `json:"similar"`
	SimilarValues [][]Value `json:"similar_values"`

	// setByPeople leaves out the resources that a service made, and those where the key is a service's or a tool's.
	setByPeople byAPI
	// number is its place in Keys until they are sorted.
	number int
}

// Value is a value of a key, as it may be shown.
type Value struct {
	Value     string `json:"value"`
	Resources int    `json:"resources"`
	Sensitive bool   `json:"sensitive,omitzero"`
	// Shortened means that it is too long to be kept whole.
	Shortened bool `json:"shortened,omitzero"`
}

// IsWhole reports whether Value is the value's own text.
func (v Value) IsWhole() bool { return !v.Sensitive && !v.Shortened }

// api says whose rules a resource's labels follow.
type api int

const (
	google api = iota
	kubernetes
)

// byAPI counts resources under each api.
type byAPI [2]int

// Percent writes the coverage. It is rounded down, so that only all is 100%.
func (k *Key) Percent() string { return percent(k.Coverage) }

func percent(share float64) string {
	const roundingError = 1e-9 // 0.29 * 100 is less than 29
	if share < 0.01 {
		return "<1%"
	}
	return strconv.Itoa(int(share*100+roundingError)) + "%"
}

// OwnersInOrder lists its owners, with the commonest first.
func (k *Key) OwnersInOrder() []label.Owner {
	return slices.SortedFunc(maps.Keys(k.Owners), func(a, b label.Owner) int {
		return cmp.Or(cmp.Compare(k.Owners[b], k.Owners[a]), cmp.Compare(a, b))
	})
}

// Commonest returns at most n values.
func (k *Key) Commonest(n int) []Value { return k.Values[:min(n, len(k.Values))] }

// SimilarKeys groups the keys that are probably one thing. Each group has its commonest first.
func (c *Census) SimilarKeys() (groups [][]*Key) {
	ungrouped := map[label.Ref]*Key{}
	for _, k := range c.Keys {
		if len(k.Similar) > 0 {
			ungrouped[k.ref()] = k
		}
	}
	for _, k := range c.Keys {
		if ungrouped[k.ref()] == nil {
			continue
		}
		group := []*Key{k}
		delete(ungrouped, k.ref())
		for _, name := range k.Similar {
			ref := label.Ref{Field: k.Field, Key: name}
			if other := ungrouped[ref]; other != nil {
				group = append(group, other)
				delete(ungrouped, ref)
			}
		}
		if len(group) > 1 {
			groups = append(groups, group)
		}
	}
	return groups
}

func (k *Key) ref() label.Ref { return label.Ref{Field: k.Field, Key: k.Key} }
