package jsonwalk

import "hash/maphash"

var cacheSeed = maphash.MakeSeed()

// stringCache shares the short strings that a document repeats, as it does label keys and values.
// A collision only costs a copy, so it needs no eviction and never grows.
type stringCache [1024]string

func (c *stringCache) get(text []byte) string {
	const longest = 128
	if len(text) > longest {
		return string(text)
	}
	slot := &c[maphash.Bytes(cacheSeed, text)%uint64(len(c))]
	if *slot != string(text) {
		*slot = string(text)
	}
	return *slot
}
