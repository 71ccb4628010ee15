package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/cli/apply"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// startingState returns the state that a command will begin from, or nil, as before a first apply.
func startingState(ctx context.Context, part *apply.Command) *iac.Document {
	if part.Tool == "" {
		return nil
	}
	state, _ := part.State(ctx)
	return state
}

// checkName compares a stack's name with the state that the command will begin from. Under a wrong name
// the run would raise alarms, and its result be refused. A state or a store that cannot be read stops nothing.
func (c *cli) checkName(ctx context.Context, a *app.App, state *iac.Document, request *stacksync.Request) error {
	if state == nil || request.Force {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, holdTimeout)
	defer cancel()
	given := request.Stack
	err := a.Sync.CheckName(ctx, request, state)
	if errors.Is(err, stacksync.ErrWrongStack) {
		return fmt.Errorf("the command was not run: %w", err)
	}
	if request.Stack != given {
		c.warnf("stack %s has moved, and is now %s; give --stack that name", given, request.Stack)
	}
	return nil
}
