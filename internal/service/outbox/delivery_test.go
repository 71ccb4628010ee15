package outbox_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/ingest"
)

const routes = `
destinations:
  billing: {slack_channel: "#billing"}
  data: {slack_channel: "#data"}
  tickets: {webhook_env: TICKETS}
routes:
  - {match: {labels: {team: billing}}, to: [billing, tickets]}
  - {match: {labels: {team: data}}, to: data}
`

func TestEditingALabelCannotRedirectItsOwnAlert(t *testing.T) {
	r := rig.New(t)
	r.ApplyPolicy(routes)
	r.Manage("b0")
	r.Edit("b0", "team", "data")
	r.Expect(`0s #billing: found "data"`)
	r.Hook.Want(engine.Opened)
	r.WantExplained("b0", "team", "[notices billing tickets]")
}

func TestWhoeverWasToldHearsTheResolutionAlthoughTheRoutesChanged(t *testing.T) {
	r := rig.New(t)
	r.Manage("b0")
	r.Edit("b0", "cost-center", "cc-2")
	r.ApplyPolicy(routes)
	r.Wait(time.Minute, time.Minute)
	r.Edit("b0", "cost-center", "cc-1")
	r.Expect("0s #drift: Drift", "1m0s #drift: Resolved")
}

func TestRetryAfterIsObeyedAndDelaysNoOtherDestination(t *testing.T) {
	r := rig.New(t)
	r.Manage("b0")
	r.Slack.Fail("#drift", http.StatusTooManyRequests, "rate_limited", 95*time.Second, 1)
	r.Edit("b0", "cost-center", "cc-2")
	r.Topic.Want(engine.Opened)
	_, err := r.Ingest.Tick(t.Context(), outbox.FlushOptions{IgnoreBackoff: true})
	r.Must(err)
	r.Wait(3*time.Minute, often)
	r.Expect("1m40s #drift: Drift")
	r.Topic.Want(engine.Opened)
}

func TestATopicThatIsDownBacksOffAndThenGetsEverythingInOrder(t *testing.T) {
	r := rig.New(t)
	r.Manage("b0")
	r.Topic.Failure = errors.New("unavailable")
	r.Edit("b0", "cost-center", "cc-2")
	r.Wait(time.Minute, time.Second)
	r.Edit("b0", "cost-center", "cc-1")
	r.Expect("0s #drift: Drift", "1m0s #drift: Resolved")
	if r.Topic.Tries != 6 {
		t.Errorf("%d tries in a minute, want 6 with a doubling wait", r.Topic.Tries)
	}
	r.Topic.Failure = nil
	r.Wait(time.Minute, time.Second)
	r.Topic.Want(engine.Opened, engine.Closed)
}

func TestARefusalIsKeptAndShownUntilTheDestinationIsMended(t *testing.T) {
	r := rig.New(t)
	r.Manage("b0")
	r.Slack.Fail("#drift", http.StatusGone, "channel_is_archived", 0, -1)
	r.Edit("b0", "cost-center", "cc-2")
	r.Wait(time.Hour, time.Hour)
	status, err := r.Query.Status(t.Context(), false)
	r.Must(err)
	if b := status.Undelivered; len(b) != 1 || b[0].Unsent != 1 || !b[0].Permanent || !strings.Contains(b[0].Cause, "archived") {
		t.Fatalf("undelivered: %+v", b)
	}
	report, err := r.Ingest.Tick(t.Context(), outbox.FlushOptions{})
	r.Must(err)
	if report.Unsent != 1 || report.OldestUnsentSeconds != 3599 {
		t.Errorf("the tick reports %+v", report)
	}

	r.Slack.Recover("#drift")
	r.Wait(time.Minute, time.Minute)
	r.Expect("1h1m0s #drift: Drift")
	status, err = r.Query.Status(t.Context(), false)
	if err != nil || len(status.Undelivered) > 0 {
		t.Errorf("after mending: %+v, %v", status, err)
	}
}

