package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/git"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/tfcode"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/codebase"
)

// codeFlags name the code that a command reads: one root, or a repository.
type codeFlags struct {
	root, repo string
	varFiles   []string
}

func addCodeFlags(cmd *cobra.Command) *codeFlags {
	f := &codeFlags{}
	cmd.Flags().StringVar(&f.root, "code", "", "read the root module or Terragrunt unit in `DIR`")
	cmd.Flags().StringArrayVar(&f.varFiles, "var-file", nil, "a `FILE` of variables for --code, as Terraform's -var-file (repeats)")
	cmd.Flags().StringVar(&f.repo, "repo", "", "read every root module under `DIR`, for the stacks that it backs")
	cmd.MarkFlagsMutuallyExclusive("code", "repo")
	return f
}

func (f *codeFlags) check(cmd *cobra.Command) error {
	if len(f.varFiles) > 0 && f.root == "" {
		return usage(cmd, "--var-file goes with --code; for --repo, list the files in the policy (stacks.NAME.code.var_files)")
	}
	return nil
}

// openCode returns the checkout that the flags name, or nil if they name none.
func (c *cli) openCode(ctx context.Context, f *codeFlags) (*codebase.Codebase, error) {
	given := cmp.Or(f.root, f.repo)
	if given == "" {
		return nil, nil
	}
	if !isDir(given) {
		return nil, fmt.Errorf("reading code: %s is no directory; name one that holds Terraform code", given)
	}
	dir, err := tfcode.RealPath(given)
	if err != nil {
		return nil, err
	}
	code, top, open := &codebase.Codebase{Dir: dir}, git.Top(dir), tfcode.Open
	if top != "" {
		code.Head, err = git.ReadHead(ctx, top)
	} else if f.root != "" {
		open = tfcode.OpenLone
	}
	if err != nil {
		c.warnf("%s: the code is dated now and gets no links, since its commit cannot be read: %v", given, err)
	}
	code.Checkout, err = open(cmp.Or(top, dir), c.Getenv)
	return code, err
}

// rootTarget returns the root that --code names, as a stack runs it. workspace is the stack's, if that is known.
func (c *cli) rootTarget(f *codeFlags, stack, workspace string) (t codebase.Target, err error) {
	t.Dir, err = tfcode.RealPath(f.root)
	if err != nil {
		return t, err
	}
	t.Stack, t.Workspace = stack, cmp.Or(workspace, tfcode.SelectedWorkspace(t.Dir, c.Getenv))
	if t.Workspace == "" {
		t.Workspace, t.IsWorkspaceAssumed = "default", true
	}
	t.VarFiles, err = codebase.FindVarFiles(f.varFiles, t.Dir, ".")
	return t, err
}

// rootReader evaluates the root that --code names, and gives each warning once.
type rootReader struct {
	*cli
	code   *codebase.Codebase
	flags  *codeFlags
	warned []string
}

func (c *cli) newRootReader(code *codebase.Codebase, f *codeFlags) *rootReader {
	return &rootReader{cli: c, code: code, flags: f}
}

// codeFor returns nil if there is no --code.
func (r *rootReader) codeFor(ctx context.Context, stack, workspace string) (*iac.Code, error) {
	if r.flags.root == "" {
		return nil, nil
	}
	target, err := r.rootTarget(r.flags, stack, workspace)
	if err != nil {
		return nil, err
	}
	evaluated := r.code.Evaluate(ctx, []codebase.Target{target})
	code := r.code.Codes(evaluated)[0]
	if code == nil {
		return nil, fmt.Errorf("--code %s: %w", r.flags.root, evaluated[0].Err)
	}
	for _, warning := range warningsOf(evaluated[0]) {
		if !slices.Contains(r.warned, warning) {
			r.warnf("%s", warning)
			r.warned = append(r.warned, warning)
		}
	}
	return code, nil
}

// warningsOf says what is not known of code that could be read.
func warningsOf(e *codebase.Evaluated) []string {
	if e.Err != nil {
		return append(slices.Clip(e.Root.Warnings), e.Err.Error())
	}
	return e.Root.Warnings
}

// repoCode is one stack's code from a repository. Its Code is nil if it has an err.
type repoCode struct {
	stack, dir string
	*iac.Code
	err error
}

// readRepo evaluates the code of each stack that the repository backs, and warns of the roots that back none.
func (c *cli) readRepo(ctx context.Context, code *codebase.Codebase, known []iac.Stack, p *policy.Policy) (all []repoCode, unmatched []codebase.Unmatched) {
	targets, found := code.Match(ctx, code.Dir, known, p)
	for _, u := range found {
		if u.IsBroken {
			all = append(all, repoCode{dir: u.Dir, err: errors.New(u.Reason)})
		} else {
			c.warnf("%s is not matched to a stack: %s", u.Dir, u.Reason)
			unmatched = append(unmatched, u)
		}
	}
	evaluated := code.Evaluate(ctx, targets)
	for i, read := range code.Codes(evaluated) {
		e := evaluated[i]
		one := repoCode{stack: e.Stack, dir: code.Relative(e.Dir), Code: read}
		if read == nil {
			one.err = e.Err
		} else {
			for _, warning := range warningsOf(e) {
				c.warnf("%s: %s", p.Alias(e.Stack), warning)
			}
		}
		all = append(all, one)
	}
	if len(all)+len(unmatched) == 0 {
		all = append(all, repoCode{dir: code.Dir, err: errors.New("it has no root module or Terragrunt unit; name a checkout of Terraform code")})
	}
	return all, unmatched
}
