// Package remedy says how to end a finding: commands to paste into a POSIX shell, and the
// resource's page in the Cloud console. It is pure, and runs nothing.
package remedy

import (
	"cmp"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Commands are the ways to end one finding. A way that would not end it is empty.
type Commands struct {
	Apply string `json:"apply,omitzero"`
	// Replaces means that Apply would destroy the resource in code, and create it again.
	Replaces bool   `json:"replaces,omitzero"`
	Gcloud   string `json:"gcloud,omitzero"`
	Accept   string `json:"accept,omitzero"`
}

// For returns the commands that suit a finding on a resource.
func For(resource, assetType string, f engine.Finding) Commands {
	c := Commands{Accept: Accept(resource, f.Ref)}
	if f.Kind == engine.Conflict {
		return c // any command that set a value would satisfy only one of the claims
	}
	repairs := f.NextApply == engine.WillSet || f.NextApply == engine.WillRemove || f.NextApply == engine.WillCreate
	if repairs && f.Address != "" {
		c.Apply, c.Replaces = Apply(f.Tool, f.Address), f.Replaces()
	}
	c.Gcloud, _ = Gcloud(resource, assetType, f.Field, f.Key, f.Expected)
	return c
}

// Apply returns the command that applies one resource's code. For Pulumi, address is the URN.
func Apply(tool ownership.Tool, address string) string {
	if tool == ownership.Pulumi {
		// Unlike Terraform, Pulumi does not look at the cloud unless it is told to.
		return "pulumi up --refresh --target " + shellescape.Quote(address)
	}
	return shellescape.Quote(string(cmp.Or(tool, ownership.Terraform))) + " apply -target=" + shellescape.Quote(address)
}

// Accept returns the command that accepts a key's live value, or with the zero Ref the resource's
// deletion. Its reason is left for the reader to fill in.
func Accept(resource string, ref ownership.Ref) string {
	operands, flags := []string{resource}, "--reason '…'"
	if ref != (ownership.Ref{}) {
		operands = append(operands, ref.Key)
		if ref.Field != ownership.FieldLabels {
			flags = "--field " + shellescape.Quote(string(ref.Field)) + " " + flags
		}
	}
	if strings.HasPrefix(ref.Key, "-") {
		return "drift-sentinel accept " + flags + " -- " + shellescape.QuoteCommand(operands)
	}
	return "drift-sentinel accept " + shellescape.QuoteCommand(operands) + " " + flags
}
