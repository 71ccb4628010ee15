package outbox_test

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
)

// itemLog keeps the body of each item that is written.
type itemLog struct {
	store.Store
	bodies [][]byte
}

func (l *itemLog) Commit(ctx context.Context, writes ...store.Write) error {
	err := l.Store.Commit(ctx, writes...)
	for _, w := range writes {
		if err == nil && w.Kind == docs.Outbox && w.Body != nil {
			l.bodies = append(l.bodies, w.Body)
		}
	}
	return err
}

func TestAnItemThatStaysAfterItsDigestKeepsARedaction(t *testing.T) {
	r := rig.New(t)
	r.Bot = true
	names := rig.Buckets(2)
	r.Manage(names...)
	for _, name := range names {
		r.Edit(name, "team", "data")
		r.Wait(10*time.Minute, 10*time.Minute)
	}
	ci := app.Wire(app.Options{Store: r.Meter, Clock: r})
	for _, name := range names {
		r.Must(ci.Ingest.Process(t.Context(), r.Change(name, "team", "hush")))
	}
	r.Pass(time.Minute)

	written := &itemLog{Store: r.Meter}
	chat := &laggard{name: policy.DefaultSlack, onCall: func() {
		const mark = `"sensitive_attributes": [[{"type": "get_attr", "value": "labels"}, {"type": "index", "value": {"value": "team", "type": "string"}}]], `
		_, err := r.TrySync(strings.ReplaceAll(r.State(rig.Declared(), names...), `"attributes":`, mark+`"attributes":`))
		r.Must(err)
	}}
	server := app.Wire(app.Options{Store: written, Clock: r, Endpoints: chat, IsServer: true, Workers: 1})
	_, err := server.Ingest.Outbox.Flush(t.Context(), policy.Default(), outbox.FlushOptions{})
	r.Must(err)
	if len(written.bodies) < len(names) {
		t.Fatalf("%d items stayed as edits, want %d", len(written.bodies), len(names))
	}
	for _, body := range written.bodies {
		if bytes.Contains(body, []byte("hush")) {
			t.Errorf("the value is back: %s", body)
		}
	}
}
