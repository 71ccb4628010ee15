package stacksync_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/hostedtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// newEstate returns workspaces that have not been synced, and the names of their buckets.
func newEstate(t *testing.T, workspaces, bucketsEach int) (r *rig.Rig, service *hostedtest.Server, buckets []string) {
	r = rig.New(t)
	service = hostedtest.NewHCP(t, r.Now)
	r.UseHosted(service)
	buckets = rig.Buckets(workspaces * bucketsEach)
	for i := range workspaces {
		name, state := fmt.Sprintf("w%02d", i), r.State(rig.Declared(), buckets[i*bucketsEach:][:bucketsEach]...)
		service.Start(name, hostedtest.Apply).Finish(strings.Replace(state, `"lineage": "l"`, fmt.Sprintf(`"lineage": %q`, name), 1))
	}
	r.Pass(time.Hour)
	return r, service, buckets
}

func TestOneBadWorkspaceStopsNoOther(t *testing.T) {
	for _, path := range []string{"/sv-0/hosted_state", "/workspaces/ws-0"} {
		t.Run(path, func(t *testing.T) {
			r, service, _ := newEstate(t, 30, 1)
			service.FailOnly(http.StatusInternalServerError, path)
			found, err := r.Sync.Locations(t.Context(), "hcp://acme")
			r.Must(err)
			r.Must(r.Sync.Watch(t.Context(), "hcp://acme", found, r.Now()))
			read := 0
			for _, at := range found {
				if _, err := r.Sync.SyncLocation(t.Context(), stacksync.Request{}, at); err == nil {
					read++
				}
			}
			if read != 29 {
				t.Errorf("read %d workspaces, want 29", read)
			}
			r.Wait(12*time.Hour, 10*time.Minute)
			r.Topic.Want(engine.Health)
			if got := r.Topic.Notices[0].Health.Stack; got != "acme/w00" {
				t.Errorf("the notice is about %s", got)
			}
		})
	}
}

func TestBulkJudgingAsksOnceForEachStack(t *testing.T) {
	const workspaces = 10
	r, service, buckets := newEstate(t, workspaces, 100)
	r.SyncURL("hcp://acme")
	r.ApplyPolicy("rules: [{match: {key: team}, ignore: true}]")
	for _, name := range buckets {
		r.Edit(name, "team", "data")
	}
	r.Pass(time.Second)
	service.TakeRequests()
	r.ApplyPolicy("rules: []")
	if requests := service.TakeRequests(); len(requests) != workspaces {
		t.Errorf("%d requests for %d workspaces", len(requests), workspaces)
	}
	r.Topic.Want(rig.Times(len(buckets), engine.Opened)...)
}

// slowBucket takes ten seconds over each question.
type slowBucket struct {
	*rig.Bucket
	rig *rig.Rig
}

func (b slowBucket) Stat(ctx context.Context, bucket, name string) (statefile.Object, error) {
	b.rig.Pass(10 * time.Second)
	return b.Bucket.Stat(ctx, bucket, name)
}

func TestSlowSourcesLeaveATickTimeToSendAndLoseNothing(t *testing.T) {
	const stacks = 30
	r := rig.New(t)
	bucket := r.AddBucket()
	for _, name := range rig.Buckets(stacks) {
		r.Must(r.Ingest.Process(t.Context(), bucket.Write(name+"/default.tfstate", r.State(rig.Declared(), name))))
	}
	r.Pass(time.Hour)
	bucket.Failure = errors.New("unavailable") // so each edit waits for the grace period
	for _, name := range rig.Buckets(stacks) {
		r.Edit(name, "team", "data")
	}
	r.Pass(10 * time.Minute)
	bucket.Failure = nil
	r.Options.Bucket, r.Options.Workers = slowBucket{bucket, r}, 1
	r.UseCases = app.Wire(r.Options)

	began := r.Now()
	report, err := r.Ingest.Tick(t.Context(), outbox.FlushOptions{})
	r.Must(err)
	health, err := r.Query.HealthReport(t.Context())
	r.Must(err)
	if waited := health.LastTick.Sub(began); report.Opened == 0 || waited < 0 || waited > 70*time.Second {
		t.Errorf("it opened %d, and the heartbeat came after %v", report.Opened, waited)
	}
	r.Wait(time.Hour, time.Minute)
	r.Topic.Want(rig.Times(stacks, engine.Opened)...)
}

func TestAWorkspaceIsNotNamedOnAFailedPoll(t *testing.T) {
	m := newHCPTeam(t)
	m.service.Remove(m.stack)
	m.applies("billing")
	m.service.FailOnly(http.StatusInternalServerError, "/workspaces/ws-0")
	for range 10 {
		m.Pass(time.Minute)
		if _, err := m.Ingest.Tick(t.Context(), outbox.FlushOptions{}); err == nil {
			t.Error("the tick does not report the failure")
		}
	}
	m.service.Fail(0, 0)
	m.waits()
	stacks, err := m.Query.ListStacks(t.Context())
	m.Must(err)
	if len(stacks) != 1 || stacks[0].Name != "acme/app" || stacks[0].Synced.Before(m.Now().Add(-10*time.Minute)) {
		t.Errorf("the stacks: %+v", stacks)
	}
}

// fenceWatcher notes how the commits that are under way use fences.
type fenceWatcher struct {
	store.Store
	mu          sync.Mutex
	used, inUse map[store.Ref]bool
	shared      bool
}

func (w *fenceWatcher) use(fence store.Ref, begins bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.shared = w.shared || begins && w.inUse[fence]
	w.used[fence], w.inUse[fence] = true, begins
}

func (w *fenceWatcher) Commit(ctx context.Context, writes ...store.Write) error {
	if last := writes[len(writes)-1]; last.Op == store.Require {
		w.use(last.Ref, true)
		defer w.use(last.Ref, false)
	}
	return w.Store.Commit(ctx, writes...)
}

func TestASyncsWorkersShareNoFence(t *testing.T) {
	r := rig.New(t)
	watcher := &fenceWatcher{Store: r.Meter.Store, used: map[store.Ref]bool{}, inUse: map[store.Ref]bool{}}
	r.Meter.Store = watcher
	r.Manage(rig.Buckets(3000)...)
	left, err := r.Meter.Find(t.Context(), store.Query{Kind: docs.Fences, Limit: 10})
	r.Must(err)
	if watcher.shared || len(watcher.used) != 8 || len(left) > 0 {
		t.Errorf("shared: %v; %d fences were used, and %d are left", watcher.shared, len(watcher.used), len(left))
	}
}
