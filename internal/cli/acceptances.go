package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

// chosenAcceptances returns the acceptances that the operands and the matchers select.
func (r *acceptRun) chosenAcceptances(ctx context.Context, a *app.App, args []string) ([]query.ShownAcceptance, error) {
	addOperands(r.match, args)
	if err := r.resolveNames(ctx, a, r.match); err != nil {
		return nil, err
	}
	return a.Query.Acceptances(ctx, *r.match)
}

func (r *acceptRun) listAcceptances(ctx context.Context, a *app.App, args []string) error {
	list, err := r.chosenAcceptances(ctx, a, args)
	switch {
	case err != nil:
		return err
	case *r.format == asJSON:
		return r.printJSON(map[string][]query.ShownAcceptance{"acceptances": list})
	case len(list) == 0:
		r.printf("No acceptance matches.\n")
		return nil
	}
	t := table{{"RESOURCE", "KEY", "ACCEPTED", "STACK", "UNTIL", "BY", "REASON"}}
	for _, accepted := range list {
		f, until := accepted.Finding, "it changes"
		if !accepted.Until.IsZero() {
			until = accepted.Until.UTC().Format(time.RFC3339)
		}
		_, actual := values(f.View)
		t.add(f.Resource, keyName(f.View), actual, f.Stack, until, accepted.By, accepted.Reason)
	}
	r.printTable(t)
	return nil
}

func (r *acceptRun) liftAcceptances(ctx context.Context, a *app.App, args []string) error {
	list, err := r.chosenAcceptances(ctx, a, args)
	if err != nil {
		return err
	} else if len(list) == 0 {
		return errors.New(`no acceptance matches; "accept --list" shows them`)
	}
	var findings []query.ShownFinding
	for _, accepted := range list {
		findings = append(findings, accepted.Finding)
	}
	lifted, err := a.Admin.LiftAcceptances(ctx, chosenOf(findings))
	if err != nil {
		return err
	}
	return r.printEach(lifted, func(f wire.View) string {
		return fmt.Sprintf("Lifted the acceptance of %s on %s.", keyName(f), f.Resource)
	})
}
