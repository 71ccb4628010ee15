package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
)

// liveRead times an audit entry whose read finds drift.
func liveRead(ctx context.Context, l *lab, r *report) error {
	// More rounds in a row would be past the function's rate limit. Drift events warm the emulators up.
	const rounds, warmUp = 200, 500
	d, err := l.deploy(ctx, "live", deployed)
	if err != nil {
		return err
	}
	defer d.close()
	storage := withDriftedBuckets(d.cloud.storage.Host)
	defer storage.Close()
	env := []string{"DRIFT_LIVE_READS=true", "STORAGE_EMULATOR_HOST=" + storage.Listener.Addr().String()}
	return d.sideBySide(ctx, "Live", env, func(d *deployment, product, bare *server) error {
		latency := func(s *server) side[float64] {
			return func(i int) (float64, error) {
				drifted := synthetic.Applied(i).Relabelled().At(time.Now())
				event := d.event(synthetic.Applied(i), drifted)
				if i >= warmUp {
					event = request{d.records[i], synthetic.Push(drifted.Audit())}
				}
				return timed(func() error { return s.post(ctx, event) })
			}
		}
		p, err := alternate(warmUp+rounds, latency(product), latency(bare))
		if err != nil {
			return err
		}
		if err := errors.Join(d.expectPublished(ctx, noticeTopic, warmUp+rounds), d.expectPublished(ctx, bareTopic, warmUp+rounds)); err != nil {
			return err
		}
		r.compare("Audit entry until its notice is published", "its eleven calls alone", p.after(warmUp).by(itself), seconds, atMost(1.25))
		return nil
	})
}

// withDriftedBuckets adds the watched buckets to the storage emulator, which keeps no labels.
func withDriftedBuckets(emulator string) *httptest.Server {
	routes := http.NewServeMux()
	routes.Handle("/", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: emulator}))
	routes.HandleFunc("GET /storage/v1/b/{bucket}", func(w http.ResponseWriter, r *http.Request) {
		var index int
		_, _ = fmt.Sscanf(r.PathValue("bucket"), "bucket-%d", &index) // the bare function names a record, and any answer will do
		fmt.Fprintf(w, `{"labels": %s}`, docs.Encode(synthetic.Applied(index).Relabelled().Labels()))
	})
	return httptest.NewServer(routes)
}

// Read implements liveread.Reader for the first bucket, as it was applied.
func (*metered) Read(_ context.Context, get catalog.Request) (map[label.Field]label.Labels, error) {
	return feed.ParseRead(fmt.Appendf(nil, `{"labels": %s}`, docs.Encode(synthetic.Applied(0).Labels())), get.Read)
}
