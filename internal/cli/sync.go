package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/codebase"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// syncRun is one sync command.
type syncRun struct {
	*cli
	app      *app.App
	request  stacksync.Request
	baseline string
	code     *codeFlags
	dryRun   bool
	format   *string

	checkout *codebase.Codebase // nil without --code or --repo
	root     *rootReader
	result   syncResult
	notices  noticeList
	named    map[string]string // the file that each derived stack name was given to
}

type syncResult struct {
	Synced []*stacksync.Report `json:"synced"`
	Failed []syncFailure       `json:"failed"`
	// Unmatched lists the roots of a repository that back no stack.
	Unmatched []codebase.Unmatched `json:"unmatched_roots,omitempty"`
	// Notices is what a dry run would have announced.
	Notices []wire.Notice `json:"notices,omitempty"`
}

type syncFailure struct {
	Source string `json:"source"`
	Error  string `json:"error"`
}

func (c *cli) sync() *cobra.Command {
	r := &syncRun{cli: c, named: map[string]string{}, result: syncResult{Synced: []*stacksync.Report{}, Failed: []syncFailure{}}}
	cmd := &cobra.Command{
		Use:   "sync [--stack NAME] [--applied] [--code DIR | --repo DIR] [--baseline PLAN] FILE|DIR|URL...",
		Short: "Learn who owns each key, from states, plans and code",
		Long: `Learn who owns each key from Terraform, OpenTofu or Pulumi states and plans. Formats are
recognised by content, and "-" is standard input. A directory or a bucket prefix is searched for
states, and a bad one does not stop the rest.

A URL is gs://BUCKET/PREFIX, hcp://ORG[/WORKSPACE] with TFE_TOKEN, or pulumi://ORG[/PROJECT[/STACK]]
with PULUMI_ACCESS_TOKEN. After one sync of a hosted service, ticks poll it and find new stacks.
Of HCP Terraform, only workspaces are read, and not its Stacks.

Without --stack, a state is named after its file, its place in the directory or bucket, or its
Pulumi project and stack.

--repo reads every root module of a checkout, with no "init", and matches it to stacks by its backend
or by the policy. Run it on the default branch after each merge. --code reads one root, for one stack.

A first state may already hold drift. To open it, read the code as it was last applied with
--repo and --applied, or give a plan of that code with --baseline: all that it would change is drift.`,
		Example: `  terraform state pull | drift-sentinel sync --stack billing --code . -
  terraform show -json tfplan | drift-sentinel sync --stack billing -
  terraform show -json tfplan | drift-sentinel sync --stack billing --baseline -
  drift-sentinel sync --dry-run ./environments
  drift-sentinel sync gs://example-states/prod
  drift-sentinel sync --repo . --applied
  drift-sentinel sync hcp://example-org`,
		RunE: r.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&r.request.Stack, "stack", "", "the stack's `NAME`")
	flags.BoolVar(&r.request.Applied, "applied", false, "the state is that of a full, successful apply; with only code, this revision is what was last applied")
	r.code = addCodeFlags(cmd)
	flags.StringVar(&r.baseline, "baseline", "", "a `PLAN` of code that is already applied, so that all it would change is drift")
	flags.BoolVar(&r.request.Force, "force", false, "accept an older serial or commit, another lineage, or a second name for one state")
	flags.BoolVar(&r.dryRun, "dry-run", false, "show what would change, and change nothing")
	r.format = addFormat(cmd)
	return cmd
}

func inBucket(source string) bool { return strings.HasPrefix(source, "gs://") }

func isSourceURL(source string) bool {
	_, _, ok := statefile.SplitURL(source)
	return ok
}

