package redact

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
)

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
