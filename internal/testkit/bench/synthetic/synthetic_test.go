package synthetic_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
)

// Cut to whole seconds, an edit could be dated before the state that it follows, and would not be drift.
func TestAnEditKeepsItsFractionOfASecond(t *testing.T) {
	before := synthetic.Applied(0)
	after := before.Relabelled().At(synthetic.Created.Add(250 * time.Millisecond))
	const want = "2026-01-05T10:00:00.25Z"
	for name, message := range map[string]string{
		"asset":       after.Asset(),
		"feed window": strings.Replace(string(synthetic.Change(before, after)), after.Asset(), "{}", 1),
		"audit entry": string(after.Audit()),
	} {
		if !strings.Contains(message, want) {
			t.Errorf("the %s is not dated %s:\n%s", name, want, message)
		}
	}
}
