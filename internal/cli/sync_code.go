package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// sync adds any --code to a request, and carries it out.
func (r *syncRun) sync(ctx context.Context, request stacksync.Request) (_ *stacksync.Report, err error) {
	if r.code.root != "" {
		known, p, err := r.app.Query.StacksForCode(ctx)
		if err != nil {
			return nil, err
		}
		request.Code, err = r.root.codeFor(ctx, p.Unalias(request.Stack), cmp.Or(workspaceOf(known, p.Unalias(request.Stack)), request.Workspace))
		if err != nil {
			return nil, err
		}
	}
	return r.app.Sync.Sync(ctx, request)
}

// workspaceOf returns the workspace that a stack's source gives it, or "".
func workspaceOf(known []iac.Stack, name string) string {
	if i := slices.IndexFunc(known, func(st iac.Stack) bool { return st.Name == name }); i >= 0 {
		return known[i].Workspace
	}
	return ""
}

// syncRepo comes after the states, so that it finds their stacks.
func (r *syncRun) syncRepo(ctx context.Context) {
	known, p, err := r.app.Query.StacksForCode(ctx)
	if err != nil {
		r.record(r.code.repo, nil, err)
		return
	}
	request := stacksync.Request{Applied: r.request.Applied, OnlyNewer: !r.request.Force}
	if request.Applied {
		request.Summary = "baseline of the code"
	}
	var all []repoCode
	all, r.result.Unmatched = r.readRepo(ctx, r.checkout, known, p)
	var total iac.KeyCount
	matched := 0
	for _, s := range r.syncEach(ctx, request, all) {
		r.record(s.dir, s.report, s.err)
		if s.err == nil && s.report.Code != nil {
			matched, total.Keys, total.Evaluated = matched+1, total.Keys+s.report.Code.Keys, total.Evaluated+s.report.Code.Evaluated
		}
	}
	if err := r.app.Sync.SendSummary(ctx, request.Summary); err != nil {
		r.record(r.code.repo, nil, err)
	}
	if *r.format == asTable {
		r.printf("Read the code of %s: %s. %s not matched.\n", plural.Of(matched, "stack"), describeKeys(total), plural.Of(len(r.result.Unmatched), "root"))
	}
}

// syncedCode has no report if it has an err.
type syncedCode struct {
	repoCode
	report *stacksync.Report
}

// syncEach gives each stack its code, a few at a time.
func (r *syncRun) syncEach(ctx context.Context, common stacksync.Request, all []repoCode) (synced []*syncedCode) {
	const atOnce = 4
	for _, read := range all {
		synced = append(synced, &syncedCode{repoCode: read})
	}
	var mu sync.Mutex
	done := 0
	_ = parallel.Each(atOnce, synced, func(s *syncedCode) error {
		s.err = cmp.Or(s.err, ctx.Err())
		if s.err == nil {
			request := common
			request.Stack, request.Source, request.Code = s.stack, s.dir, s.Code
			s.report, s.err = r.app.Sync.Sync(ctx, request)
		}
		mu.Lock()
		defer mu.Unlock()
		done++
		r.progress.show("stacks in "+r.code.repo, done, len(all))
		return nil
	})
	return synced
}

func describeKeys(n iac.KeyCount) string {
	if n.Keys == 0 {
		return "no keys to evaluate"
	}
	return fmt.Sprintf("%d of %s evaluated (%d%%)", n.Evaluated, plural.Of(n.Keys, "key"), 100*n.Evaluated/n.Keys)
}
