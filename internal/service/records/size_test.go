package records_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
)

func TestAFloodOfForeignKeysHidesNoDrift(t *testing.T) {
	for name, policy := range map[string]string{"as info": "rules: []", "as drift": "rules: [{match: {stack: billing}, strict: true}]"} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.ApplyPolicy(policy)
			r.Manage("b0")
			r.Edit("b0", "team", "billing")
			for round := range 2 { // the second replaces every finding of the first
				r.Cloud["b0"] = rig.Declared()
				for i := range 8000 {
					r.Cloud["b0"][fmt.Sprintf("a-%d-%04d", round, i)] = "v"
				}
				r.Edit("b0", "a", "v")
			}
			r.Edit("b0", "team", "data")
			if !strings.Contains(r.Findings(), "b0 team open") {
				t.Error("the drift is not open")
			}
			status, err := r.Query.Status(t.Context(), true)
			r.Must(err)
			if total := len(status.Findings) + status.LeftOut["//storage.googleapis.com/b0"]; total != 8002 {
				t.Errorf("%d findings are kept or counted, want 8002", total)
			}
		})
	}
}

// largestRead notes the most bytes that one call has returned.
type largestRead struct {
	store.Store
	bytes atomic.Int64
}

func (s *largestRead) note(found []store.Doc, err error) ([]store.Doc, error) {
	var size int64
	for _, doc := range found {
		size += int64(len(doc.Body))
	}
	if size > s.bytes.Load() {
		s.bytes.Store(size)
	}
	return found, err
}

func (s *largestRead) Get(ctx context.Context, refs ...store.Ref) ([]store.Doc, error) {
	return s.note(s.Store.Get(ctx, refs...))
}

func (s *largestRead) Find(ctx context.Context, q store.Query) ([]store.Doc, error) {
	return s.note(s.Store.Find(ctx, q))
}

func TestLargeRecordsComeInSmallPages(t *testing.T) {
	r := rig.New(t)
	labels, buckets := rig.Labels{}, rig.Buckets(200)
	for i := range 20 {
		labels[fmt.Sprint("key-", i)] = strings.Repeat("v", 1000)
	}
	_, err := r.TrySync(r.State(labels, buckets...))
	r.Must(err)
	db := &largestRead{Store: r.Meter.Store}
	r.Meter.Store = db

	var judged atomic.Int64
	count := records.Change{Edit: func(*records.Stored) (bool, error) { return judged.Add(1) > 0, nil }}
	r.Must(r.Ingest.Records.UpdateTagged(t.Context(), count, ""))
	r.ApplyPolicy("rules: []")
	_, err = r.TrySync(r.State(labels, buckets...))
	r.Must(err)
	if judged.Load() != 200 || db.bytes.Load() > 2*store.PageBytes {
		t.Errorf("%d were judged, and one read had %d bytes", judged.Load(), db.bytes.Load())
	}
}
