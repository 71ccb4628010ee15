package inventory

import (
	"context"
	"time"
)

// SetSleep replaces the wait for an exhausted quota. Call it before the first request.
func (c *Client) SetSleep(sleep func(context.Context, time.Duration) error) { c.sleep = sleep }
