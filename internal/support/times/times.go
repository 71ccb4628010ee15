// Package times compares times, of which the zero one stands for none. It is pure.
package times

import "time"

// Earliest returns the earliest time that is not zero, or zero.
func Earliest(all ...time.Time) (first time.Time) {
	for _, t := range all {
		isEarlier := first.IsZero() || t.Before(first)
		if isEarlier && !t.IsZero() {
			first = t
		}
	}
	return first
}

// Latest returns the latest time, or zero.
func Latest(all ...time.Time) (last time.Time) {
	for _, t := range all {
		if t.After(last) {
			last = t
		}
	}
	return last
}
