package deploy

import (
	"slices"
	"testing"
)

// Google accepts these requests in any order, and then fails the build, a query or the feed.
func TestFirstApplyWaitsForIndexesAndGrants(t *testing.T) {
	const pause = "time_sleep.build_grants"
	eachExample(t, func(t *testing.T, d *deployment) {
		d.one(t, function).expectAfter(t, "google_firestore_field.this", pause)
		d.one(t, pause).expectAfter(t,
			"google_project_iam_member.build_logs",
			"google_project_iam_member.build_reads_source",
			"google_artifact_registry_repository_iam_member.build_pushes",
		)
		for _, feed := range d.all(t, "_feed") {
			feed.expectAfter(t, "google_project_iam_member.asset_agent")
		}
	})
}

func (r resource) expectAfter(t *testing.T, addresses ...string) {
	t.Helper()
	for _, address := range addresses {
		if !slices.Contains(r.DependsOn, modulePrefix+address) {
			t.Errorf("%s does not wait for %s", r.Address, address)
		}
	}
}
