package outbox_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

const toWebhook = `
destinations: {tickets: {webhook_env: TICKETS}}
routes: [{match: {severity: drift}, to: tickets}]
`

// withPoison returns 120 buckets, of which every sixth has "poison" in its name.
func withPoison() []string {
	names := rig.Buckets(120)
	for i := 0; i < len(names); i += 6 {
		names[i] += "-poison"
	}
	return names
}

func answerPoisonWith500(r *rig.Rig) {
	r.Hook.Failure, r.Hook.FailsOnly = &alert.Failure{Cause: "the webhook answered 500"}, "poison"
}

func TestNoticesThatAlwaysFailDelayNoOthers(t *testing.T) {
	r := rig.New(t)
	r.ApplyPolicy(toWebhook)
	r.Manage(withPoison()...)
	answerPoisonWith500(r)
	for _, name := range withPoison() {
		r.Edit(name, "team", "data")
	}
	r.Hook.Want(rig.Times(100, engine.Opened)...) // with no tick, and no time gone by

	// Each holds back only its own resource, whose notices stay in order.
	r.Edit("b0-poison", "team", "billing")
	r.Edit("b1", "team", "billing")
	r.Wait(time.Hour, time.Minute)
	r.Hook.Want(append(rig.Times(100, engine.Opened), engine.Closed)...)
	r.Hook.Failure, r.Hook.Notices = nil, nil
	r.Wait(6*time.Minute, time.Minute)
	var heard []engine.Type
	for _, n := range r.Hook.Notices {
		if strings.HasSuffix(n.Resource, "b0-poison") {
			heard = append(heard, n.Type)
		}
	}
	if len(r.Hook.Notices) != 21 || fmt.Sprint(heard) != "[opened resolved]" {
		t.Errorf("after mending: %d notices, and of one resource %v", len(r.Hook.Notices), heard)
	}
}

func TestOneTickSendsAllThatDoesNotFail(t *testing.T) {
	r := rig.New(t)
	r.ApplyPolicy(toWebhook)
	r.Manage(withPoison()...)
	answerPoisonWith500(r)
	ci := app.Wire(app.Options{Store: r.Meter, Clock: r})
	for _, name := range withPoison() {
		r.Must(ci.Ingest.Process(t.Context(), r.Change(name, "team", "data")))
	}
	r.Wait(time.Minute, time.Minute)
	r.Hook.Want(rig.Times(100, engine.Opened)...)
}

func TestAMessageThatSlackFailsOnDoesNotHoldBackTheNext(t *testing.T) {
	r := rig.New(t)
	r.Manage("b0", "b1")
	r.Slack.Fail("#drift", http.StatusInternalServerError, "rollup_error", 0, 1)
	r.Edit("b0", "team", "data")
	r.Pass(2 * time.Second)
	r.Edit("b1", "cost-center", "cc-2")
	r.Wait(time.Minute, time.Minute)
	r.Expect("2s #drift: b1", "1m0s #drift: b0")
}

func TestAnEventReadsTheSameWhateverIsQueued(t *testing.T) {
	testenv.Slow(t)
	const queued = 5000
	r := rig.New(t)
	r.Manage(rig.Buckets(queued + 2)...)
	for _, name := range rig.Buckets(queued) {
		r.Edit(name, "team", "data")
	}
	readsOf := func(name string) int64 {
		before := r.Meter.Reads.Load()
		r.Edit(name, "team", "data")
		return r.Meter.Reads.Load() - before
	}
	behindQueue := readsOf("b5000")

	items, err := r.Meter.Find(t.Context(), store.Query{Kind: docs.Outbox, Limit: 2 * queued})
	r.Must(err)
	if len(items) < queued-10 {
		t.Fatalf("only %d items are queued", len(items))
	}
	for _, item := range items {
		r.Must(r.Meter.Commit(t.Context(), docs.Remove(item.Ref)))
	}
	if alone := readsOf("b5001"); alone != behindQueue {
		t.Errorf("%d reads behind the queue, and %d without it", behindQueue, alone)
	}
}

// webhooks answer after a delay for each name. They note when they have taken a notice.
type webhooks struct {
	delays map[string]time.Duration
	mu     sync.Mutex
	taken  map[string]time.Time
}

type webhook struct {
	*webhooks
	name string
}

func (w *webhooks) Endpoint(name string, _ policy.Destination) (outbox.Endpoint, error) {
	return outbox.Endpoint{Publisher: webhook{w, name}}, nil
}

func (w webhook) Publish(ctx context.Context, _ wire.Notice) error {
	select {
	case <-ctx.Done():
		return &alert.Failure{Cause: "no answer", OfDestination: true}
	case <-time.After(w.delays[w.name]):
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.taken[w.name] = time.Now()
	return nil
}

func TestHangingDestinationsDelayNoOther(t *testing.T) {
	for _, sender := range []string{"the event", "a tick"} {
		t.Run(sender, func(t *testing.T) {
			r := rig.New(t)
			hooks := &webhooks{delays: map[string]time.Duration{"y-slow": 29 * time.Second, "z-healthy": 0}, taken: map[string]time.Time{}}
			for i := range 12 {
				hooks.delays[fmt.Sprint("hanging-", i)] = time.Hour
			}
			destinations, routes := "destinations:\n", "routes:\n"
			for name := range hooks.delays {
				destinations += "  " + name + ": {webhook_env: " + strings.ReplaceAll(name, "-", "_") + "}\n"
				routes += "  - {match: {severity: drift}, continue: true, to: " + name + "}\n"
			}
			r.ApplyPolicy(destinations + routes)
			r.Manage("b0")
			edit := r.Change("b0", "team", "data")
			if sender == "a tick" {
				r.Must(app.Wire(app.Options{Store: r.Meter, Clock: r}).Ingest.Process(t.Context(), edit))
			}

			synctest.Test(t, func(t *testing.T) {
				server, start := app.Wire(app.Options{Store: r.Meter, Clock: r, Endpoints: hooks, IsServer: true}).Ingest, time.Now()
				r.Must(server.Process(t.Context(), edit))
				if took := time.Since(start); took > 5*time.Second {
					t.Errorf("the event took %v", took)
				}
				ticked := time.Now()
				_, _ = server.Tick(t.Context(), outbox.FlushOptions{})
				if healthy, slow := hooks.taken["z-healthy"].Sub(start), hooks.taken["y-slow"].Sub(ticked); healthy != 0 || slow != 29*time.Second {
					t.Errorf("the healthy one had it after %v, and the slow one after %v", healthy, slow)
				}
			})
		})
	}
}
