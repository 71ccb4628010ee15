package apply

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"io/fs"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
)

// What is read of the Plan message in planfile.proto, where Terraform and OpenTofu agree or use different numbers.
const (
	versionField       = 1
	targetsField       = 5
	excludesField      = 6 // OpenTofu's
	modeField          = 17
	deferredField      = 27 // Terraform's
	actionTargetsField = 32 // Terraform's

	planVersion     = 3
	refreshOnlyMode = 2
)

// Inspect says what the command will do, and returns the saved plan that it applies, if any. Ask
// before the run, since a saved plan can no longer be shown once it is applied.
func (c *Command) Inspect(ctx context.Context) (Kind, *iac.Document) {
	planMayChangeKind := c.kind != Other && c.kind != ReadOnly
	if !planMayChangeKind || c.savedPlan == "" {
		return c.kind, nil
	}
	plan, err := c.showPlan(ctx)
	if err != nil {
		c.PlanErr = err
		return Other, nil
	}
	kind, isKnown := kindOfPlanFile(c.planPath(ctx))
	if !isKnown {
		kind = kindOfShownPlan(plan)
	}
	if kind == Other {
		return Other, nil
	}
	return kind, plan
}

// showPlan reads the saved plan, and keeps its variables for the commands that follow.
func (c *Command) showPlan(ctx context.Context) (plan *iac.Document, err error) {
	err = c.askTerraform(ctx, "show", []string{"-json", c.savedPlan}, func(out io.Reader) error {
		var text bytes.Buffer
		plan, err = c.readDocument(io.TeeReader(out, &text))
		if err == nil {
			c.variables.planned, err = plannedVariables(text.Bytes())
		}
		return err
	})
	return plan, err
}

// planPath finds the saved plan, which is named from where Terraform runs. It is "" if that is not known.
func (c *Command) planPath(ctx context.Context) string {
	if filepath.IsAbs(c.savedPlan) {
		return c.savedPlan
	}
	module := *c
	if c.runsHooks && module.findModule(ctx) != nil {
		return ""
	}
	return filepath.Join(module.Dir, c.savedPlan)
}

// kindOfPlanFile reads how a plan was made from its file, since OpenTofu's JSON does not say. A file that
// is encrypted, or only names a run in a hosted service, does not tell.
func kindOfPlanFile(path string) (_ Kind, isKnown bool) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return Other, false
	}
	defer archive.Close()
	message, err := fs.ReadFile(archive, "tfplan")
	if err != nil {
		return Other, false
	}
	var version, mode uint64
	var isNarrowed, invokesActions bool
	for len(message) > 0 {
		field, _, length := protowire.ConsumeField(message)
		if length < 0 {
			return Other, false
		}
		value := message[protowire.SizeTag(field):length]
		message = message[length:]
		switch field {
		case versionField:
			version, _ = protowire.ConsumeVarint(value)
		case modeField:
			mode, _ = protowire.ConsumeVarint(value)
		case targetsField, excludesField, deferredField:
			isNarrowed = true
		case actionTargetsField:
			invokesActions = true
		}
	}
	switch {
	case version != planVersion:
		return Other, false
	case mode == refreshOnlyMode && !invokesActions:
		return Refresh, true
	case isNarrowed, invokesActions:
		return Other, true
	}
	return FullApply, true
}

// kindOfShownPlan goes by the resources that a plan lists.
func kindOfShownPlan(plan *iac.Document) Kind {
	switch {
	case plan.MayBeComplete:
		return FullApply
	case plan.RefreshOnly:
		return Refresh
	}
	return Other
}
