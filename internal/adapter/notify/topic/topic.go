// Package topic publishes notices to a Pub/Sub topic.
package topic

import (
	"context"
	"fmt"
	"time"

	"cloud.google.com/go/pubsub/v2"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
)

// retryFor bounds the client's own retries.
const retryFor = 20 * time.Second

// Topic is an alert.Publisher. It is safe for concurrent use.
type Topic struct {
	client *pubsub.Client
	name   string
}

// New returns the topic of that name, as projects/P/topics/T.
func New(client *pubsub.Client, name string) *Topic {
	return &Topic{client, client.Publisher(name).String()}
}

// Publish sends a notice, ordered by its resource, and waits until Pub/Sub has it.
func (t *Topic) Publish(ctx context.Context, notice wire.Notice) error {
	return t.send(ctx, &pubsubpb.PubsubMessage{Data: notice.JSON(), Attributes: attributes(notice), OrderingKey: orderingKey(notice)})
}

// Send publishes a message as it is, in no order, and waits until Pub/Sub has it.
func (t *Topic) Send(ctx context.Context, data []byte, attributes map[string]string) error {
	return t.send(ctx, &pubsubpb.PubsubMessage{Data: data, Attributes: attributes})
}

// send makes the call itself, since a pubsub.Publisher goes on in the background after its caller has given up.
func (t *Topic) send(ctx context.Context, message *pubsubpb.PubsubMessage) error {
	ctx, cancel := context.WithTimeout(ctx, retryFor)
	defer cancel()
	_, err := t.client.TopicAdminClient.Publish(ctx, &pubsubpb.PublishRequest{Topic: t.name, Messages: []*pubsubpb.PubsubMessage{message}})
	if err == nil {
		return nil
	}
	var fix string
	ofDestination := true
	switch status.Code(err) {
	case codes.NotFound:
		fix = "the topic does not exist: create it, or correct its name"
	case codes.PermissionDenied:
		fix = "permission denied: grant this account roles/pubsub.publisher on the topic"
	case codes.InvalidArgument:
		ofDestination = false
		fix = status.Convert(err).Message() + ": check that the name is projects/P/topics/T, and that the topic's schema and size limit allow the message"
	default:
		return fmt.Errorf("publishing to %s: %w", t.name, err)
	}
	return &alert.Failure{Cause: fmt.Sprintf("publishing to %s: %s", t.name, fix), Permanent: true, OfDestination: ofDestination}
}
