package remedy

import (
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// knownValue returns the value that ends a breach, if nobody has to choose one.
func knownValue(r *engine.Required) (string, bool) {
	switch {
	case r.Found != nil:
		return r.Found.Value, true
	case len(r.Values) == 1 && !r.Contested:
		return r.Values[0], true
	}
	return "", false
}

// adviceOnBreach sends a fix that no command makes to where the label comes from.
func adviceOnBreach(f engine.Finding) string {
	defaults := "default_labels"
	if f.Tool == ownership.Pulumi {
		defaults = "defaultLabels"
	}
	var warning string
	if f.Immutable {
		warning = " That apply can destroy and recreate the resource, since the provider may not change its labels in place."
	}
	_, isKnown := knownValue(f.Required)
	switch place := f.Required.FixIn; {
	case f.Required.Contested:
		return "No value meets every requirement on this label, so correct the policy."
	case place == engine.InCloud && isKnown:
		return "To fix it, set the label in the Cloud console."
	case place == engine.InCloud:
		return "To fix it, choose a value that the policy allows, and set the label in the cloud."
	case f.Owner == label.Platform && place == engine.InProviderDefaults:
		return "To fix it for the whole stack, correct the provider's " + defaults + ", and apply." + warning
	case f.Found() != nil:
		return "To fix it, give the label the value of its other spelling in the code, and apply." + warning
	case place == engine.InProviderDefaults:
		return "To fix it, set the label in the resource's code and apply, or fix the whole stack with the provider's " + defaults + "." + warning
	}
	return "To fix it, set the label in the resource's code, and apply." + warning
}
