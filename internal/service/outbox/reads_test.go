package outbox_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/meter"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// long is well over what a tick may read.
const long = 1500

// queue is a rig that watches b0 to b1499 and three more buckets, and checks what its ticks read.
type queue struct {
	*rig.Rig
	items *meter.Kind
	// ci is a writer without the destinations.
	ci app.UseCases
}

func newQueue(t *testing.T, policyText string) *queue {
	testenv.Slow(t)
	q := &queue{}
	q.Rig = rig.New(t, func(o *app.Options) {
		q.items = &meter.Kind{Store: o.Store, Kind: docs.Outbox}
		o.Store = q.items
	})
	q.ci = app.Wire(app.Options{Store: q.Meter, Clock: q.Rig})
	q.ApplyPolicy(policyText)
	q.Manage(append(rig.Buckets(long), "x", "y", "z")...)
	return q
}

func (q *queue) editAll(team string) {
	for _, name := range rig.Buckets(long) {
		q.Edit(name, "team", team)
	}
}

func (q *queue) editInCI(key, value string, names ...string) {
	for _, name := range names {
		q.Must(q.ci.Ingest.Process(q.Context(), q.Change(name, key, value)))
	}
}

// cheapTicks makes n ticks that deliver next to nothing.
func (q *queue) cheapTicks(n int) {
	q.Helper()
	for range n {
		q.items.Reads.Store(0)
		q.Wait(time.Minute, time.Minute)
		if reads := q.items.Reads.Load(); reads > 600 {
			q.Fatalf("the tick at %v read %d items", q.Now().Sub(rig.Start), reads)
		}
	}
}

func (q *queue) wantEmpty() {
	q.Helper()
	left, err := q.Meter.Find(q.Context(), store.Query{Kind: docs.Outbox, Limit: 10 * long})
	q.Must(err)
	if len(left) > 0 {
		q.Errorf("%d items are left, such as %s", len(left), left[0].Body)
	}
}

const slowDigests = "grouping: {wait: 10m, interval: 10m}\n"

func TestATickReadsLittleOfAFailingWebhooksQueue(t *testing.T) {
	failures := map[string]error{"refusing": &alert.Failure{Cause: "the webhook answered 503"}, "down": errors.New("no answer")}
	for name, failure := range failures {
		for _, writer := range []string{"server", "ci"} {
			t.Run(name+" "+writer, func(t *testing.T) {
				q := newQueue(t, toWebhook)
				q.Hook.Failure = failure
				for _, team := range []string{"data", "billing"} {
					if writer == "server" {
						q.editAll(team)
						continue
					}
					q.editInCI("team", team, rig.Buckets(long)...)
					q.Wait(time.Minute, time.Minute) // for the topic
				}
				q.cheapTicks(12)

				q.Hook.Failure = nil
				q.Pass(5 * time.Minute)
				q.Wait(time.Minute, time.Minute)
				q.wantEmpty()
				heard := map[string]int64{}
				for _, n := range q.Hook.Notices {
					heard[n.Resource]++
					if n.Sequence != heard[n.Resource] {
						t.Fatalf("notice %d of %s has sequence %d", heard[n.Resource], n.Resource, n.Sequence)
					}
				}
				if len(q.Hook.Notices) != 2*long {
					t.Errorf("%d notices, want %d", len(q.Hook.Notices), 2*long)
				}
			})
		}
	}
}

func TestANewNoticePassesAnyNumberOfRefusedOnes(t *testing.T) {
	q := newQueue(t, toWebhook)
	q.Hook.Failure, q.Hook.FailsOnly = &alert.Failure{Cause: "422", Permanent: true}, "/b"
	q.editAll("data")
	q.editAll("web")
	q.editInCI("team", "data", "x", "y", "z")
	q.cheapTicks(1)
	q.Hook.Want(rig.Times(3, engine.Opened)...)
}

func TestEachRefusedNoticeGetsItsTurnWhileMoreAreRefused(t *testing.T) {
	q := newQueue(t, toWebhook)
	q.Hook.Failure = &alert.Failure{Cause: "422", Permanent: true}
	q.editInCI("team", "data", "x", "y", "z")
	q.cheapTicks(1)
	q.editAll("data")
	q.Hook.FailsOnly = "/b"
	for i := range 40 {
		q.Manage(append(rig.Buckets(long+i+1), "x", "y", "z")...)
		q.Edit(fmt.Sprint("b", long+i), "team", "data")
		q.cheapTicks(1)
	}
	q.Hook.Want(rig.Times(3, engine.Opened)...)
}

