package ingest_test

import (
	"fmt"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// foldedAuthors leaves what audit entries tell of changes, in a record's log and in its base.
func (s *sampler) foldedAuthors() {
	s.Pass(-3 * time.Hour)
	defer s.advanceTo(rig.Start)
	s.toolsWrites()
	s.stateAmidEdits()
	s.viewAfterState()
}

// viewAfterState has the feed date a run's write after that run's state.
func (s *sampler) viewAfterState() {
	s.exec("polled", ownership.UnknownRun, bucketBlocks("polled")...)
	s.Edit("polled", "team", "billing")
	s.Pass(time.Minute)
	hold := s.Sync.Hold("polled", ownership.UnknownRun)
	s.Must(hold.Renew(s.Context()))
	s.callWith(rig.Terraform, "polled")
	s.sync(stacksync.Request{Stack: "polled", Written: s.Now(), Applied: true}, s.stateOf("polled", bucketBlock("polled", withTeam("web"))))
	s.Must(hold.Release(s.Context(), false))
	s.Pass(time.Minute)
	s.Edit("polled", "team", "web")
}

func (s *sampler) callWith(agent, name string) {
	s.Helper()
	s.Pass(time.Second)
	s.Must(s.Ingest.Process(s.Context(), s.CallWith(agent, name, "ci@example.com")))
}

// toolsWrites has a run change an ignored key of two buckets. One then has more calls than a record keeps.
func (s *sampler) toolsWrites() {
	names, ignores := []string{"written", "much-called"}, ownership.Ignores{}
	for _, name := range names {
		ignores[bucketType+"."+name] = map[label.Field]ownership.Ignore{label.FieldLabels: {Keys: label.Patterns{"team"}}}
		s.Edit(name, "goog-counter", "0")
	}
	s.sync(stacksync.Request{Stack: "writing", Workspace: "prod", Written: s.Now(), Code: &iac.Code{Ignores: ignores}}, s.stateOf("writing", bucketBlocks(names...)...))
	s.Pass(time.Minute)
	hold := s.Sync.Hold("writing", ownership.UnknownRun)
	s.Must(hold.Renew(s.Context()))
	for _, name := range names {
		s.callWith(rig.Terraform, name)
		s.Edit(name, "team", "web")
	}
	s.sync(stacksync.Request{Stack: "writing", Written: s.Now()}, s.stateOf("writing", bucketBlock("written", withTeam("web")), bucketBlock("much-called", withTeam("web"))))
	s.Must(hold.Release(s.Context(), false))
	s.Pass(time.Minute)
	for i := range 70 {
		s.callWith(rig.Gcloud, "much-called")
		s.Edit("much-called", "goog-counter", fmt.Sprint(i+1))
	}
}

// stateAmidEdits has a state written after someone's call, and before the feed's date for that change.
func (s *sampler) stateAmidEdits() {
	s.exec("amid", ownership.UnknownRun, bucketBlocks("amid-edits")...)
	prior := s.asset("//storage.googleapis.com/amid-edits", bucketAsset, "projects/1", object{"labels": rig.Declared()})
	s.send(object{"asset": prior})
	s.Pass(time.Minute)
	s.callWith(rig.Gcloud, "amid-edits")
	s.exec("amid", ownership.UnknownRun, bucketBlock("amid-edits", withTeam("data")))
	s.send(object{"priorAsset": prior, "asset": s.asset("//storage.googleapis.com/amid-edits", bucketAsset, "projects/1", object{"labels": withTeam("data")})})
}

// unfinishedOperation leaves the first entry of a long operation.
func (s *sampler) unfinishedOperation() {
	s.send(object{
		"logName": "projects/example-prod/logs/cloudaudit.googleapis.com%2Factivity", "timestamp": s.Now(),
		"operation": object{"id": "operation-3", "first": true},
		"protoPayload": object{
			"serviceName": "container.googleapis.com", "methodName": "google.container.v1.ClusterManager.SetLabels",
			"resourceName": "projects/example-prod/zones/z/clusters/relabelled", "authenticationInfo": object{"principalEmail": "ops@example.com"},
		},
	})
}
