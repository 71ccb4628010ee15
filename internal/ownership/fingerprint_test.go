package ownership_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/seeded"
)

func TestAFingerprintMatchesOnlyWhatChangesNothing(t *testing.T) {
	values, matched := rapid.SampledFrom([]string{"", "env=prod", "env=dev"}), 0
	anyEvent := rapid.Custom(func(t *rapid.T) ownership.Observation {
		prior := values.Draw(t, "prior")
		o := event(rapid.IntRange(1, 20).Draw(t, "at"), prior, rapid.SampledFrom([]string{prior, prior, "env=test", gone}).Draw(t, "current"))
		o.Ancestors = []string{rapid.SampledFrom([]string{"projects/1", "projects/1", "projects/2"}).Draw(t, "project")}
		if rapid.Bool().Draw(t, "confirmed") {
			o.Confirmed = []label.Field{labels}
		}
		return o
	})
	kinds := rapid.SampledFrom([]ownership.FileKind{ownership.State, ownership.AppliedState, ownership.RefreshedState})
	seeded.Check(t, func(t *rapid.T) {
		var r ownership.Ledger
		for range 30 {
			if rapid.IntRange(0, 4).Draw(t, "step") == 0 {
				r.Learn(ownership.File{
					Kind: kinds.Draw(t, "kind"), Stack: "prod", Written: minute(rapid.IntRange(1, 20).Draw(t, "written")),
					Declarations: []ownership.Declaration{block("a", values.Draw(t, "declared"))},
				}, minute(30))
				continue
			}
			o := anyEvent.Draw(t, "event")
			matches := r.Fingerprint().Matches(o)
			changed := r.Observe(o, minute(30))
			if matches && changed {
				t.Fatalf("the fingerprint matched %+v, which changed the record", o)
			} else if matches {
				matched++
			}
		}
	})
	if matched == 0 {
		t.Error("the fingerprint never matched")
	}
}