func TestUnrelatedDriftPassesHeldItems(t *testing.T) {
	q := newQueue(t, slowDigests)
	q.editAll("data")
	for _, name := range rig.Buckets(long)[1:] {
		q.Edit(name, "cost-center", "cc-2") // held only by the item before it
	}
	q.Expect("0s #drift: b0")
	q.cheapTicks(1)
	q.editInCI("cost-center", "cc-2", "x")
	q.cheapTicks(1)
	q.Edit("y", "cost-center", rig.Gone)
	q.cheapTicks(7)
	q.Expect(`2m0s #drift: "cc-2"`, "2m1s #drift: removed")

	q.Wait(5*time.Minute, time.Minute)
	q.Expect("11m0s #drift: 1499 resources", "12m0s #drift: 1499 resources")
	q.wantEmpty()
}

func TestAWriterDoesNotTakeHeldItemsForItsOwnDigest(t *testing.T) {
	q := newQueue(t, "")
	q.editAll("data")
	q.Wait(time.Minute, time.Minute)
	q.editAll("web")
	q.SkipPosts()
	q.Pass(2 * time.Second)
	q.Edit("x", "cost-center", "cc-2")
	q.Pass(40 * time.Second)
	q.Edit("y", "cost-center", "cc-2")
	q.Expect("1m2s #drift: x", "1m42s #drift: y")
}

func TestUnrelatedDriftPassesAnOpenBatch(t *testing.T) {
	q := newQueue(t, "")
	const batch = "first sync of web"
	q.Must(q.Ingest.Outbox.KeepBatchOpen(t.Context(), batch))
	var tx outbox.Transaction
	for _, name := range rig.Buckets(long) {
		change := engine.Change{Type: engine.Opened}
		change.Finding.Key, change.Finding.Batch = "team", batch
		q.Ingest.Outbox.Queue(&tx, policy.Default(), alert.Item{
			Destination: policy.DefaultSlack, Stream: name, Position: 1, Purpose: alert.News, Queued: q.Now(),
			Notice: engine.Notice{Resource: name}, Changes: []engine.Change{change},
		})
	}
	q.Must(q.Ingest.Outbox.Commit(t.Context(), &tx, policy.Default()))
	q.editInCI("team", "data", "x")
	q.cheapTicks(2)
	q.Must(q.Ingest.Outbox.SendBatch(t.Context(), batch, policy.Default()))
	q.Expect("1m0s #drift: Drift", "2m0s #drift: 1500 resources")
}

func TestATickReadsLittleOfAFailingChatsQueue(t *testing.T) {
	for cause, status := range map[string]int{"rollup_error": http.StatusInternalServerError, "channel_is_archived": http.StatusGone} {
		t.Run(cause, func(t *testing.T) {
			q := newQueue(t, "")
			q.Slack.Fail("#drift", status, cause, 0, -1)
			q.editAll("data")
			q.Wait(time.Minute, time.Minute) // for the topic
			q.cheapTicks(12)
			q.Slack.Recover("#drift")
			q.Pass(5 * time.Minute)
			q.Wait(time.Minute, time.Minute)
			q.wantEmpty()
			if posts := q.Slack.Posts(); len(posts) > 2 {
				t.Errorf("%d posts", len(posts))
			}
		})
	}
}

func TestAFloodThatATickFindsIsOneMessage(t *testing.T) {
	for _, causes := range []int{1, 50} {
		t.Run(fmt.Sprint(causes, " causes"), func(t *testing.T) {
			q := newQueue(t, "strict: true")
			q.Pass(59 * time.Second)
			for i, name := range rig.Buckets(long) {
				q.editInCI(fmt.Sprint("key", i%causes), "v", name)
			}
			q.Wait(time.Minute, time.Minute)
			q.Expect("1m0s #drift: 1500 resources")
		})
	}
}

func TestItemsWithoutALaneAreDelivered(t *testing.T) {
	q := newQueue(t, slowDigests)
	q.Edit("x", "team", "data")
	q.editInCI("team", "data", rig.Buckets(long)...)
	q.editInCI("cost-center", "cc-2", "y")
	items, err := q.Meter.Find(t.Context(), store.Query{Kind: docs.Outbox, Limit: 10 * long})
	q.Must(err)
	for _, doc := range items {
		doc.Tags = slices.DeleteFunc(doc.Tags, func(tag string) bool { return strings.HasPrefix(tag, "lane:") })
		q.Must(q.Meter.Commit(t.Context(), store.Write{Op: store.Set, Doc: doc}))
	}
	q.Wait(time.Minute, time.Minute)
	q.Topic.Want(rig.Times(long+2, engine.Opened)...)
	q.cheapTicks(9)
	q.Wait(time.Minute, time.Minute)
	q.Expect("0s #drift: team", "1m0s #drift: cost-center", "11m0s #drift: 1500 resources")
}
