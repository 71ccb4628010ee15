package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/git"
	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/tfcode"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/adopt"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/codebase"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

// adoptRun is one adopt command.
type adoptRun struct {
	*cli
	match *policy.Matcher
	code  *codeFlags
	write bool
}

func (c *cli) adopt() *cobra.Command {
	r := &adoptRun{cli: c}
	cmd := &cobra.Command{
		Use:   "adopt (RESOURCE [KEY] | MATCHERS) [--code DIR | --repo DIR] [--write]",
		Short: "Print the patch that makes the code want the live values",
		Long: `Print the smallest patch that makes Terraform or OpenTofu code want the values that the cloud has.
A literal is changed only if all that uses it, in every root and workspace, is labels that have that
value now. Otherwise the key is overridden at the resource. The result is evaluated before it is
printed. Without --code or --repo, the code is that of the current directory's checkout.

Findings of severity info are included only if a KEY or --severity names them.
` + matchersHelp + `

Exit status: 0 all were adopted, 1 one was not.`,
		Example: `  drift-sentinel adopt invoices cost-center
  drift-sentinel adopt --key cost-center --repo . --write
  drift-sentinel adopt --stack billing --code envs/prod --var-file prod.tfvars`,
		Args: operands(0, 2, ""), ValidArgsFunction: cobra.NoFileCompletions, RunE: r.run,
	}
	r.match, r.code = addMatchers(cmd), addCodeFlags(cmd)
	cmd.Flags().BoolVar(&r.write, "write", false, "also apply the patch")
	return cmd
}

func (r *adoptRun) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(checkSelection(cmd, r.match, args), r.code.check(cmd)); err != nil {
		return err
	}
	addOperands(r.match, args)
	if r.code.root == "" && r.code.repo == "" {
		here, err := tfcode.RealPath(".")
		if err != nil {
			return err
		}
		r.code.repo = cmp.Or(git.Top(here), here)
	}
	code, err := r.openCode(cmd.Context(), r.code)
	if err != nil {
		return err
	}
	return r.with(cmd, setup{readOnly: true}, func(ctx context.Context, a *app.App) error {
		request := adopt.Request{Code: code}
		if err := r.addFindings(ctx, a, &request); err != nil {
			return err
		}
		if err := r.addTargets(ctx, a, &request); err != nil {
			return err
		}
		outcome, err := adopt.Adopt(ctx, request)
		if err != nil {
			return err
		}
		return r.finish(code, outcome)
	})
}

func (r *adoptRun) addFindings(ctx context.Context, a *app.App, request *adopt.Request) error {
	if err := r.resolveNames(ctx, a, r.match); err != nil {
		return err
	}
	collect := func(into *[]query.Found, wanted func(engine.Finding) bool) func([]query.Found) error {
		return func(found []query.Found) error {
			*into = append(*into, slices.DeleteFunc(found, func(f query.Found) bool { return f.Finding.Status == engine.Pending || !wanted(f.Finding) })...)
			return nil
		}
	}
	isNamed := len(r.match.Severity) > 0 || len(r.match.Key) > 0 && len(r.match.Resource) > 0
	err := errors.Join(
		a.Query.VisitFindings(ctx, *r.match, collect(&request.Chosen, func(f engine.Finding) bool { return f.Severity == engine.Drift || isNamed })),
		a.Query.VisitFindings(ctx, policy.Matcher{}, collect(&request.Open, func(engine.Finding) bool { return true })),
	)
	if err == nil && len(request.Chosen) == 0 {
		return errors.New(`no open or muted drift matches; "status --all" shows the findings`)
	}
	slices.SortStableFunc(request.Chosen, func(a, b query.Found) int { return cmp.Compare(a.Resource, b.Resource) })
	return err
}

// addTargets takes in every root of the checkout, even with --code, since any may share a file with the one that is edited.
func (r *adoptRun) addTargets(ctx context.Context, a *app.App, request *adopt.Request) error {
	known, p, err := a.Query.StacksForCode(ctx)
	if err != nil {
		return err
	}
	code := request.Code
	targets, unmatched := code.Match(ctx, code.Checkout.Top, known, p)
	if r.code.root != "" {
		stack := request.Chosen[0].Finding.Stack
		if slices.ContainsFunc(request.Chosen, func(f query.Found) bool { return f.Finding.Stack != stack }) {
			return errors.New("--code is for one stack, and the findings are of several; add --stack, or use --repo")
		}
		named, err := r.rootTarget(r.code, p.Unalias(stack), cmp.Or(workspaceOf(known, p.Unalias(stack)), request.Chosen[0].Finding.Workspace))
		if err != nil {
			return err
		}
		targets = withTarget(targets, named)
	}
	request.Policy, request.Targets = p, adopt.WithBystanders(code, targets, unmatched)
	return nil
}

// withTarget puts a stack's named root in place of its matched one, whose files of variables stay if it is the same.
func withTarget(targets []codebase.Target, named codebase.Target) []codebase.Target {
	i := slices.IndexFunc(targets, func(t codebase.Target) bool { return t.Stack == named.Stack })
	if i < 0 {
		return append(targets, named)
	}
	if targets[i].Dir == named.Dir && named.VarFiles == nil {
		named.VarFiles = targets[i].VarFiles
	}
	targets[i] = named
	return targets
}

func (r *adoptRun) finish(code *codebase.Codebase, outcome *adopt.Outcome) error {
	for _, change := range outcome.Changes {
		before, err := os.ReadFile(change.Path)
		if err != nil {
			return err
		}
		name := code.Checkout.Relative(change.Path)
		r.printf("%s", udiff.Unified("a/"+name, "b/"+name, string(before), string(change.Text)))
		if r.write {
			if err := os.WriteFile(change.Path, change.Text, 0o600); err != nil { // the file keeps its own mode
				return err
			}
		}
	}
	_ = r.out.Flush() // so that the patch comes first; a failure shows again at the end
	for _, refusal := range outcome.Refused {
		r.printError(fmt.Errorf("%s on %s is not adopted: %s", keyName(refusal.View()), refusal.Resource, refusal.Reason))
	}
	if n := len(outcome.Already); n > 0 {
		r.progress.println(fmt.Sprintf(`This code wants the live value of %s already. Merge it and run "sync --repo".`, plural.Of(n, "finding")))
	}
	if n := len(outcome.Adopted); n > 0 && r.write {
		r.progress.println(fmt.Sprintf(`Adopted %s in %s. Merge the change and run "sync --repo".`, plural.Of(n, "finding"), plural.Of(len(outcome.Changes), "file")))
	} else if n > 0 {
		r.progress.println(fmt.Sprintf("This patch adopts %s. To apply it, add --write.", plural.Of(n, "finding")))
	}
	if len(outcome.Refused) > 0 {
		return failed
	}
	return nil
}
