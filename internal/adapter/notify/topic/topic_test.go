package topic_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"cloud.google.com/go/pubsub/v2"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"cloud.google.com/go/pubsub/v2/pstest"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/notify/topic"
	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
)

const (
	name   = "projects/demo/topics/notices"
	bucket = "//storage.googleapis.com/invoices"
)

// connect returns a Pub/Sub on loopback, and a Topic that it does not have yet.
func connect(t *testing.T) (*pstest.Server, *topic.Topic) {
	t.Helper()
	t.Setenv("PUBSUB_EMULATOR_HOST", "")
	server := pstest.NewServerWithAddress("127.0.0.1:0")
	t.Cleanup(func() { _ = server.Close() })
	conn, err := grpc.NewClient(server.Addr, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	client, err := pubsub.NewClient(t.Context(), "demo", option.WithGRPCConn(conn), option.WithoutAuthentication())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return server, topic.New(client, name)
}

func create(t *testing.T, server *pstest.Server) {
	t.Helper()
	if _, err := server.GServer.CreateTopic(t.Context(), &pubsubpb.Topic{Name: name}); err != nil {
		t.Fatal(err)
	}
}

func opened(resource string) wire.Notice {
	return wire.Of(engine.Notice{
		Type: engine.Opened, Sequence: 3, Resource: resource, AssetType: "storage.googleapis.com/Bucket", Project: "shop",
		Findings: []engine.Finding{{Verdict: engine.Verdict{Severity: engine.Info, Stack: "billing"}}, {Verdict: engine.Verdict{Severity: engine.Drift, Stack: "other"}}},
	})
}

func published(t *testing.T, notice wire.Notice) *pstest.Message {
	t.Helper()
	server, notices := connect(t)
	create(t, server)
	if err := notices.Publish(t.Context(), notice); err != nil {
		t.Fatal(err)
	}
	return server.Messages()[0]
}

func TestANoticeCanBeFilteredAndIsOrderedByResource(t *testing.T) {
	notice := opened(bucket)
	got := published(t, notice)
	want := map[string]string{
		"schema": "1", "id": notice.ID, "type": "opened", "severity": "drift", "sequence": "3",
		"resource": bucket, "asset_type": "storage.googleapis.com/Bucket", "project": "shop", "stack": "billing",
	}
	if diff := cmp.Diff(want, got.Attributes); diff != "" {
		t.Errorf("attributes (-want +got):\n%s", diff)
	}
	if got.OrderingKey != bucket || string(got.Data) != string(notice.JSON()) {
		t.Errorf("got key %q and data %s", got.OrderingKey, got.Data)
	}
}

func TestAStacksHealthIsOrderedByStack(t *testing.T) {
	got := published(t, wire.Of(engine.Notice{Type: engine.Health, Health: &engine.StackHealth{Stack: "billing", State: engine.Missing}}))
	if _, hasResource := got.Attributes["resource"]; hasResource || got.Attributes["stack"] != "billing" || got.OrderingKey != "billing" {
		t.Errorf("got key %q and attributes %v", got.OrderingKey, got.Attributes)
	}
}

func TestALongNameStaysWithinPubSubsLimits(t *testing.T) {
	got := published(t, opened(bucket+strings.Repeat("é", 1000)))
	for _, text := range []string{got.OrderingKey, got.Attributes["resource"]} {
		if text == "" || len(text) > 1024 || !utf8.ValidString(text) {
			t.Errorf("Pub/Sub would not take %q", text)
		}
	}
}

func TestAFailureDoesNotPauseItsResourceForGood(t *testing.T) {
	server, notices := connect(t)
	err := notices.Publish(t.Context(), opened(bucket))
	if f, ok := errors.AsType[*alert.Failure](err); !ok || !f.Permanent || !strings.Contains(f.Cause, name+": the topic does not exist") {
		t.Fatalf("publishing to no topic: %v", err)
	}
	create(t, server)
	if err := notices.Publish(t.Context(), opened(bucket)); err != nil || len(server.Messages()) != 1 {
		t.Errorf("once it exists: %v, and %d messages", err, len(server.Messages()))
	}
}

func TestOnlyWhatAPersonMustMendIsPermanent(t *testing.T) {
	for code, permanent := range map[codes.Code]bool{codes.PermissionDenied: true, codes.InvalidArgument: true, codes.Unauthenticated: false} {
		server, notices := connect(t)
		create(t, server)
		server.SetAutoPublishResponse(false)
		server.AddPublishResponse(nil, status.Error(code, "no"))
		err := notices.Publish(t.Context(), opened(bucket))
		if f, ok := errors.AsType[*alert.Failure](err); err == nil || (ok && f.Permanent) != permanent {
			t.Errorf("%s: got %v, want permanent to be %t", code, err, permanent)
		}
	}
}

func TestNothingIsRetriedAfterTheCallerHasGivenUp(t *testing.T) {
	server, notices := connect(t)
	create(t, server)
	server.SetAutoPublishResponse(false)
	for range 50 {
		server.AddPublishResponse(nil, status.Error(codes.Unavailable, "no"))
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if err := notices.Publish(ctx, opened(bucket)); err == nil {
		t.Fatal("it was published")
	}
	// With the same ordering key, a notice that was still being retried would arrive first.
	server.SetAutoPublishResponse(true)
	later := opened(bucket)
	later.ID = "later"
	if err := notices.Publish(t.Context(), later); err != nil {
		t.Fatal(err)
	}
	if got := server.Messages(); len(got) != 1 {
		t.Errorf("%d messages, want only the later one", len(got))
	}
}

func TestSendLeavesAMessageAsItIs(t *testing.T) {
	server, notices := connect(t)
	create(t, server)
	if err := notices.Send(t.Context(), []byte("data"), map[string]string{"k": "v"}); err != nil {
		t.Fatal(err)
	}
	if got := server.Messages()[0]; string(got.Data) != "data" || len(got.Attributes) != 1 || got.Attributes["k"] != "v" || got.OrderingKey != "" {
		t.Errorf("got %+v", got)
	}
}
