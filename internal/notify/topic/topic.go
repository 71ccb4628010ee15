// Package topic publishes notices to a Pub/Sub topic.
package topic

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cloud.google.com/go/pubsub/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/wire"
)

// retryFor bounds the client's own retries, which outlive the caller's context and hold up Stop.
const retryFor = 20 * time.Second

// Topic is an alert.Publisher. It is safe for concurrent use.
type Topic struct {
	publisher *pubsub.Publisher
}

// New returns the topic of that name, as projects/P/topics/T. Call Stop when done with it.
func New(client *pubsub.Client, name string) *Topic {
	p := client.Publisher(name)
	p.EnableMessageOrdering = true
	p.PublishSettings.CountThreshold = 1 // every caller waits for its result, so a batch is only a delay
	p.PublishSettings.Timeout = retryFor
	return &Topic{publisher: p}
}

// Publish sends a notice, ordered by its resource, and waits until Pub/Sub has it.
func (t *Topic) Publish(ctx context.Context, notice wire.Notice) error {
	key := orderingKey(notice)
	// A failure pauses its key, even one that comes after its caller has stopped waiting, so the
	// time to resume is here. Order is safe: the outbox sends nothing past an undelivered notice.
	t.publisher.ResumePublish(key)
	return t.send(ctx, &pubsub.Message{Data: notice.JSON(), Attributes: attributes(notice), OrderingKey: key})
}

// Send publishes a message as it is, in no order, and waits until Pub/Sub has it.
func (t *Topic) Send(ctx context.Context, data []byte, attributes map[string]string) error {
	return t.send(ctx, &pubsub.Message{Data: data, Attributes: attributes})
}

// Stop waits for messages in flight and releases the topic's goroutines. It leaves the client open.
func (t *Topic) Stop() { t.publisher.Stop() }

func (t *Topic) send(ctx context.Context, message *pubsub.Message) error {
	_, err := t.publisher.Publish(ctx, message).Get(ctx)
	if err == nil {
		return nil
	}
	var fix string
	ofDestination := true
	switch code := status.Code(err); {
	case code == codes.NotFound:
		fix = "the topic does not exist: create it, or correct its name"
	case code == codes.PermissionDenied:
		fix = "permission denied: grant this account roles/pubsub.publisher on the topic"
	case code == codes.InvalidArgument, errors.Is(err, pubsub.ErrOversizedMessage):
		ofDestination = false
		fix = status.Convert(err).Message() + ": check that the name is projects/P/topics/T, and that the topic's schema and size limit allow the message"
	default:
		return fmt.Errorf("publishing to %s: %w", t.publisher, err)
	}
	return &alert.Failure{Cause: fmt.Sprintf("publishing to %s: %s", t.publisher, fix), Permanent: true, OfDestination: ofDestination}
}
