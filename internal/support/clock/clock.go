// Package clock lets tests and simulations stand in for the passing of time.
package clock

import (
	"context"
	"time"

	"github.com/googleapis/gax-go/v2"
)

// Clock tells the time, in UTC, and waits.
type Clock interface {
	Now() time.Time
	Sleep(ctx context.Context, d time.Duration) error
}

// Wall is the real clock.
type Wall struct{}

// Now implements Clock.
func (Wall) Now() time.Time { return time.Now().UTC() }

// Sleep implements Clock.
func (Wall) Sleep(ctx context.Context, d time.Duration) error { return gax.Sleep(ctx, d) }
