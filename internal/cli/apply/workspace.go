package apply

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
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
	dataDir := cmp.Or(getenv("TF_DATA_DIR"), ".terraform")
	if !filepath.IsAbs(dataDir) {
		dataDir = filepath.Join(c.Dir, dataDir)
	}
	selected, _ := os.ReadFile(filepath.Join(dataDir, "environment")) // there is none until a workspace is selected
	named := cmp.Or(getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)))
	if c.runsHooks { // a Terragrunt unit's configuration may choose another
		return named
	}
	return cmp.Or(named, "default")
}
