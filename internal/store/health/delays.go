package health

import (
	"cmp"
	"slices"
	"time"
)

// delayWindow is how long delays are summed up before the count starts again.
const delayWindow = 7 * 24 * time.Hour

// delayBounds is part of the store's format.
var delayBounds = [...]time.Duration{10 * time.Second, time.Minute, 10 * time.Minute, time.Hour, 7 * time.Hour}

// FeedDelays sums up how long after their changes some feed events arrived.
type FeedDelays struct {
	Since time.Time `json:"since"`
	// Counts has the events within each of delayBounds and beyond the one before, and then all the rest.
	Counts         [len(delayBounds) + 1]int `json:"counts"`
	LongestSeconds int64                     `json:"longest_seconds,omitzero"`
	LongestType    string                    `json:"longest_type,omitzero"`
}

// Add counts one event.
func (d *FeedDelays) Add(assetType string, changed, arrived time.Time) {
	delay := max(0, arrived.Sub(changed))
	one := FeedDelays{Since: arrived, LongestSeconds: int64(delay.Seconds()), LongestType: assetType}
	i, _ := slices.BinarySearch(delayBounds[:], delay)
	one.Counts[i]++
	d.Merge(one)
}

// Merge takes in later events.
func (d *FeedDelays) Merge(later FeedDelays) {
	if later.Since.Sub(d.Since) > delayWindow {
		*d = FeedDelays{}
	}
	d.Since = cmp.Or(d.Since, later.Since)
	for i, n := range later.Counts {
		d.Counts[i] += n
	}
	if d.LongestType == "" || later.LongestSeconds > d.LongestSeconds {
		d.LongestSeconds, d.LongestType = later.LongestSeconds, later.LongestType
	}
}

// Events returns how many were counted.
func (d *FeedDelays) Events() (n int) {
	for _, count := range d.Counts {
		n += count
	}
	return n
}

// Longest returns the longest delay.
func (d *FeedDelays) Longest() time.Duration { return time.Duration(d.LongestSeconds) * time.Second }

// Within returns a delay within which the given percentage of the events arrived.
func (d *FeedDelays) Within(percent int) time.Duration {
	counted := 0
	for i, bound := range delayBounds {
		counted += d.Counts[i]
		if counted*100 >= d.Events()*percent {
			return bound
		}
	}
	return d.Longest()
}
