package simulation

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

// audit sends the entry for a change. The sink passes on no creates, and here it loses some of the rest.
func (w *world) audit(r *resource, after labels) {
	isCreate := r.cloud == nil
	if !w.liveReads || isCreate || w.chance(8) {
		return
	}
	method := "UpdateTopic"
	if after == nil {
		method = "DeleteTopic"
	}
	entry := fmt.Appendf(nil, `{"logName": "projects/demo/logs/cloudaudit.googleapis.com%%2Factivity", "timestamp": %q, "protoPayload":
		{"serviceName": "pubsub.googleapis.com", "methodName": "google.pubsub.v1.Publisher.%s", "resourceName": "projects/demo/topics/%s"}}`,
		w.now.Format(time.RFC3339Nano), method, r.name)
	w.publish(fmt.Sprintf("%s of %s at %s", method, r.name, w.now.Format(time.TimeOnly)), feed.Message{Data: entry}, func() {})
}

// Read implements liveread.Reader.
func (w *world) Read(_ context.Context, get catalog.Request) (map[label.Field]label.Labels, error) {
	if w.chance(10) {
		w.log("a read is refused")
		return nil, feed.ErrDenied
	}
	name, _, _ := strings.Cut(path.Base(get.Target), "?")
	return answer(w, func() (map[label.Field]label.Labels, error) {
		r, shown := w.resource(subject{resource: name}), label.Labels{}
		w.log("read: %s is %v", name, r.cloud)
		w.counts.Reads++
		if r.cloud == nil {
			return nil, feed.ErrNotFound
		}
		for key, value := range r.cloud {
			shown[key] = label.ValueOf(value)
		}
		return map[label.Field]label.Labels{label.FieldLabels: shown}, nil
	})
}
