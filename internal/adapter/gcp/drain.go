package gcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"cloud.google.com/go/pubsub/v2"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

// quiet is how long a subscription must give nothing new to count as drained.
const quiet = 5 * time.Second

// Drain offers each message of a pull subscription once, and acknowledges those that take accepts.
// The others are left for the next reader.
func Drain(ctx context.Context, client *pubsub.Client, subscription string, take func(feed.Message) bool) error {
	admin := client.SubscriptionAdminClient
	left := map[string]string{} // ack IDs by message
	lease := func(ctx context.Context, seconds int32, ackIDs []string) error {
		for some := range slices.Chunk(ackIDs, 500) {
			if err := admin.ModifyAckDeadline(ctx, &pubsubpb.ModifyAckDeadlineRequest{Subscription: subscription, AckIds: some, AckDeadlineSeconds: seconds}); err != nil {
				return err
			}
		}
		return nil
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), quiet)
		defer cancel()
		_ = lease(ctx, 0, slices.Collect(maps.Values(left))) // they come back by themselves in any case
	}()
	// A pull that times out on an unreachable service must not pass for an empty subscription.
	if err := reach(ctx, client, subscription); err != nil {
		return fmt.Errorf("reading %s: %w", subscription, err)
	}
	for lastNew := time.Now(); time.Since(lastNew) < quiet; {
		pullCtx, cancel := context.WithTimeout(ctx, quiet)
		pulled, err := admin.Pull(pullCtx, &pubsubpb.PullRequest{Subscription: subscription, MaxMessages: 100})
		timedOut := pullCtx.Err() != nil || status.Code(err) == codes.DeadlineExceeded
		cancel()
		idle := timedOut && ctx.Err() == nil
		if err != nil && !idle {
			return fmt.Errorf("reading %s: %w", subscription, err)
		}
		var all, done []string
		for _, r := range pulled.GetReceivedMessages() {
			all = append(all, r.GetAckId())
		}
		const longest = 600
		if err := lease(ctx, longest, all); err != nil {
			return err
		}
		for _, r := range pulled.GetReceivedMessages() {
			m := r.GetMessage()
			if _, tried := left[m.GetMessageId()]; !tried && take(feed.Message{ID: m.GetMessageId(), Data: m.GetData(), Attributes: m.GetAttributes()}) {
				done, lastNew = append(done, r.GetAckId()), time.Now()
				continue
			} else if !tried {
				lastNew = time.Now()
			}
			left[m.GetMessageId()] = r.GetAckId()
		}
		if len(done) > 0 {
			if err := admin.Acknowledge(ctx, &pubsubpb.AcknowledgeRequest{Subscription: subscription, AckIds: done}); err != nil {
				return err
			}
		}
	}
	return nil
}

func reach(ctx context.Context, client *pubsub.Client, subscription string) error {
	ctx, cancel := context.WithTimeout(ctx, 4*quiet)
	defer cancel()
	_, err := client.SubscriptionAdminClient.GetSubscription(ctx, &pubsubpb.GetSubscriptionRequest{Subscription: subscription})
	if status.Code(err) == codes.PermissionDenied {
		return nil // a subscriber may pull without being allowed to look
	}
	return err
}
