package ingest_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
)

// silentTopic is a deployment whose only destination never answers.
type silentTopic struct{}

func (t silentTopic) Endpoint(name string, _ policy.Destination) (outbox.Endpoint, error) {
	if name != policy.NoticeTopic {
		return outbox.Endpoint{}, &alert.Failure{Cause: "it is not configured", Permanent: true}
	}
	return outbox.Endpoint{Publisher: t}, nil
}

func (silentTopic) Publish(ctx context.Context, _ wire.Notice) error {
	<-ctx.Done()
	return ctx.Err()
}

func (s *sampler) slowTopic() {
	synctest.Test(s.T, func(t *testing.T) {
		server := app.Wire(app.Options{Store: s.Meter, Clock: s.Rig, Endpoints: silentTopic{}, IsServer: true})
		s.Must(server.Ingest.Outbox.SendProbe(t.Context(), "slow", policy.Default()))
	})
}