func (r *syncRun) run(cmd *cobra.Command, sources []string) (err error) {
	hasFiles := len(sources) > 0 || r.baseline != ""
	hasCode := r.code.repo != "" || r.code.root != "" && r.request.Stack != ""
	switch {
	case !hasFiles && !hasCode:
		return usage(cmd, "name a state, a plan, a directory or a URL such as gs://BUCKET/PREFIX, or give --repo, or both --stack and --code")
	case r.code.repo != "" && r.request.Stack != "":
		return usage(cmd, "--repo finds its stacks by itself; for one stack, give its root module with --code")
	case r.code.repo != "" && r.request.Applied && hasFiles:
		return usage(cmd, "--applied would be said of the states too; sync them first, and then run --repo with --applied")
	}
	if err := cmp.Or(r.code.check(cmd), oneStdin(append(sources, r.baseline)...)); err != nil {
		return err
	}
	r.checkout, err = r.openCode(cmd.Context(), r.code)
	if err != nil {
		return err
	}
	r.root = r.newRootReader(r.checkout, r.code)
	if _, err := r.root.codeFor(cmd.Context(), "", ""); err != nil { // before anything is stored
		return err
	}
	s := setup{cloud: slices.ContainsFunc(sources, inBucket), dryRun: r.dryRun}
	if r.dryRun {
		s.onNotice = r.notices.add
	}
	return r.with(cmd, s, func(ctx context.Context, a *app.App) error {
		r.app = a
		if !hasFiles && r.code.root != "" {
			r.request.Source = r.code.root
			report, err := r.sync(ctx, r.request)
			r.record(r.code.root, report, err)
		}
		for _, source := range sources {
			switch {
			case isSourceURL(source):
				r.source(ctx, source)
			case isDir(source):
				r.directory(ctx, source)
			default:
				doc, err := r.readDocument(source)
				r.file(ctx, source, source, doc, err)
			}
		}
		if r.baseline != "" {
			r.syncBaseline(ctx)
		}
		if r.code.repo != "" {
			r.syncRepo(ctx)
		}
		return r.finish()
	})
}

// syncBaseline comes after the other files. Without --stack, it is of the one stack that they were of.
func (r *syncRun) syncBaseline(ctx context.Context) {
	inUse := slices.DeleteFunc(slices.Clone(r.result.Synced), func(report *stacksync.Report) bool { return report.MovedTo != "" })
	if r.request.Stack == "" && len(inUse) == 1 {
		r.request.Stack = inUse[0].Stack
	}
	r.request.Baseline, r.request.Applied = true, false
	doc, err := r.readDocument(r.baseline)
	r.file(ctx, r.baseline, r.baseline, doc, err)
}

func (r *syncRun) source(ctx context.Context, url string) {
	listed := r.app.Options.Clock.Now()
	found, err := r.app.Sync.Locations(ctx, url)
	switch {
	case err != nil:
	case r.request.Stack != "":
		err = errors.New("a stack in a bucket or a hosted service is named after its place there; leave out --stack, and give it an alias in the policy")
	case len(found) == 0 && !inBucket(url):
		err = errors.New("no state was found there; check the name, and that the token may read it (HCP Terraform's Stacks are not read)")
	default:
		err = r.checkCount(len(found))
	}
	if err == nil {
		err = r.app.Sync.Watch(ctx, url, found, listed)
	}
	if err != nil {
		r.record(url, nil, err)
		return
	}
	first := len(r.result.Synced)
	for i, at := range found {
		var report *stacksync.Report
		request := r.request
		request.Code, err = r.root.codeFor(ctx, at.Stack, at.Workspace())
		if err == nil {
			report, err = r.app.Sync.SyncLocation(ctx, request, at)
		}
		r.record(at.URL(), report, err)
		if ctx.Err() != nil {
			return
		}
		r.progress.show("states in "+url, i+1, len(found))
	}
	slices.SortStableFunc(r.result.Synced[first:], func(a, b *stacksync.Report) int { return strings.Compare(a.Source, b.Source) })
}

func (r *syncRun) checkCount(states int) error {
	needsOneState := r.request.Stack != "" || r.code.root != ""
	switch {
	case states == 0:
		return errors.New("no state was found there; name a file, or a place that holds .tfstate files or Pulumi stacks")
	case states > 1 && needsOneState:
		return errors.New("it holds several states, and --stack and --code are for one; sync them one by one, or leave those out")
	}
	return nil
}

func (r *syncRun) directory(ctx context.Context, dir string) {
	paths, err := findStates(dir)
	type candidate struct {
		path string
		doc  *iac.Document
		err  error
	}
	var held []candidate
	states := 0
	for i, path := range paths {
		doc, err := r.readDocument(path)
		switch {
		case ctx.Err() != nil:
			r.record(dir, nil, ctx.Err())
			return
		case errors.Is(err, reader.ErrUnrecognised) && !mustBeState(path):
			continue
		case err == nil && doc.Plan:
			r.warnf("%s is a plan, which a directory's sync leaves out; sync it with --stack", path)
			continue
		}
		states++
		if r.request.Stack != "" || r.code.root != "" {
			held = append(held, candidate{path, doc, err}) // until it is known to be the only one
			continue
		}
		r.file(ctx, dir, path, doc, err)
		r.progress.show("files in "+dir, i+1, len(paths))
	}
	if err := cmp.Or(err, r.checkCount(states)); err != nil {
		r.record(dir, nil, err)
	} else if len(held) == 1 {
		r.file(ctx, dir, held[0].path, held[0].doc, held[0].err)
	}
}

