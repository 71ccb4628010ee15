package iac

import (
	"cmp"
	"slices"
)

// UnwatchedMap counts the resources of one type that have a label map which is not watched.
type UnwatchedMap struct {
	Type      string `json:"type"`
	Map       string `json:"map"` // its path in code
	Resources int    `json:"resources"`
}

// Unwatched lists unwatched maps in order of type and map, each once.
type Unwatched []UnwatchedMap

// Add counts more resources.
func (u *Unwatched) Add(more ...UnwatchedMap) {
	for _, m := range more {
		at, found := slices.BinarySearchFunc(*u, m, func(a, b UnwatchedMap) int {
			return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Map, b.Map))
		})
		if found {
			(*u)[at].Resources += m.Resources
		} else {
			*u = slices.Insert(*u, at, m)
		}
	}
}
