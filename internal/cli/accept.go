package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/admin"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

// addReason adds the flag that says why, and returns a function that requires it.
func addReason(cmd *cobra.Command) func() (string, error) {
	const longest = 500
	reason := cmd.Flags().String("reason", "", "why, for whoever looks next (required)")
	return func() (string, error) {
		if text := strings.Trim(*reason, " \t…"); text == "" || len(text) > longest {
			return "", usage(cmd, fmt.Sprintf("say why with --reason, in at most %d bytes", longest))
		}
		return strings.TrimSpace(*reason), nil
	}
}

// acceptRun is one accept command.
type acceptRun struct {
	*cli
	match           *policy.Matcher
	reason          func() (string, error)
	length          string
	yes, list, lift bool
	format          *string
	// forecasts says what the next apply will do to each value that may be accepted.
	forecasts map[resourceKey]string
}

// resourceKey is one key of one resource.
type resourceKey struct {
	resource string
	label.Ref
}

func (c *cli) accept() *cobra.Command {
	r := &acceptRun{cli: c}
	cmd := &cobra.Command{
		Use:   "accept (RESOURCE [KEY] | MATCHERS) --reason TEXT [--for DURATION]",
		Short: "Say that a live value is right for now",
		Long: `Say that a live value is right for now, which resolves its finding. It stands beside the code's
value, and lapses when either changes or when --for has passed. The next apply still does what the code says.

With matchers, accept every open or muted finding that they select, after showing the count and asking.
` + matchersHelp,
		Example: `  drift-sentinel accept invoices cost-center --reason "finance moved it; the code follows"
  drift-sentinel accept --stack billing --key team --for 7d --reason "renaming the team"
  drift-sentinel accept --list
  drift-sentinel accept --lift invoices cost-center`,
		Args: operands(0, 2, ""), ValidArgsFunction: cobra.NoFileCompletions, RunE: r.run,
	}
	r.match, r.reason, r.format = addMatchers(cmd), addReason(cmd), addFormat(cmd)
	flags := cmd.Flags()
	flags.StringVar(&r.length, "for", "", "open the finding again after a `DURATION` such as 2h or 7d")
	flags.BoolVarP(&r.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&r.list, "list", false, "show the acceptances that match, or all")
	flags.BoolVar(&r.lift, "lift", false, "take back the acceptances that match")
	cmd.MarkFlagsMutuallyExclusive("list", "lift", "for")
	return cmd
}

func (r *acceptRun) run(cmd *cobra.Command, args []string) error {
	listsAll := r.list && len(args) == 0
	switch err := checkSelection(cmd, r.match, args); {
	case err != nil && !listsAll:
		return err
	case r.list:
		return r.with(cmd, setup{readOnly: true}, func(ctx context.Context, a *app.App) error { return r.listAcceptances(ctx, a, args) })
	case r.lift:
		return r.with(cmd, setup{mustExist: true}, func(ctx context.Context, a *app.App) error { return r.liftAcceptances(ctx, a, args) })
	}
	terms, err := r.terms(cmd)
	if err != nil {
		return err
	}
	choice, err := r.keyChoice(args)
	if err != nil {
		return usage(cmd, err.Error())
	}
	return r.with(cmd, setup{mustExist: true}, func(ctx context.Context, a *app.App) (err error) {
		var accepted []wire.View
		r.forecasts = map[resourceKey]string{}
		if len(args) > 0 {
			accepted, err = r.acceptNamed(ctx, a, args[0], choice, terms)
		} else {
			accepted, err = r.acceptMatching(ctx, a, terms)
		}
		if err != nil {
			return err
		}
		return r.printAccepted(accepted, terms)
	})
}

