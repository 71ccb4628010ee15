package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"cloud.google.com/go/pubsub/v2"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/api/storage/v1"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/bucket"
	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
)

const (
	// deployed is how many buckets a deployment watches, unless it needs more.
	deployed    = 1000
	stateObject = "estate/default.tfstate"
)

// deployment is a project on the emulators. Its store has synced one stack from a state bucket,
// and has seen each of the stack's buckets as it was applied.
type deployment struct {
	*lab
	app     *app.App
	pubsub  *pubsub.Client
	project string
	buckets int
	state   statefile.Location
	// The IDs of the documents that a bare function reads.
	records []string
	stack   string
}

// deploy makes a deployment, which the caller must close.
func (l *lab) deploy(ctx context.Context, project string, buckets int) (*deployment, error) {
	c, err := l.emulators(ctx)
	if err != nil {
		return nil, err
	}
	// This is where Google's clients look for their emulators.
	if err := errors.Join(os.Setenv("FIRESTORE_EMULATOR_HOST", c.firestore.Host), os.Setenv("PUBSUB_EMULATOR_HOST", c.pubsub.Host)); err != nil {
		return nil, err
	}
	d := &deployment{lab: l, project: project, buckets: buckets}
	d.state, _ = statefile.Locate(project, stateObject)
	env := map[string]string{"FIRESTORE_EMULATOR_HOST": c.firestore.Host, "STORAGE_EMULATOR_HOST": c.storage.Host}
	d.app, err = app.Open(ctx, app.Config{Store: "firestore://" + project, Getenv: func(name string) string { return env[name] }})
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{d.createTopics, d.uploadState, d.fillStore} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, d.app.Close())
		}
	}
	return d, nil
}

func (d *deployment) close() { _ = d.app.Close() }

// Each side publishes to a topic of its own, which has a subscription of the same name.
const noticeTopic, bareTopic = "notices", "bare"

func (d *deployment) topic(id string) string { return "projects/" + d.project + "/topics/" + id }
func (d *deployment) subscription(id string) string {
	return "projects/" + d.project + "/subscriptions/" + id
}

func (d *deployment) createTopics(ctx context.Context) (err error) {
	d.pubsub, err = d.app.Clients.PubSub(d.topic(noticeTopic))
	if err != nil {
		return err
	}
	for _, id := range []string{noticeTopic, bareTopic} {
		if _, err := d.pubsub.TopicAdminClient.CreateTopic(ctx, &pubsubpb.Topic{Name: d.topic(id)}); err != nil {
			return err
		}
		sub := &pubsubpb.Subscription{Name: d.subscription(id), Topic: d.topic(id), AckDeadlineSeconds: 600}
		if _, err := d.pubsub.SubscriptionAdminClient.CreateSubscription(ctx, sub); err != nil {
			return err
		}
	}
	return nil
}

func (d *deployment) uploadState(ctx context.Context) error {
	service, err := storage.NewService(ctx, bucket.Emulator(d.cloud.storage.Host)...)
	if err != nil {
		return err
	}
	if _, err := service.Buckets.Insert(d.project, &storage.Bucket{Name: d.state.Bucket}).Context(ctx).Do(); err != nil {
		return err
	}
	var state bytes.Buffer
	if err := synthetic.WriteState(&state, d.buckets, 1); err != nil {
		return err
	}
	_, err = service.Objects.Insert(d.state.Bucket, &storage.Object{Name: d.state.State}).Media(&state).Context(ctx).Do()
	return err
}

func (d *deployment) fillStore(ctx context.Context) error {
	if err := onboard(ctx, d.app.Options, d.state, d.buckets, synthetic.Applied); err != nil {
		return err
	}
	records, err := d.ids(ctx, "records", d.buckets)
	if err != nil {
		return err
	}
	stacks, err := d.ids(ctx, "stacks", 1)
	if err != nil {
		return err
	}
	d.records, d.stack = records, stacks[0]
	return nil
}

func (d *deployment) ids(ctx context.Context, kind store.Kind, want int) (ids []string, err error) {
	docs, err := d.app.Options.Store.Find(ctx, store.Query{Kind: kind, Limit: want + 1})
	if err != nil {
		return nil, err
	}
	for _, doc := range docs {
		ids = append(ids, doc.ID)
	}
	return ids, expect(string(kind), len(ids), want)
}

// function is the product, set up as the Terraform module sets it up.
func (d *deployment) function() program {
	return program{d.path("function"), append(d.cloud.env(),
		"FUNCTION_TARGET=DriftSentinel", "DRIFT_STORE=firestore://"+d.project, "DRIFT_NOTICE_TOPIC="+d.topic(noticeTopic))}
}

// bare is one of the baselines' functions.
func (d *deployment) bare(target string) program {
	return program{d.path("bare"), append(d.cloud.env(),
		"FUNCTION_TARGET="+target, "PROJECT="+d.project, "TOPIC="+d.topic(bareTopic),
		"STACK="+d.stack, "BUCKET="+d.state.Bucket, "LOCK="+d.state.Lock, "STATE="+d.state.State)}
}

// event returns the push of a change, which either side can take.
func (d *deployment) event(before, after synthetic.Bucket) request {
	return request{d.records[after.Index], synthetic.Push(synthetic.Change(before, after))}
}

// unchanged returns, for each bucket, an event that changes no label.
func (d *deployment) unchanged() []request {
	events := make([]request, deployed)
	for i := range events {
		events[i] = d.event(synthetic.Applied(i), synthetic.Applied(i).Touched())
	}
	return events
}

// expectPublished fails unless a topic has had that many messages.
func (d *deployment) expectPublished(ctx context.Context, id string, want int) error {
	var seen []string
	for {
		//nolint:staticcheck // Every publish has been answered, so there is nothing to wait for.
		request := &pubsubpb.PullRequest{Subscription: d.subscription(id), MaxMessages: 1000, ReturnImmediately: true}
		pulled, err := d.pubsub.SubscriptionAdminClient.Pull(ctx, request)
		if err != nil {
			return err
		}
		if len(pulled.GetReceivedMessages()) == 0 {
			slices.Sort(seen)
			return expect(fmt.Sprintf("messages on the topic %q", id), len(slices.Compact(seen)), want)
		}
		for _, m := range pulled.GetReceivedMessages() {
			seen = append(seen, m.GetMessage().GetMessageId())
		}
	}
}
