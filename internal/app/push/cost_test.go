package push_test

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/app/push"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/store/memory"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/meter"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// meteredHandler is the handler on a store in memory that counts reads and writes. It is also the
// notice topic, which it counts too.
type meteredHandler struct {
	handler   http.Handler
	meter     meter.Store
	published int
}

// newMeteredHandler returns a handler that has synced one bucket, and has heard of it as it was applied.
func newMeteredHandler(t testing.TB) *meteredHandler {
	t.Helper()
	h := &meteredHandler{meter: meter.Store{Store: &memory.Store{}}}
	s := app.Wire(app.Options{Store: &h.meter, Endpoints: h, IsServer: true})
	h.handler = push.Handler(s.Ingest, slog.New(slog.DiscardHandler))
	var state bytes.Buffer
	if err := synthetic.WriteState(&state, 1, 1); err != nil {
		t.Fatal(err)
	}
	doc, err := reader.Read(&state)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Sync.Sync(t.Context(), stacksync.Request{Stack: "buckets", Document: doc}); err != nil {
		t.Fatal(err)
	}
	h.post(t, pushOf(synthetic.Applied(0), synthetic.Applied(0)))
	h.meter.Reads.Store(0)
	h.meter.Writes.Store(0)
	return h
}

func (h *meteredHandler) Endpoint(name string, _ policy.Destination) (outbox.Endpoint, error) {
	if name != policy.NoticeTopic {
		return outbox.Endpoint{}, &alert.Failure{Cause: "there is only the topic", Permanent: true}
	}
	return outbox.Endpoint{Publisher: h}, nil
}

func (h *meteredHandler) Publish(context.Context, wire.Notice) error {
	h.published++
	return nil
}

func (h *meteredHandler) post(t testing.TB, body []byte) {
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(body))
	w := httptest.NewRecorder()
	h.handler.ServeHTTP(w, req)
	if w.Code != http.StatusNoContent {
		t.Fatalf("the handler answered %d: %s", w.Code, w.Body)
	}
}

func (h *meteredHandler) report(b *testing.B, notices int) {
	if h.published != notices {
		b.Fatalf("%d notices were published, want %d", h.published, notices)
	}
	b.ReportAllocs()
	b.ReportMetric(float64(h.meter.Reads.Load())/float64(b.N), "reads/op")
	b.ReportMetric(float64(h.meter.Writes.Load())/float64(b.N), "writes/op")
}

func pushOf(before, after synthetic.Bucket) []byte {
	return synthetic.Push(synthetic.Change(before, after))
}

func TestUnchangedEventCostsOneReadAndNoWrite(t *testing.T) {
	applied := synthetic.Applied(0)
	for name, b := range map[string]synthetic.Bucket{"as applied": applied, "with open drift": applied.Relabelled()} {
		t.Run(name, func(t *testing.T) {
			h := newMeteredHandler(t)
			h.post(t, pushOf(applied, b))
			reads, writes := h.meter.Reads.Load(), h.meter.Writes.Load()
			h.post(t, pushOf(b, b.Touched()))
			reads, writes = h.meter.Reads.Load()-reads, h.meter.Writes.Load()-writes
			if reads != 1 || writes != 0 {
				t.Errorf("the event cost %d reads and %d writes, want 1 and 0", reads, writes)
			}
		})
	}
}

func BenchmarkUnchangedEvent(b *testing.B) {
	h := newMeteredHandler(b)
	body := pushOf(synthetic.Applied(0), synthetic.Applied(0).Touched())
	for b.Loop() {
		h.post(b, body)
	}
	h.report(b, 0)
}

// Each event opens drift on a bucket that had none.
func BenchmarkDriftEvent(b *testing.B) {
	h := newMeteredHandler(b)
	applied := synthetic.Applied(0)
	body := pushOf(applied, applied.Relabelled())
	before := h.meter.Store
	for b.Loop() {
		h.meter.Store = &memory.Store{Base: before}
		h.post(b, body)
	}
	h.report(b, b.N)
}
