package cli

import (
	"context"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/cli/apply"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// holdTimeout is how long an apply waits for a store that is down.
const holdTimeout = 10 * time.Second

// newHold first syncs the state that a refresh begins from, so that all that is new afterwards is the
// refresh's. If that fails, the refresh counts as a run of unknown kind.
func newHold(ctx context.Context, a *app.App, st *heldStack) *stacksync.Hold {
	request := st.request
	if st.kind != apply.Refresh {
		return a.Sync.Hold(request.Stack, ownership.UnknownRun)
	}
	startWasRead := false
	if st.refreshFrom != nil {
		request.Document = st.refreshFrom
		_, err := a.Sync.Sync(ctx, request)
		startWasRead = err == nil
	}
	hold := a.Sync.Hold(request.Stack, ownership.RefreshRun)
	if startWasRead {
		hold.StartsFromSyncedState()
	}
	return hold
}

func (c *cli) warnUnheld(cause error) {
	c.warnf("the stack cannot be held, so this run may raise alarms: %v", cause)
}

// keep takes a hold and renews it until release is called.
func (c *cli) keep(ctx context.Context, hold *stacksync.Hold) (release func(failed bool)) {
	try := func(do func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, holdTimeout)
		defer cancel()
		return do(ctx)
	}
	err := try(hold.Renew)
	if err != nil {
		c.warnUnheld(err)
	}
	everHeld, done := err == nil, make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-time.After(stacksync.HoldLease / 5):
				everHeld = try(hold.Renew) == nil || everHeld
			case <-done:
				return
			}
		}
	})
	return func(failed bool) {
		close(done)
		renewing.Wait()
		if !everHeld {
			return
		}
		if err := hold.Release(ctx, failed); err != nil {
			c.warnf("the stack may stay held for up to %s: %v", stacksync.HoldLease, err)
		}
	}
}
