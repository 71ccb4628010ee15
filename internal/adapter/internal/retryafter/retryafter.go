// Package retryafter reads how long an HTTP server asks to be left alone.
package retryafter

import (
	"net/http"
	"strconv"
	"time"
)

// longest keeps one absurd header from silencing a service for good.
const longest = time.Hour

// Of returns the wait in an answer's Retry-After, or zero.
func Of(header http.Header) time.Duration { return In(header, "Retry-After") }

// In reads a wait from any header, in seconds or as a date. A date is measured by the server's own clock.
func In(header http.Header, name string) time.Duration {
	text := header.Get(name)
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(until.Sub(now), 0), longest)
}
