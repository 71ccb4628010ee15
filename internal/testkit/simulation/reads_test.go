package simulation

import (
	"context"
	"path"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

// Read implements liveread.Reader.
func (w *world) Read(_ context.Context, get catalog.Request) (map[label.Field]label.Labels, error) {
	if w.chance(10) {
		w.log("a read is refused")
		return nil, feed.ErrDenied
	}
	name, _, _ := strings.Cut(path.Base(get.Target), "?")
	return answer(w, func() (map[label.Field]label.Labels, error) {
		r, shown := w.resource(name), label.Labels{}
		w.log("read: %s is %v", name, r.cloud)
		w.counts.Reads++
		r.views = append(r.views, &view{shows: len(r.timeline) - 1, dated: w.now, heard: w.now, reader: w.running[len(w.running)-1]})
		if r.cloud == nil {
			return nil, feed.ErrNotFound
		}
		for key, value := range r.cloud {
			shown[key] = label.ValueOf(value)
		}
		return map[label.Field]label.Labels{label.FieldLabels: shown}, nil
	})
}
