package cli

import (
	"context"
	"math"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/cli/apply"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// unitPlaceholder stands for a Terragrunt unit's path in a stack's name.
const unitPlaceholder = "{unit}"

func (c *cli) exec() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec --stack NAME -- COMMAND...",
		Short: "Run an apply without raising alarms, and sync its result",
		Long: `Hold the stack, run terraform, tofu, terragrunt or pulumi, sync the state that it leaves, and
release the stack. A full, successful apply is synced as applied, with its directory as --code. A refresh
changes no expectation, and the drift that it copies opens at once. A failed or targeted run is
synced as a run of unknown kind, and so is the first refresh after a failed one. A plan takes no hold.
With "terragrunt run --all", each unit is a stack: NAME/PATH, or NAME with its path in place of {unit}.
If the state is not that of the named stack, the command is not run.
The command gets the standard streams and signals, and its exit status is passed on. If the store
is down, it still runs.`,
		Example: `  drift-sentinel exec --stack billing -- terraform apply -auto-approve
  drift-sentinel exec --stack web/prod -- pulumi up --yes
  drift-sentinel exec --stack prod -- terragrunt run --all apply`,
		Args: operands(1, math.MaxInt, `the command to run, after "--"`),
	}
	cmd.Flags().SetInterspersed(false)
	request := stacksync.Request{Current: true}
	cmd.Flags().StringVar(&request.Stack, "stack", "", "the stack's `NAME` (required)")
	cmd.Flags().BoolVar(&request.Force, "force", false, "accept another lineage, or a second name for one state")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if request.Stack == "" {
			return usage(cmd, "name the stack with --stack")
		}
		if c.store == "" && c.Getenv("DRIFT_STORE") == "" {
			return usage(cmd, "name a store with --store or DRIFT_STORE")
		}
		command := apply.Parse(args, c.Getenv)
		if strings.Contains(request.Stack, unitPlaceholder) && !command.HasUnits() {
			return usage(cmd, unitPlaceholder+` is for "terragrunt run --all"; write this one stack's name`)
		}
		return c.runHeld(cmd.Context(), command, request)
	}
	return cmd
}

// heldStack is a stack that a command may act on.
type heldStack struct {
	request   stacksync.Request
	kind      apply.Kind
	savedPlan *iac.Document
	// refreshFrom is the state that a refresh begins from, if it could be read.
	refreshFrom *iac.Document
	release     func(failed bool)
}

// newHeldStack returns one that has no hold yet.
func (c *cli) newHeldStack(ctx context.Context, part *apply.Command, request stacksync.Request) *heldStack {
	st := &heldStack{request: requestFor(part, request), release: func(bool) {}}
	st.kind, st.savedPlan = part.Inspect(ctx)
	if part.PlanErr != nil {
		c.warnf("stack %s: the saved plan cannot be read, so its apply counts as a run of unknown kind: %v", st.request.Stack, part.PlanErr)
	}
	return st
}

// requestFor names a unit's stack after its path.
func requestFor(part *apply.Command, request stacksync.Request) stacksync.Request {
	switch {
	case part.Unit == "":
	case strings.Contains(request.Stack, unitPlaceholder):
		request.Stack = path.Clean(strings.ReplaceAll(request.Stack, unitPlaceholder, part.Unit))
	default:
		request.Stack = path.Join(request.Stack, part.Unit)
	}
	return request
}

