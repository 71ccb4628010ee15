package remedy

import (
	"cmp"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// apply returns the command that applies one resource's code.
func apply(v engine.Verdict) string {
	if v.Tool == ownership.Pulumi {
		// Unlike Terraform, Pulumi does not look at the cloud unless it is told to.
		return "pulumi up --refresh" + pulumiStackFlag(v.Workspace, v.Address) + " --target " + shellescape.Quote(v.Address)
	}
	return terraform(v.Tool, v.Workspace) + " apply -target=" + shellescape.Quote(v.Address)
}

// plan returns the command that syncs a plan of a whole stack. A targeted one could not show that
// the code has dropped a resource.
func plan(a engine.Adopter) string {
	sync := " | drift-sentinel sync --stack " + shellescape.Quote(a.Stack) + " -"
	if a.Tool == ownership.Pulumi {
		return "pulumi preview --refresh --json --show-sames --show-secrets" + pulumiStackFlag(a.Workspace, a.Address) + sync
	}
	program := terraform(a.Tool, a.Workspace)
	return program + " plan -out=drift.tfplan && " + program + " show -json drift.tfplan" + sync
}

// terraform starts a command of Terraform or OpenTofu. Unlike "workspace select", the variable leaves
// the directory's selection as it was.
func terraform(tool ownership.Tool, workspace string) string {
	program := shellescape.Quote(string(cmp.Or(tool, ownership.Terraform)))
	if workspace == "" {
		return program
	}
	return "TF_WORKSPACE=" + shellescape.Quote(workspace) + " " + program
}

// pulumiStackFlag selects a stack by the name that is known for it, or else by the one in a URN.
func pulumiStackFlag(name, urn string) string {
	inURN, _, _ := strings.Cut(strings.TrimPrefix(urn, "urn:pulumi:"), "::")
	return " --stack " + shellescape.Quote(cmp.Or(name, inURN))
}

// whatIsInDoubt explains why a plan must come before any fix.
func whatIsInDoubt(f engine.Finding) string {
	const adopted = "The code may have adopted a change to this key: a run that may have been an apply left the change in the state. Putting the old value back could undo what the code wants."
	const dropped = "The code may have adopted the deletion: a run that may have been an apply left the resource out of the state."
	switch {
	case f.Kind != engine.Deleted:
		return adopted
	case f.Doubt().Tool == ownership.Pulumi: // a preview does not say that it covers its whole stack
		return dropped + " If a preview does not create it again, accept the deletion."
	}
	return dropped
}
