package remedy

import (
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// valueToChoose stands for a value that someone has to choose. Google refuses it, since it is in
// upper case; Kubernetes does not.
const valueToChoose = "VALUE"

// forBreach sends the fix to where the label comes from.
func forBreach(resource, assetType string, f engine.Finding) Commands {
	defaults := "default_labels"
	if f.Tool == ownership.Pulumi {
		defaults = "defaultLabels"
	}
	var warning string
	if f.Immutable {
		warning = " That apply can destroy and recreate the resource, since the provider may not change its labels in place."
	}
	switch place := f.Required.FixIn; {
	case place == engine.InResource:
		return Commands{Advice: "To fix it, set the label in the resource's code, and apply." + warning}
	case place == engine.InProviderDefaults && f.Owner == label.Platform:
		return Commands{Advice: "To fix it for the whole stack, correct the provider's " + defaults + ", and apply." + warning}
	case place == engine.InProviderDefaults:
		return Commands{Advice: "To fix it, set the label in the resource's code and apply, or fix the whole stack with the provider's " + defaults + "." + warning}
	}
	c := direct(resource, assetType, []Edit{{f.Ref, label.Holding(valueToChoose)}})
	c.Advice = "Put the right value in place of " + valueToChoose + "."
	if c.Direct() == "" {
		c.Advice = "To fix it, set the label in the Cloud console."
	}
	return c
}
