package rig

import (
	"fmt"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/hostedtest"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// UseHosted points the rig at hosted services, with a grace period of five minutes.
func (r *Rig) UseHosted(services ...*hostedtest.Server) {
	r.Options.Grace.Period = 5 * time.Minute
	r.Options.Getenv = func(name string) (value string) {
		for _, s := range services {
			value += s.Env[name]
		}
		return value
	}
	r.UseCases = app.Wire(r.Options)
}

// SyncURL does what "sync URL" does.
func (r *Rig) SyncURL(url string) {
	r.Helper()
	listed := r.Now()
	found, err := r.Sync.Locations(r.Context(), url)
	r.Must(err)
	r.Must(r.Sync.Watch(r.Context(), url, found, listed))
	for _, at := range found {
		_, err := r.Sync.SyncLocation(r.Context(), stacksync.Request{}, at)
		r.Must(err)
	}
}

// PulumiState is what Pulumi Cloud would export of a bucket. It has a secret that is no label.
func (r *Rig) PulumiState(l Labels, name string) string {
	return fmt.Sprintf(`{"version": 3, "deployment": {"manifest": {"time": %q}, "secrets_providers": {"type": "service"}, "resources": [{
		"urn": "urn:pulumi:prod::%s::gcp:storage/bucket:Bucket::%[2]s", "custom": true, "id": %[2]q, "type": "gcp:storage/bucket:Bucket",
		"inputs": {"name": %[2]q, "labels": %[3]s, "encryptionKey": %[5]s},
		"outputs": {"name": %[2]q, "labels": %[3]s, "pulumiLabels": %[4]s, "effectiveLabels": %[4]s}}]}}`,
		r.Now().Format(time.RFC3339Nano), name, docs.Encode(Labels{"team": l["team"]}), hostedtest.Secret(l), hostedtest.Secret("password"))
}