func (c *cli) runHeld(ctx context.Context, command *apply.Command, request stacksync.Request) error {
	// An interrupt is for the command. What it wrote is synced, and the stacks released, all the same.
	lasting := context.WithoutCancel(ctx)
	openCtx, cancel := context.WithTimeout(ctx, holdTimeout)
	defer cancel()
	var held map[string]*heldStack
	a, err := c.open(openCtx, setup{})
	if err != nil {
		c.warnUnheld(err)
	} else {
		defer a.Close()
		held, err = c.holdAll(ctx, a, command, request)
		if err != nil {
			return err
		}
	}
	defer func() {
		for _, st := range held {
			st.release(true)
			c.forgetIfUnused(lasting, a, st)
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}

	code, err := command.Run(c.Stdin, c.Stdout, c.Stderr)
	if err != nil {
		c.printError(err)
	} else if a != nil {
		parts, err := command.Outcome(lasting, code)
		if err != nil {
			c.warnf(`not every result was synced, so run "sync" for the others: %v`, err)
		}
		for _, part := range parts {
			st := held[part.Unit]
			if st == nil {
				st = c.newHeldStack(lasting, part.Command, request)
				c.warnf(`stack %s was not held, since its unit was not found before the run; for a generated unit, run "terragrunt stack generate" first`, st.request.Stack)
			}
			c.finishPart(lasting, a, part, st)
			delete(held, part.Unit)
		}
		if err == nil {
			c.releaseUntouched(lasting, a, held)
		}
	}
	if code != 0 {
		return exit(code)
	}
	return nil
}

// holdAll holds each stack that the command may act on, and returns them by unit. It holds none
// if any is named wrongly.
func (c *cli) holdAll(ctx context.Context, a *app.App, command *apply.Command, request stacksync.Request) (map[string]*heldStack, error) {
	parts, err := command.PerStack(ctx)
	if err != nil {
		c.warnUnheld(err)
	}
	held := map[string]*heldStack{}
	for _, part := range parts {
		st := c.newHeldStack(ctx, part, request)
		state := startingState(ctx, part)
		if err := c.checkName(ctx, a, state, &st.request); err != nil {
			return nil, err
		}
		if st.kind == apply.Refresh {
			st.refreshFrom = state
		}
		held[part.Unit] = st
	}
	for _, part := range parts {
		if st := held[part.Unit]; st.kind != apply.ReadOnly {
			st.release = c.keep(context.WithoutCancel(ctx), newHold(ctx, a, st))
		}
	}
	return held, nil
}

// releaseUntouched releases the units that did not run, and leaves no stack behind for one that never has.
func (c *cli) releaseUntouched(ctx context.Context, a *app.App, held map[string]*heldStack) {
	for unit, st := range held {
		st.release(false)
		delete(held, unit)
		c.forgetIfUnused(ctx, a, st)
	}
}

// forgetIfUnused removes a stack that only its hold has made.
func (c *cli) forgetIfUnused(ctx context.Context, a *app.App, st *heldStack) {
	ctx, cancel := context.WithTimeout(ctx, holdTimeout)
	defer cancel()
	if err := a.Sync.ForgetIfUnused(ctx, st.request.Stack); err != nil {
		c.warnf("stack %s: %v", st.request.Stack, err)
	}
}

// finishPart syncs what the command has left of one stack, and releases it.
func (c *cli) finishPart(ctx context.Context, a *app.App, part apply.Part, st *heldStack) {
	var err error
	if part.Tool == "" {
		c.warnf(`only the state of terraform, tofu, terragrunt or pulumi can be fetched; run "sync" inside the command`)
	} else {
		err = c.syncResult(ctx, a, part, st)
	}
	if err != nil {
		c.warnf(`the result was not synced, so run "sync" for stack %s: %v`, st.request.Stack, err)
	}
	stateIsComplete := part.Succeeded && err == nil
	st.release(!stateIsComplete)
	c.forgetIfUnused(ctx, a, st)
	if stateIsComplete && part.RemovesStack {
		if _, err := a.Sync.Forget(ctx, st.request.Stack); err != nil {
			c.warnf(`run "forget" for stack %s: %v`, st.request.Stack, err)
		}
	}
}

func (c *cli) syncResult(ctx context.Context, a *app.App, part apply.Part, st *heldStack) (err error) {
	request := st.request
	request.Applied = st.kind == apply.FullApply && part.Succeeded && part.KindIsSure
	wasRemoved := part.RemovesStack && part.Succeeded
	// After "run --all destroy", Terragrunt cannot pull the state of a unit whose dependency is gone.
	wasEmptied := part.Unit != "" && part.Destroys && request.Applied
	if wasRemoved || wasEmptied {
		request.Document = &iac.Document{Tool: part.Tool}
	} else {
		request.Document, err = part.State(ctx)
	}
	if err != nil {
		return err
	}
	request.Written, request.Workspace = time.Now().UTC(), part.Workspace(c.Getenv)
	if st.savedPlan != nil {
		request.Planned = st.savedPlan.Time
		request.Document.AddIntent(st.savedPlan)
	}
	codeErr := part.NoCode
	if codeErr == nil && part.Tool != ownership.Pulumi {
		request.Code, codeErr = c.codeThatRan(ctx, part, request)
	}
	if codeErr != nil && !wasEmptied {
		c.warnf("the code stays as it was last read: %v", codeErr)
	}
	request.Source = string(part.Tool)
	if request.Applied {
		request.Source += ", applied"
	}
	synced, err := a.Sync.Sync(ctx, request)
	if err != nil {
		return err
	}
	c.progress.println(describeSync(synced, false))
	c.warnSync(synced)
	mayHaveTakenInDrift := st.kind == apply.Refresh && !synced.KnownRefresh && synced.Written > 0
	if mayHaveTakenInDrift {
		c.warnf("%s: this refresh counts as a run of unknown kind, since the run before it failed or the state before it was not read; "+
			`drift that it copied may now be expected, so plan the revision that was last applied and give that to "sync --baseline"`, synced.Stack)
	}
	return nil
}

// codeThatRan reads a command's code. Its labels count only after a full apply of a root in the checkout:
// any other command may be a branch's, and Terragrunt runs a copy.
func (c *cli) codeThatRan(ctx context.Context, part apply.Part, request stacksync.Request) (*iac.Code, error) {
	flags := &codeFlags{root: part.Dir, varFiles: part.VarFiles}
	checkout, err := c.openCode(ctx, flags)
	if err != nil {
		return nil, err
	}
	checkout.Dir = checkout.Checkout.Top // so that its lines are those that --repo gives
	code, err := c.newRootReader(checkout, flags).codeFor(ctx, request.Stack, request.Workspace)
	if err == nil && (!request.Applied || part.IsTerragrunts()) {
		code = &iac.Code{Ignores: code.Ignores}
	}
	return code, err
}