func (r *syncRun) file(ctx context.Context, root, path string, doc *iac.Document, readErr error) {
	if readErr != nil {
		r.record(displayName(path), nil, errors.Unwrap(readErr))
		return
	}
	request := r.request
	request.Source, request.Document, request.Workspace = displayName(path), doc, localWorkspace(path)
	if request.Stack == "" {
		request.Stack = stackName(root, path, doc)
		namedByPath := !doc.Plan && path != "-"
		namesItself := doc.Tool == ownership.Pulumi && doc.Lineage != ""
		other := r.named[request.Stack]
		nameIsTaken := other != "" && other != path
		mayShareName := doc.Plan || request.Force
		switch {
		case !namedByPath && !namesItself:
			r.record(request.Source, nil, errors.New("it does not say which stack it is of; name one with --stack"))
			return
		case nameIsTaken && !mayShareName:
			r.record(path, nil, fmt.Errorf("it would share the stack name %q with %s; sync it with --stack", request.Stack, other))
			return
		}
		r.named[request.Stack] = path
	}
	report, err := r.sync(ctx, request)
	r.record(request.Source, report, err)
}

func (r *syncRun) record(source string, report *stacksync.Report, err error) {
	if err != nil {
		r.printError(fmt.Errorf("%s: %w", source, err))
		r.result.Failed = append(r.result.Failed, syncFailure{source, err.Error()})
		return
	}
	r.result.Synced = append(r.result.Synced, report)
	if *r.format == asTable {
		r.printf("%s\n", printable(describeSync(report, r.dryRun)))
		_ = r.out.Flush() // a failure shows again at the end
	}
	r.warnSync(report)
}

func (c *cli) warnSync(report *stacksync.Report) {
	c.warnUnwatched(report.Stack+": ", report.Unsupported, report.Unwatched)
	c.warnCoverage(report.Stack+": ", report.Unmatched, report.Renames)
	c.warnEncrypted(report.Stack, report.Encrypted)
	for i, skipped := range report.Skipped {
		if i == 5*examples {
			c.warnf("%s: %d more are skipped; --format json lists them", report.Stack, len(report.Skipped)-i)
			break
		}
		c.warnf("%s: %s is skipped, and so not watched: %s", report.Stack, skipped.Resource, skipped.Cause)
	}
	if report.Stateless && report.Kind != "code" {
		c.warnf("%s: this stack has a plan and no state; sync its state, or if the name is wrong, run: drift-sentinel forget --stack %s",
			report.Stack, shellescape.Quote(report.Stack))
	}
	if imported := report.Imported; len(imported) > 0 {
		c.warnf("%s: %s imported and owning no keys yet; sync a plan to fill them in: %s",
			report.Stack, plural.Of(len(imported), "resource"), strings.Join(imported[:min(len(imported), 5*examples)], ", "))
	}
}

func describeSync(r *stacksync.Report, dryRun bool) string {
	if r.MovedTo != "" {
		return fmt.Sprintf("%s: moved to %s, so the state that is left is not watched (%s)", r.Stack, r.MovedTo, r.Source)
	}
	if r.Outdated {
		return fmt.Sprintf("%s: left as it is, since the code of a later commit has been read; --force goes back (code from %s)", r.Stack, r.Source)
	}
	var parts []string
	if r.Kind != "code" {
		parts = append(parts, plural.Of(r.Watched, "resource")+" watched")
	} else if r.Stateless {
		parts = append(parts, "no state yet")
	}
	if r.Code != nil {
		parts = append(parts, describeKeys(*r.Code))
	}
	verb := " changed"
	if dryRun {
		verb = " would change"
	}
	parts = append(parts, plural.Of(r.Written, "record")+verb)
	unsupported := 0
	for _, n := range r.Unsupported {
		unsupported += n
	}
	for _, count := range []struct {
		n    int
		what string
	}{{r.Released, "released"}, {unsupported, "unsupported"}, {len(r.Unmatched), "unmatched"}} {
		if count.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count.n, count.what))
		}
	}
	if r.Notices > 0 {
		parts = append(parts, plural.Of(r.Notices, "notice"))
	}
	return fmt.Sprintf("%s: %s (%s from %s)", r.Stack, strings.Join(parts, ", "), r.Kind, r.Source)
}

func (r *syncRun) finish() error {
	r.result.Notices = r.notices.sorted()
	if *r.format == asJSON {
		if err := r.printJSON(r.result); err != nil {
			return err
		}
	} else if r.dryRun {
		r.printDryRun(r.result.Notices)
	}
	if len(r.result.Failed) > 0 {
		return failed
	}
	return nil
}
