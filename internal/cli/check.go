package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/check"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/codebase"
)

const needsBothSides = `give a state or plan with --from, and assets with --assets or --scope; a plan alone needs a policy with "require"`

// What can fail a check.
const failOnDrift, failOnUnmatched, failOnNew = "drift", "unmatched", "new"

// checkRun is one check command.
type checkRun struct {
	*cli
	from, baselines, assets, scopes []string
	stack                           string
	code                            *codeFlags
	all, applied                    bool
	format, failOn                  *string

	policy *policy.Policy
	check  *check.Check
	// checkout is nil without code.
	checkout *codebase.Codebase
	// hasFailed means that a state or a root could not be read, and the others were judged.
	hasFailed bool
}

func (c *cli) check() *cobra.Command {
	r := &checkRun{cli: c}
	cmd := &cobra.Command{
		Use:   "check --from FILE [--assets FILE | --scope SCOPE]",
		Short: "Compare states or plans with assets, with no store and no waiting",
		Long: `Compare Terraform, OpenTofu or Pulumi states and plans with what the cloud has. Assets are feed
messages, a Cloud Asset export, or the JSON of "gcloud asset list --content-type=resource" or
"gcloud asset search-all-resources". Formats are recognised by content, and "-" is standard input.

With plans and no assets, judge what they would create or leave against the policy's "require".
With --store, the store's acceptances count, and so does its policy unless --config is given.

Exit status: 0 all is well, 1 error, 2 drift or a violation.`,
		Example: `  drift-sentinel check --from terraform.tfstate --assets assets.json
  terraform state pull | drift-sentinel check --from - --code . --scope projects/example
  drift-sentinel check --from gs://example-states --repo . --applied --scope organizations/123456
  drift-sentinel check --baseline plan.json --assets assets.json
  drift-sentinel check --from plan.json --assets assets.json --format markdown
  drift-sentinel check --from plan.json --config policy.yaml --fail-on new --code . --format sarif`,
		Args: operands(0, 0, ""),
		RunE: r.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&r.from, "from", nil, "a state, a plan, a directory of states or gs://BUCKET/PREFIX (`FILE`; repeats)")
	flags.StringArrayVar(&r.baselines, "baseline", nil, "a `PLAN` of code that is already applied, so that all it would change is drift (repeats)")
	flags.StringArrayVar(&r.assets, "assets", nil, "a `FILE` of assets (repeats)")
	flags.StringArrayVar(&r.scopes, "scope", nil, "read the assets of projects/…, folders/… or organizations/… from Cloud Asset (`SCOPE`; repeats)")
	flags.StringVar(&r.stack, "stack", "", "the `NAME` of the stack that all the files are of, for the policy and the output")
	r.code = addCodeFlags(cmd)
	flags.BoolVar(&r.applied, "applied", false, "the code is what was last applied, so all that it would change is drift")
	flags.BoolVar(&r.all, "all", false, "also show what a plan or the code has proposed and nobody has applied")
	r.failOn = addChoice(cmd, "fail-on", failOnDrift, `what gives exit status 2; "unmatched" adds a claimed resource that was not found, or nothing judged; "new" takes only the breaches that a plan brings in`,
		failOnDrift, failOnUnmatched, failOnNew)
	r.format = addFormat(cmd, asMarkdown, asHTML, asSARIF)
	return cmd
}

func (r *checkRun) run(cmd *cobra.Command, _ []string) error {
	if len(r.from)+len(r.baselines) == 0 {
		return usage(cmd, needsBothSides)
	}
	if r.applied && r.code.root == "" && r.code.repo == "" {
		return usage(cmd, "--applied is said of code; give --repo or --code")
	}
	if err := cmp.Or(r.code.check(cmd), oneStdin(slices.Concat(r.from, r.baselines, r.assets)...)); err != nil {
		return err
	}
	if *r.failOn == failOnNew && r.hasCloudSide() {
		return usage(cmd, "--fail-on new is for plans alone; leave out --assets, --scope and --baseline")
	}
	if r.store == "" {
		return r.runWith(cmd, nil)
	}
	return r.with(cmd, setup{readOnly: true}, func(_ context.Context, a *app.App) error { return r.runWith(cmd, a) })
}

// hasCloudSide counts a baseline too, which has both what the code says and what its refresh read.
func (r *checkRun) hasCloudSide() bool { return len(r.assets)+len(r.scopes)+len(r.baselines) > 0 }

