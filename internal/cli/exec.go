package cli

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/apply"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/stacksync"
)

// holdTimeout is how long an apply waits for a store that is down.
const holdTimeout = 10 * time.Second

func (c *cli) exec() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec --stack NAME -- COMMAND...",
		Short: "Run an apply without raising alarms, and sync its result",
		Long: `Hold the stack, run terraform, tofu or pulumi, sync the state that it leaves, and release the
stack. A full, successful apply is synced as applied, with its directory as --code. A failed,
targeted or refresh-only run is synced as an ordinary state.

The command gets the standard streams and signals, and its exit status is passed on. If the store
is down, it still runs.`,
		Example: `  drift-sentinel exec --stack billing -- terraform apply -auto-approve
  drift-sentinel exec --stack web/prod -- pulumi up --yes`,
		Args: operands(1, math.MaxInt, `the command to run, after "--"`),
	}
	cmd.Flags().SetInterspersed(false)
	var request stacksync.Request
	cmd.Flags().StringVar(&request.Stack, "stack", "", "the stack's `NAME` (required)")
	cmd.Flags().BoolVar(&request.Force, "force", false, "accept another lineage, or a second name for one state")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if request.Stack == "" {
			return usage(cmd, "name the stack with --stack")
		}
		if c.store == "" && c.Getenv("DRIFT_STORE") == "" {
			return usage(cmd, "name a store with --store or DRIFT_STORE")
		}
		return c.runHeld(cmd.Context(), apply.Parse(args, c.Getenv), request)
	}
	return cmd
}

func (c *cli) runHeld(ctx context.Context, command *apply.Command, request stacksync.Request) error {
	// An interrupt is for the command. What it wrote is synced, and the stack released, all the same.
	lasting := context.WithoutCancel(ctx)
	openCtx, cancel := context.WithTimeout(ctx, holdTimeout)
	defer cancel()
	a, err := c.open(openCtx, setup{})
	if err != nil {
		c.warnUnheld(err)
	} else {
		defer a.Close()
		defer c.keep(lasting, a.Sync.Hold(request.Stack))()
	}
	intent := command.IsIntent(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	code, err := command.Run(c.Stdin, c.Stdout, c.Stderr)
	switch request.Applied = intent && code == 0; {
	case err != nil:
		c.complain(err)
	case command.Tool == "":
		c.warnf(`only the state of terraform, tofu or pulumi can be fetched; run "sync" inside the command`)
	case a != nil:
		if err := c.syncResult(lasting, a, command, request); err != nil {
			c.warnf(`the result was not synced, so run "sync" for stack %s: %v`, request.Stack, err)
		}
	}
	if code != 0 {
		return exit(code)
	}
	return nil
}

func (c *cli) warnUnheld(cause error) {
	c.warnf("the stack cannot be held, so this run may raise alarms: %v", cause)
}

// keep takes a hold and renews it until release is called.
func (c *cli) keep(ctx context.Context, hold *stacksync.Hold) (release func()) {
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
	return func() {
		close(done)
		if renewing.Wait(); !everHeld {
			return
		}
		if err := hold.Release(ctx); err != nil {
			c.warnf("the stack may stay held for up to %s: %v", stacksync.HoldLease, err)
		}
	}
}

func (c *cli) syncResult(ctx context.Context, a *app.App, command *apply.Command, request stacksync.Request) (err error) {
	if request.Document, err = command.State(ctx); err != nil {
		return err
	}
	if command.Tool != ownership.Pulumi {
		if request.Ignores, err = c.readCode(command.Dir); err != nil {
			c.warnf("ignore_changes stays as it was last read: %v", err)
		}
	}
	if request.Source = string(command.Tool); request.Applied {
		request.Source += ", applied"
	}
	synced, err := a.Sync.Sync(ctx, request)
	if err == nil {
		c.progress.say(describeSync(synced, false))
		c.warnSync(synced)
	}
	return err
}
