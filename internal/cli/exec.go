package cli

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/apply"
	"github.com/driftsentinel/drift-sentinel/internal/iac"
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
stack. A full, successful apply is synced as applied, with its directory as --code. A refresh
changes no expectation, and the drift that it copies opens at once. A failed or targeted run is
synced as an ordinary state.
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
	kind, savedPlan := command.Inspect(ctx)
	stateHasAll := false // that the run has done in the cloud
	if err != nil {
		c.warnUnheld(err)
	} else {
		defer a.Close()
		release := c.keep(lasting, newHold(ctx, a, command, kind, request))
		defer func() { release(!stateHasAll) }()
	}
	if err := ctx.Err(); err != nil {
		return err
	}

	code, err := command.Run(c.Stdin, c.Stdout, c.Stderr)
	switch request.Applied = kind == apply.FullApply && code == 0; {
	case err != nil:
		c.printError(err)
	case command.Tool == "":
		c.warnf(`only the state of terraform, tofu or pulumi can be fetched; run "sync" inside the command`)
	case a != nil:
		if err = c.syncResult(lasting, a, command, savedPlan, request); err != nil {
			c.warnf(`the result was not synced, so run "sync" for stack %s: %v`, request.Stack, err)
		}
	}
	stateHasAll = code == 0 && err == nil
	if code != 0 {
		return exit(code)
	}
	return nil
}

// newHold first syncs the state that a refresh begins from, so that all that is new afterwards is the
// refresh's. If that fails, the refresh counts as an ordinary run.
func newHold(ctx context.Context, a *app.App, command *apply.Command, kind apply.Kind, request stacksync.Request) *stacksync.Hold {
	if kind != apply.Refresh {
		return a.Sync.Hold(request.Stack, ownership.UnknownRun)
	}
	var err error
	if request.Document, err = command.State(ctx); err == nil {
		_, err = a.Sync.Sync(ctx, request)
	}
	hold := a.Sync.Hold(request.Stack, ownership.RefreshRun)
	if err == nil {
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
		if renewing.Wait(); !everHeld {
			return
		}
		if err := hold.Release(ctx, failed); err != nil {
			c.warnf("the stack may stay held for up to %s: %v", stacksync.HoldLease, err)
		}
	}
}

func (c *cli) syncResult(ctx context.Context, a *app.App, command *apply.Command, savedPlan *iac.Document, request stacksync.Request) (err error) {
	if request.Document, err = command.State(ctx); err != nil {
		return err
	}
	if request.Written = time.Now().UTC(); savedPlan != nil {
		request.Planned = savedPlan.Time
		request.Document.AddIntent(savedPlan)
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
		c.progress.println(describeSync(synced, false))
		c.warnSync(synced)
	}
	return err
}