// runWith takes the store that the command line names, or nil.
func (r *checkRun) runWith(cmd *cobra.Command, store *app.App) (err error) {
	r.policy, err = r.loadPolicy(cmd.Context(), store)
	if err != nil {
		return err
	}
	if !r.hasCloudSide() && len(r.policy.Require) == 0 {
		return usage(cmd, needsBothSides)
	}
	r.check = check.New(r.policy, time.Now().UTC())
	if store != nil {
		r.check.Honour(func(name string) []engine.Acceptance { return r.acceptancesOf(cmd.Context(), store, name) })
	}
	var assets []ownership.Observation
	var reading errgroup.Group
	reading.Go(func() (err error) {
		assets, err = r.readAssets()
		return err
	})
	if err := cmp.Or(r.readSources(cmd.Context()), reading.Wait()); err != nil {
		return err
	}
	if !r.hasCloudSide() {
		return r.runPlans(cmd)
	}
	r.check.AddAssets(assets)
	if err := r.listScopes(cmd.Context()); err != nil {
		return err
	}
	return r.show(r.check.Run(r.all))
}

func (r *checkRun) runPlans(cmd *cobra.Command) error {
	if !r.check.HasOnlyPlans() {
		return usage(cmd, "a state needs assets to be compared with; give --assets or --scope, or give only plans")
	}
	for i, requirement := range r.policy.Require {
		if len(requirement.Match.Folder) > 0 {
			r.warnf("require[%d] is not applied: it matches by folder, which a plan does not tell; match by project instead", i)
		}
	}
	return r.show(r.check.RunPlans())
}

// loadPolicy takes the policy file, or else the store's policy. store may be nil.
func (r *checkRun) loadPolicy(ctx context.Context, store *app.App) (p *policy.Policy, err error) {
	switch path := cmp.Or(r.config, r.Getenv("DRIFT_CONFIG")); {
	case store != nil && r.config == "":
		p, _, err = store.Admin.Policy(ctx)
	case path != "":
		_, p, err = app.ReadPolicy(path, r.Stdin)
	default:
		p = policy.Default()
	}
	return p, err
}

func (r *checkRun) acceptancesOf(ctx context.Context, store *app.App, name string) []engine.Acceptance {
	accepted, err := store.Query.AcceptancesOf(ctx, name)
	if err != nil {
		r.printError(fmt.Errorf("reading the acceptances of %s: %w", name, err))
		r.hasFailed = true
	}
	return accepted
}

// manyAssets is the size from which a check's memory matters more than its time.
const manyAssets = 5000

// keepHeapSmall has the collector run more often. A check holds all that it has read, and little of that is garbage.
func (r *checkRun) keepHeapSmall() {
	if r.Getenv("GOGC") == "" {
		debug.SetGCPercent(30)
	}
}

func (r *checkRun) readAssets() (assets []ownership.Observation, err error) {
	for _, path := range r.assets {
		var unsupported error
		before, unreadable := len(assets), 0
		err := r.reading(path, func(file io.Reader) error {
			for o, err := range feed.Assets(file) {
				switch {
				case errors.Is(err, feed.ErrUnsupported):
					unsupported = cmp.Or(unsupported, err)
				case errors.Is(err, feed.ErrIrrelevant):
				case err != nil:
					return err
				default:
					assets, unreadable = append(assets, o), unreadable+btoi(!o.Deleted && len(o.Maps) == 0)
					if len(assets) == manyAssets {
						r.keepHeapSmall()
					}
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		// Most exports have some unsupported types. Only a file of nothing else is worth a word.
		if unsupported != nil && len(assets) == before {
			r.warnf("%s: no asset in it can be judged: %v", displayName(path), unsupported)
		}
		if unreadable > 0 {
			r.warnf("%s: %s without resource data cannot be judged; list or export with --content-type=resource", displayName(path), plural.Of(unreadable, "asset"))
		}
	}
	return assets, nil
}

func (r *checkRun) listScopes(ctx context.Context) error {
	if len(r.scopes) == 0 {
		return nil
	}
	config, err := r.settings(setup{cloud: true})
	if err != nil {
		return err
	}
	clients := app.NewClients(config)
	defer clients.Close()
	for _, scope := range r.scopes {
		if err := feed.CheckScope(scope); err != nil {
			return err
		}
		refused, err := r.check.AddScope(ctx, clients, scope, r.progress.show)
		if err != nil {
			return err
		}
		r.warnRefused(scope, refused)
	}
	if !clients.CanLookUp() {
		return nil
	}
	return r.check.LinkProjects(ctx, clients)
}
