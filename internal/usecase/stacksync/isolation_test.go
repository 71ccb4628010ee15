package stacksync_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// hookedStore calls a function before each query and commit.
type hookedStore struct {
	store.Store
	before func()
}

func (s hookedStore) Find(ctx context.Context, q store.Query) ([]store.Doc, error) {
	s.before()
	return s.Store.Find(ctx, q)
}

func (s hookedStore) Commit(ctx context.Context, writes ...store.Write) error {
	s.before()
	return s.Store.Commit(ctx, writes...)
}

func TestASyncLongerThanItsLeaseIsNotStartedAgain(t *testing.T) {
	testenv.Slow(t)
	const objects = 10_000
	r, bucket := rig.WithBucket(t)
	instances := make([]string, objects)
	for i := range instances {
		instances[i] = fmt.Sprintf(`{"index_key": %d, "attributes": {"metadata": [{"name": "c%[1]d", "uid": "u%[1]d", "labels": {"a": "b"}}]}}`, i)
	}
	written := bucket.Write("k8s/default.tfstate", `{"version": 4, "lineage": "l", "serial": 1, "resources": [
		{"mode": "managed", "type": "kubernetes_namespace_v1", "name": "n", "instances": [`+strings.Join(instances, ",")+`]}]}`)

	// Each call takes two seconds, and another instance ticks each minute.
	calls, slow := 0, r.Options
	slow.Workers, slow.Store = 1, hookedStore{r.Meter, func() {
		r.Pass(2 * time.Second)
		calls++
		if calls%30 == 0 {
			_, err := r.Ingest.Tick(t.Context(), outbox.FlushOptions{})
			r.Must(err)
		}
	}}
	opened := &openCounter{Objects: bucket}
	r.Options.Bucket = opened
	r.UseCases = app.Wire(r.Options)
	r.Must(app.Wire(slow).Ingest.Process(t.Context(), written))

	stacks, err := r.Query.ListStacks(t.Context())
	r.Must(err)
	if stacks[1].Stale || stacks[1].UnmatchedCount != objects {
		t.Errorf("the stack: %.300s", fmt.Sprint(stacks))
	}
	if took := r.Now().Sub(rig.Start); took < 10*time.Minute || opened.count.Load() > 0 {
		t.Errorf("the sync took %v, and ticks began %d others", took, opened.count.Load())
	}
}

type openCounter struct {
	statefile.Objects
	count atomic.Int64
}

func (c *openCounter) Open(ctx context.Context, o statefile.Object) (io.ReadCloser, error) {
	c.count.Add(1)
	return c.Objects.Open(ctx, o)
}

func TestAnOversizedRecordIsNamedAndStopsNoOther(t *testing.T) {
	r := rig.New(t)
	state := r.State(rig.Declared(), "b0", "huge", "b1")
	declared := `"name": "huge", "labels": ` + string(docs.Encode(rig.Declared()))
	report, err := r.TrySync(strings.Replace(state, declared, `"name": "huge", "labels": `+string(docs.Encode(rig.TooMany())), 1))
	r.Must(err)
	if len(report.Skipped) != 1 || report.Skipped[0].Resource != "//storage.googleapis.com/huge" {
		t.Fatalf("skipped: %+v", report.Skipped)
	}
	r.Edit("b1", "team", "data")
	r.WantFindings("b1 team open")

	r.Manage("b0", "huge", "b1")
	if stacks, err := r.Query.ListStacks(t.Context()); err != nil || len(stacks[0].Skipped) > 0 {
		t.Errorf("once it fits: %+v, %v", stacks, err)
	}
}

// A sync begins before each of forget's calls in turn. Whichever wins, no claim outlives its stack.
func TestForgetLeavesNoClaimBehindASync(t *testing.T) {
	for call := 1; call <= 8; call++ {
		t.Run(fmt.Sprint("call ", call), func(t *testing.T) {
			r := rig.New(t)
			r.Manage("b0", "b1")
			calls, racing := 0, r.Options
			racing.Workers, racing.Store = 1, hookedStore{r.Meter, func() {
				calls++
				if calls == call {
					r.Manage("b0", "b1", "b2")
				}
			}}
			_, forgetErr := app.Wire(racing).Sync.Forget(t.Context(), "billing")

			stacks, err := r.Query.ListStacks(t.Context())
			r.Must(err)
			claimed, _ := r.Estate()
			wasForgotten := forgetErr == nil && len(stacks) == 0 && len(claimed) == 0
			wasSynced := forgetErr != nil && len(stacks) == 1 && len(claimed) == 3
			if !wasForgotten && !wasSynced {
				t.Errorf("%d stacks and %d claims, after %v", len(stacks), len(claimed), forgetErr)
			}
		})
	}
}
