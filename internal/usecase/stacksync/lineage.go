package stacksync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

var errKnownLineage = errors.New("this state is already known")

// checkStateFollows refuses a state of another lineage, or an older one than the stack has.
func (y *syncer) checkStateFollows(st *stacks.Stack) error {
	doc, generation := y.request.Document, y.request.object.Generation
	bothHaveLineage := doc.Lineage != "" && st.Lineage != ""
	pulumiTime := func(serial int64) string { return time.Unix(0, serial).UTC().Format(time.RFC3339) }
	switch {
	case generation != 0 && generation != st.NextState().Generation:
		return records.ErrSuperseded
	case generation != 0:
		// What a source holds is the stack's state, even if it was restored or begun anew.
	case y.request.Force, !bothHaveLineage:
	case doc.Lineage != st.Lineage:
		return fmt.Errorf("stack %q holds a different state (lineage %s, and this is %s); name another with --stack, or replace it with --force",
			y.report.Stack, st.Lineage, doc.Lineage)
	case y.request.Current:
		// Its backend has gone back to an older state, as "pulumi stack import" makes it do.
	case doc.Serial < st.Serial && doc.Tool == ownership.Pulumi:
		return fmt.Errorf("it is older than the state that stack %q has (of %s, and this is of %s); sync the newest, or go back with --force",
			y.report.Stack, pulumiTime(st.Serial), pulumiTime(doc.Serial))
	case doc.Serial < st.Serial:
		return fmt.Errorf("it is older than the state that stack %q has (serial %d, and this is %d); sync the newest, or go back with --force",
			y.report.Stack, st.Serial, doc.Serial)
	}
	return nil
}

// checkLineageIsUnique keeps one state from silently getting two names.
func (y *syncer) checkLineageIsUnique(ctx context.Context) error {
	req := y.request
	if req.Document.Lineage == "" || req.Force {
		return nil
	}
	known, err := y.service.Stacks.WithLineage(ctx, req.Document.Lineage)
	if err != nil || len(known) == 0 {
		return err
	}
	if slices.ContainsFunc(known, func(st *stacks.Stack) bool { return st.Name == req.Stack }) {
		return nil
	}
	other := y.policy.Alias(known[len(known)-1].Name)
	if req.isHosted {
		return fmt.Errorf(`%w as stack %q; run "forget --stack" for that one and sync again, or use --force if this is a copy`, errKnownLineage, other)
	}
	if req.unattended {
		y.service.Log.WarnContext(ctx, "two stacks share a lineage; if they are one state, forget the other", "stack", req.Stack, "other", other)
		return nil
	}
	return fmt.Errorf("%w as stack %q; sync it with that name, forget that stack, or use --force if this is a copy", errKnownLineage, other)
}
