//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	"cloud.google.com/go/pubsub/v2"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// topic is a topic in the emulator, with one subscription.
type topic struct {
	*site
	client             *pubsub.Client
	name, subscription string
}

// newTopic creates a topic, and names it in one of the site's variables.
func (s *site) newTopic(variable, id string) *topic {
	s.t.Helper()
	host := testenv.PubSub(s.t)
	client, err := pubsub.NewClient(s.t.Context(), s.project, gcp.Loopback(host)...)
	must(s.t, err)
	s.t.Cleanup(func() { client.Close() })
	t := &topic{s, client, "projects/" + s.project + "/topics/" + id, "projects/" + s.project + "/subscriptions/" + id}
	_, err = client.TopicAdminClient.CreateTopic(s.t.Context(), &pubsubpb.Topic{Name: t.name})
	must(s.t, err)
	s.setenv("PUBSUB_EMULATOR_HOST", host)
	s.setenv(variable, t.name)
	return t
}

func (t *topic) subscribe(sub *pubsubpb.Subscription) *topic {
	t.t.Helper()
	sub.Name, sub.Topic, sub.AckDeadlineSeconds = t.subscription, t.name, 60
	_, err := t.client.SubscriptionAdminClient.CreateSubscription(t.t.Context(), sub)
	must(t.t, err)
	return t
}

// publish returns the messages' IDs. It may be called from any goroutine.
func (t *topic) publish(messages ...[]byte) []string {
	request := &pubsubpb.PublishRequest{Topic: t.name}
	for _, data := range messages {
		request.Messages = append(request.Messages, &pubsubpb.PubsubMessage{Data: data})
	}
	response, err := t.client.TopicAdminClient.Publish(t.t.Context(), request)
	if err != nil {
		t.t.Errorf("publishing to %s: %v", t.name, err)
	}
	return response.GetMessageIds()
}

// pull takes all that the subscription holds.
func (t *topic) pull() (messages []*pubsubpb.PubsubMessage) {
	t.t.Helper()
	admin := t.client.SubscriptionAdminClient
	for {
		//nolint:staticcheck // The emulator gives what it has, and an empty answer is what ends the loop.
		pulled, err := admin.Pull(t.t.Context(), &pubsubpb.PullRequest{Subscription: t.subscription, MaxMessages: 1000, ReturnImmediately: true})
		must(t.t, err)
		if len(pulled.GetReceivedMessages()) == 0 {
			return messages
		}
		ack := &pubsubpb.AcknowledgeRequest{Subscription: t.subscription}
		for _, r := range pulled.GetReceivedMessages() {
			messages, ack.AckIds = append(messages, r.GetMessage()), append(ack.AckIds, r.GetAckId())
		}
		must(t.t, admin.Acknowledge(t.t.Context(), ack))
	}
}

// notice is a notice as a subscriber gets it.
type notice struct {
	wire.Notice
	attributes map[string]string
}

// inbox reads the notice topic. Delivery is at least once, so like any subscriber it drops repeats.
type inbox struct {
	*topic
	seen map[string][]byte
}

func (s *site) newInbox() *inbox {
	s.t.Helper()
	return &inbox{s.newTopic("DRIFT_NOTICE_TOPIC", "notices").subscribe(&pubsubpb.Subscription{}), map[string][]byte{}}
}

// take waits for at least n new notices, and returns all the new ones that there are.
func (in *inbox) take(n int) (notices []notice) {
	in.t.Helper()
	eventually(in.t, "the notices are on the topic", func() bool {
		for _, m := range in.pull() {
			next := notice{attributes: m.GetAttributes()}
			must(in.t, json.Unmarshal(m.GetData(), &next.Notice))
			if first, repeat := in.seen[next.ID]; repeat {
				expect(in.t, "a repeated notice", string(m.GetData()), string(first))
				continue
			}
			in.seen[next.ID], notices = m.GetData(), append(notices, next)
		}
		return len(notices) >= n
	})
	return notices
}

// hears checks that the new notices are these: each as "TYPE: FINDING", or "health: STACK is STATE".
func (in *inbox) hears(want ...string) {
	in.t.Helper()
	in.run(0, "tick") // so that a notice which is committed but unsent cannot pass for silence
	var got []string
	for _, n := range in.take(len(want)) {
		if n.Health != nil {
			got = append(got, "health: "+n.Health.Stack+" is "+n.Health.State)
		}
		for _, finding := range describe(n.Findings) {
			got = append(got, string(n.Type)+": "+finding)
		}
	}
	expect(in.t, "notices", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

// pushed is a message that the server has acknowledged.
type pushed struct {
	ID         string            `json:"messageId"`
	Attributes map[string]string `json:"attributes"`
}

// eventTopic is the topic that the function listens to. Its push subscription goes through a relay
// that notes acknowledgements, since nothing else could show that a silence is complete.
type eventTopic struct {
	*topic
	mu           sync.Mutex
	acknowledged []pushed
}

func (s *site) newEventTopic(to *server) *eventTopic {
	s.t.Helper()
	e := &eventTopic{topic: s.newTopic("DRIFT_EVENT_TOPIC", "events")}
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var push struct{ Message pushed }
		var body bytes.Buffer
		if json.NewDecoder(io.TeeReader(r.Body, &body)).Decode(&push) != nil || to.post(r.Header, body.Bytes()) != http.StatusNoContent {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		e.acknowledged = append(e.acknowledged, push.Message)
	}))
	s.t.Cleanup(relay.Close)
	e.subscribe(&pubsubpb.Subscription{
		PushConfig:       &pubsubpb.PushConfig{PushEndpoint: relay.URL},
		DeadLetterPolicy: &pubsubpb.DeadLetterPolicy{DeadLetterTopic: s.newTopic("DEAD_LETTER_TOPIC", "dead-letters").name, MaxDeliveryAttempts: 100},
	})
	s.setenv("DRIFT_SUBSCRIPTION", e.subscription)
	return e
}

// await waits until the server has acknowledged such a message.
func (e *eventTopic) await(what string, match func(pushed) bool) {
	e.t.Helper()
	eventually(e.t, "the server has acknowledged "+what, func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		return slices.ContainsFunc(e.acknowledged, match)
	})
}

// deliver publishes messages, and waits until the server has dealt with them.
func (e *eventTopic) deliver(messages ...[]byte) {
	e.t.Helper()
	for _, id := range e.publish(messages...) {
		e.await("message "+id, func(p pushed) bool { return p.ID == id })
	}
}
