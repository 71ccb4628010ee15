package redact

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
)

// maxRetryAfter keeps one absurd header from silencing a destination for good.
const maxRetryAfter = time.Hour

// Answer is a destination's response. Its Body may echo a secret.
type Answer struct {
	Status     int
	Body       []byte
	RetryAfter time.Duration
	from       string
}

// OK reports whether the status is one of success.
func (a Answer) OK() bool { return a.Status/100 == 2 }

// Failure returns what the status alone says of a request that failed.
func (a Answer) Failure() *alert.Failure {
	transient := a.Status == http.StatusTooManyRequests || a.Status == http.StatusRequestTimeout || a.Status >= 500
	return &alert.Failure{
		Cause:         strings.TrimSpace(fmt.Sprintf("%s answered %d %s", a.from, a.Status, http.StatusText(a.Status))),
		Permanent:     !transient,
		OfDestination: a.RetryAfter > 0,
		RetryAfter:    a.RetryAfter,
	}
}

// retryAfter reads a wait in seconds or as a date. A date is measured by the server's own clock.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 64); err == nil {
		return time.Duration(min(seconds, uint64(maxRetryAfter/time.Second))) * time.Second
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(until.Sub(now), 0), maxRetryAfter)
}