func (r *acceptRun) acceptNamed(ctx context.Context, a *app.App, name string, choice records.KeyChoice, terms engine.Terms) ([]wire.View, error) {
	findings, err := a.Query.FindingsOf(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, f := range findings { // of two on one key, the later is the one that is accepted
		if f.Finding.Reason != engine.Unapplied {
			r.forecasts[resourceKey{f.Resource, f.Finding.Ref}] = wire.AfterAccepting(f.Finding.Verdict)
		}
	}
	return a.Admin.Accept(ctx, name, choice, terms)
}

func (r *acceptRun) printAccepted(accepted []wire.View, terms engine.Terms) error {
	forecast := func(f wire.View) string {
		return r.forecasts[resourceKey{f.Resource, label.Ref{Field: f.Field, Key: f.Key}}]
	}
	for _, f := range accepted {
		if *r.format == asJSON && forecast(f) != "" {
			r.warnf("%s on %s: %s", keyName(f), f.Resource, forecast(f))
		}
	}
	return r.printEach(accepted, func(f wire.View) string {
		_, actual := values(f)
		return strings.TrimSpace(fmt.Sprintf("Accepted %s as %s on %s%s. %s", keyName(f), actual, f.Resource, untilText(terms.Until), forecast(f)))
	})
}

func (r *acceptRun) terms(cmd *cobra.Command) (terms engine.Terms, err error) {
	terms.By = r.who()
	terms.Reason, err = r.reason()
	if err != nil || !cmd.Flags().Changed("for") {
		return terms, err
	}
	d, err := policy.ParseDuration(r.length)
	if err != nil {
		return terms, usage(cmd, "--for: "+err.Error())
	}
	terms.Until = time.Now().UTC().Add(d.Std())
	return terms, nil
}

// keyChoice returns the keys that the operands select. --field is the only matcher allowed with them.
func (r *acceptRun) keyChoice(args []string) (choice records.KeyChoice, err error) {
	if len(args) == 0 {
		return choice, nil
	}
	others := *r.match
	others.Field = nil
	if others.String() != "" || len(r.match.Field) > 1 {
		return choice, errors.New("a resource goes with one --field, and no other matcher; to combine matchers, use --resource")
	}
	choice.Key = strings.Join(args[1:], "")
	if len(r.match.Field) == 1 {
		err = (*fieldFlag)(&choice.Field).Set(string(r.match.Field[0]))
	}
	if err != nil {
		return choice, fmt.Errorf("--field: %w", err)
	}
	return choice, nil
}

func (r *acceptRun) acceptMatching(ctx context.Context, a *app.App, terms engine.Terms) ([]wire.View, error) {
	findings, err := r.selectFindings(ctx, a, r.match)
	if err != nil {
		return nil, err
	}
	matched := len(findings)
	findings = slices.DeleteFunc(findings, func(f query.ShownFinding) bool { return f.Waiting })
	if left := matched - len(findings); left > 0 {
		r.warnf("leaving out %s whose latest value is pending", plural.Of(left, "finding"))
	}
	if len(findings) == 0 {
		return nil, errors.New(`no open or muted finding matches; "status --all" shows them`)
	}
	for _, f := range findings {
		r.forecasts[resourceKey{f.Resource, f.Source.Ref}] = f.Fix.AfterAccept
	}
	chosen := chosenOf(findings)
	what := plural.Of(len(findings), "finding") + " on " + plural.Of(len(chosen), "resource") + untilText(terms.Until)
	if r.yes {
		r.progress.println("Accepting " + what + ".")
	} else if !r.confirm("Accept " + what + "?") {
		return nil, errors.New(`nothing was accepted; answer "y", or add --yes`)
	}
	accepted, err := a.Admin.AcceptAll(ctx, chosen, terms)
	if changed := len(findings) - len(accepted); changed > 0 && err == nil {
		r.warnf("%s changed meanwhile, and %s not accepted", plural.Of(changed, "finding"), isOrAre(changed))
	}
	return accepted, err
}

func chosenOf(findings []query.ShownFinding) admin.Chosen {
	chosen := admin.Chosen{}
	for _, f := range findings {
		chosen[f.Record] = append(chosen[f.Record], *f.Source)
	}
	return chosen
}

func untilText(until time.Time) string {
	if until.IsZero() {
		return ""
	}
	return " until " + until.Format(time.RFC3339)
}

// printEach prints findings as JSON, or else a sentence for each.
func (r *acceptRun) printEach(findings []wire.View, sentence func(wire.View) string) error {
	if *r.format == asJSON {
		return r.printJSON(map[string][]wire.View{"findings": append([]wire.View{}, findings...)})
	}
	for _, f := range findings {
		r.printf("%s\n", printable(sentence(f)))
	}
	return nil
}
