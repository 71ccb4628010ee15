//go:build unix

package e2e

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/sqlite"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func TestAnEditBecomesOneNotice(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.useFirestore(testenv.Firestore(t))
	inbox := s.newInbox()
	events := s.newEventTopic(s.serve())
	s.sync("nine", recorded(t, "terraform.tfstate"))
	messages := slices.Concat(lines(recorded(t, "applied.jsonl")), lines(recorded(t, "edited.jsonl")))

	events.deliver(messages...)

	var resources []string
	for _, n := range inbox.take(9) {
		resources = append(resources, n.Resource)
		expect(t, "the type", n.Type, engine.Opened)
		expect(t, "findings of "+n.Resource, len(n.Findings), 1)
		mentions(t, describe(n.Findings)[0], "open ", " env: prod -> dev")
		expect(t, "attributes", n.attributes, map[string]string{
			"schema": "1", "id": n.ID, "type": "opened", "severity": "drift", "sequence": "1", "stack": "nine",
			"resource": n.Resource, "asset_type": n.Findings[0].AssetType, "project": "demo",
		})
	}
	expect(t, "resources", slices.Sorted(slices.Values(resources)), []string{
		"//bigquery.googleapis.com/projects/demo/datasets/dataset",
		"//cloudkms.googleapis.com/projects/demo/locations/us/keyRings/ring/cryptoKeys/key",
		"//monitoring.googleapis.com/projects/1234/notificationChannels/channel",
		"//pubsub.googleapis.com/projects/demo/topics/topic",
		"//run.googleapis.com/projects/demo/locations/us-central1/services/service",
		"//run.googleapis.com/projects/demo/locations/us-central1/services/template",
		"//secretmanager.googleapis.com/projects/1234/secrets/annotated",
		"//secretmanager.googleapis.com/projects/1234/secrets/secret",
		"//storage.googleapis.com/bucket",
	})

	events.deliver(messages...)
	inbox.hears()
}

func (s *site) records() []store.Doc {
	s.t.Helper()
	db, err := sqlite.Open(s.t.Context(), s.path("drift.db"))
	must(s.t, err)
	defer db.Close()
	docs, err := db.Find(s.t.Context(), store.Query{Kind: "records", Limit: 100})
	must(s.t, err)
	return docs
}

func TestBadInputIsAcknowledgedAndKept(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	rejects := s.newTopic("DRIFT_REJECT_TOPIC", "rejects").subscribe(&pubsubpb.Subscription{})
	s.sync("billing", bucketState("billing", "invoices"))
	server, before := s.serve(), s.records()
	expect(t, "records", len(before), 1)

	drift := edits(declared, changed, "invoices")[0]
	unsupported := bytes.ReplaceAll(drift, []byte("googleapis.com/Bucket"), []byte("googleapis.com/Teapot"))
	for _, bad := range []struct {
		name  string
		body  []byte
		cause string
		kept  []byte // on the reject topic; the welcome is no fault, and is only logged
	}{
		{"the welcome", envelope([]byte("You have successfully configured real time feed projects/1234/feeds/drift")), "welcome", nil},
		{"an unsupported type", envelope(unsupported), "storage.googleapis.com/Teapot", unsupported},
		{"broken base64", []byte(`{"message": {"data": "%%%"}}`), "not base64", []byte(`{"message": {"data": "%%%"}}`)},
		{"a broken envelope", envelope(drift)[:50], "reading the envelope", envelope(drift)[:50]},
		{"a broken message", envelope(drift[:50]), "reading the message", drift[:50]},
		{"a body over 16 MiB", append(bytes.Repeat([]byte(" "), 16<<20), envelope(drift)...), "16 MiB", bytes.Repeat([]byte(" "), 64<<10)},
	} {
		expect(t, "the answer to "+bad.name, server.post(http.Header{}, bad.body), http.StatusNoContent)
		eventually(t, "the cause of "+bad.name+" is logged", func() bool { return strings.Contains(server.stderr.String(), bad.cause) })
		var kept []byte
		for _, m := range rejects.pull() {
			kept = append(kept, m.GetData()...)
			mentions(t, m.GetAttributes()["drift_cause"], bad.cause)
		}
		expect(t, "what is kept of "+bad.name, kept, bad.kept)
	}
	expect(t, "records", s.records(), before)
}

func TestReplayAcknowledgesOnlyWhatSucceeds(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	deadLetters := s.newTopic("DEAD_LETTER_TOPIC", "dead-letters").subscribe(&pubsubpb.Subscription{})
	s.sync("billing", bucketState("billing", "exports", "invoices"))
	const broken = `{"asset": `
	deadLetters.publish(slices.Insert(edits(declared, changed, "exports", "invoices"), 1, []byte(broken))...)

	replay := s.run(1, "replay", "--subscription", deadLetters.subscription)

	mentions(t, replay.stdout.String(), "2 messages replayed, 2 notices")
	mentions(t, replay.stderr.String(), "stays on the subscription")
	expect(t, "findings", s.findings(), []string{"open exports env: prod -> dev", "open invoices env: prod -> dev"})
	var left []string
	eventually(t, "the broken message comes back", func() bool {
		for _, m := range deadLetters.pull() {
			left = append(left, string(m.GetData()))
		}
		return len(left) > 0
	})
	expect(t, "what is left", left, []string{broken})
}

func TestCloudEventsAreUnderstood(t *testing.T) {
	t.Parallel()
	const published = "google.cloud.pubsub.topic.v1.messagePublished"
	const source = "//pubsub.googleapis.com/projects/demo/topics/events"
	s := newSite(t)
	s.sync("billing", bucketState("billing", "binary", "structured"))
	server, events := s.serve(), edits(declared, changed, "binary", "structured")

	binary := server.post(http.Header{
		"Content-Type": {"application/json"}, "Ce-Specversion": {"1.0"}, "Ce-Type": {published}, "Ce-Source": {source}, "Ce-Id": {"1"},
	}, envelope(events[0]))
	structured := server.post(http.Header{"Content-Type": {"application/cloudevents+json"}}, encode(object{
		"specversion": "1.0", "type": published, "source": source, "id": "2", "data": object{"message": object{"data": events[1]}},
	}))

	expect(t, "answers", []int{binary, structured}, []int{http.StatusNoContent, http.StatusNoContent})
	expect(t, "findings", s.findings(), []string{"open binary env: prod -> dev", "open structured env: prod -> dev"})
}

func TestAnEventReturnsWhenTheStoreIsDown(t *testing.T) {
	t.Parallel()
	s, link := newSite(t), newCable(t, testenv.Firestore(t))
	s.useFirestore(link.addr)
	s.sync("billing", bucketState("billing", "invoices"))
	server, drift := s.serve(), edits(declared, changed, "invoices")[0]

	link.setCut(true)
	expect(t, "the answer", server.post(http.Header{}, envelope(drift)), http.StatusServiceUnavailable)

	link.setCut(false)
	server.deliver(drift)
	expect(t, "findings", s.findings(), []string{"open invoices env: prod -> dev"})
}
