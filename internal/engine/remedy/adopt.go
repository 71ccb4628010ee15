package remedy

import (
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// WhyNotAdoptable says why no edit of any code can make it want a finding's live value, or returns "".
func WhyNotAdoptable(f engine.Finding) string {
	switch {
	case f.Kind == engine.Deleted:
		return "the resource is gone; take it out of the code by hand"
	case f.Kind.IsBreach():
		return "it breaches the policy, which adopting would not mend"
	case f.Kind == engine.Conflict, len(f.Others) > 0:
		return "several claims set it, and they must agree; edit them by hand"
	case f.Tool == ownership.Pulumi:
		return "a Pulumi program cannot be edited"
	case f.Actual.Value.IsRedacted(), f.Expected.Value.IsRedacted():
		return "its value is sensitive"
	case f.Actual.IsEmpty():
		return "its value is empty, which an apply may not send"
	case !f.Actual.Value.Whole():
		return "its value is over 1 KiB, so only part of it was kept"
	case f.Replaces(), f.MayReplace():
		return "a change to this map in code can make the next apply replace the resource"
	case f.Owner == label.Client, f.Owner == label.Service:
		return "a provider or a service sets this key, and not the code"
	}
	return ""
}