func TestATickSendsWhatAWriterWithoutDestinationsLeft(t *testing.T) {
	r := rig.New(t)
	r.Manage(rig.Buckets(500)...)
	ci := app.Wire(app.Options{Store: r.Meter, Clock: r})
	for _, name := range rig.Buckets(500) {
		r.Must(ci.Ingest.Process(t.Context(), r.Change(name, "team", "data")))
	}
	r.Topic.Want()
	r.Must(r.Sleep(t.Context(), time.Minute))

	var ticks errgroup.Group
	for _, instance := range []*ingest.Service{r.Ingest, app.Wire(r.Options).Ingest} {
		ticks.Go(func() error {
			_, err := instance.Tick(t.Context(), outbox.FlushOptions{})
			return err
		})
	}
	r.Must(ticks.Wait())
	r.Topic.Want(rig.Times(500, engine.Opened)...)
	r.Expect("1m0s #drift: 500 resources")
}

func TestATestEventReachesEveryDestinationOnce(t *testing.T) {
	r := rig.New(t)
	for range 2 {
		r.Must(r.Ingest.Process(t.Context(), feed.Message{Data: []byte(`{"command": "probe", "id": "abc"}`)}))
	}
	r.Expect("0s #drift: Nothing has drifted")
	r.Topic.Want(engine.Probe)
	if p, err := r.Query.Probe(t.Context(), "abc"); err != nil || len(p.Sent) != 2 || len(p.Waiting) != 0 {
		t.Errorf("Probe = %+v, %v", p, err)
	}
}

func TestAMessageComesAgainUntilItsRejectionIsKept(t *testing.T) {
	var kept []feed.Message
	failure := errors.New("unavailable")
	r := rig.New(t, func(o *app.Options) {
		o.Reject = func(_ context.Context, m feed.Message) error {
			kept = append(kept, m)
			return failure
		}
	})
	broken := feed.Message{Data: []byte(`{"asset": {`)}
	if err := r.Ingest.Receive(t.Context(), broken); !errors.Is(err, failure) {
		t.Errorf("with the reject topic down: %v", err)
	}
	failure = nil
	r.Must(r.Ingest.Receive(t.Context(), broken))
	r.Must(r.Ingest.Receive(t.Context(), feed.Message{Data: []byte("You have successfully configured real time feed x")}))
	if len(kept) != 2 || kept[1].Attributes[ingest.CauseAttribute] == "" || r.Meter.Writes.Load() != 0 {
		t.Errorf("kept %q, with %d writes", kept, r.Meter.Writes.Load())
	}
}

func TestRefusedNoticesStarveNoOthers(t *testing.T) {
	r := rig.New(t)
	names := rig.Buckets(5)
	for i := range 60 {
		names = append(names, fmt.Sprint("unwelcome", i))
	}
	r.Manage(names...)
	r.Topic.Failure, r.Topic.FailsOnly = &alert.Failure{Cause: "422", Permanent: true}, "unwelcome"
	for _, name := range slices.Backward(names) {
		r.Edit(name, "team", "data")
	}
	r.Wait(time.Hour, time.Minute)
	r.Topic.Want(rig.Times(5, engine.Opened)...)
	r.Topic.Failure = nil
	r.Wait(6*time.Minute, time.Minute)
	r.Topic.Want(rig.Times(65, engine.Opened)...)
}

func TestARenamedDestinationHearsOfWhatIsOpenAndOfItsEnd(t *testing.T) {
	r := rig.New(t)
	r.ApplyPolicy(routes)
	r.Manage("b0")
	r.Edit("b0", "team", "data")
	r.ApplyPolicy(strings.ReplaceAll(routes, "tickets", "helpdesk"))
	r.Edit("b0", "team", "billing")
	r.Hook.Want(engine.Opened, engine.Opened, engine.Closed)
	r.Expect("0s #billing: Drift", "1s #billing: Resolved")
}

func TestAThreadInAnArchivedChannelBlocksNothing(t *testing.T) {
	r := rig.New(t)
	r.ApplyPolicy(routes)
	r.Manage("b0")
	r.Edit("b0", "team", "data")
	r.Slack.Fail("#billing", http.StatusGone, "is_archived", 0, -1)
	r.ApplyPolicy(strings.Replace(routes, "#billing", "#finance", 1))
	r.Edit("b0", "team", "billing")
	r.Expect("0s #billing: Drift", "1s #finance: Resolved")
}
