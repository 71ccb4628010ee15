package apply

import (
	"cmp"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/tfcode"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

// Workspace returns the Terraform workspace or the Pulumi stack that the command acts on, or "" if
// that is not known.
func (c *Command) Workspace(getenv func(string) string) string {
	if c.Tool == ownership.Pulumi {
		if i := slices.Index(c.context, "--stack"); i >= 0 {
			return c.context[i+1]
		}
		return getenv(statefile.PulumiVariable("stack"))
	}
	named := tfcode.SelectedWorkspace(c.Dir, getenv)
	if c.runsHooks { // a Terragrunt unit's configuration may choose another
		return named
	}
	return cmp.Or(named, "default")
}
