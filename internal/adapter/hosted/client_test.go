package hosted_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/hosted"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

type fakeClock struct{ now time.Time }

func (c *fakeClock) Now() time.Time { return c.now }

func (c *fakeClock) Sleep(_ context.Context, d time.Duration) error {
	c.now = c.now.Add(d)
	return nil
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func newClient(address string) (*hosted.Client, *fakeClock) {
	clock, env := &fakeClock{time.Unix(1e9, 0)}, map[string]string{"ADDRESS": address, "TOKEN": "s3cret"}
	service := hosted.Service{Name: "Example", AddressVariable: "ADDRESS", TokenVariable: "TOKEN", AuthScheme: "Bearer", PerSecond: 20}
	return hosted.New(service, func(name string) string { return env[name] }, clock), clock
}

func TestTheRateIsKeptAndA429IsObeyed(t *testing.T) {
	resets := []string{"7.5"}
	client, clock := newClient(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if len(resets) > 0 {
			w.Header().Set("X-RateLimit-Reset", resets[0])
			w.WriteHeader(http.StatusTooManyRequests)
			resets = resets[1:]
		}
		_, _ = w.Write([]byte("{}"))
	}))
	waited := func(requests int) (time.Duration, error) {
		start := clock.now
		for range requests {
			if err := client.Get(t.Context(), "/", nil, &struct{}{}); err != nil {
				return clock.now.Sub(start), err
			}
		}
		return clock.now.Sub(start), nil
	}
	if d, err := waited(1); err != nil || d != 7500*time.Millisecond {
		t.Errorf("after a 429 it waited %v (%v), want 7.5s", d, err)
	}
	if d, err := waited(109); err != nil || d.Round(time.Second) != 5*time.Second {
		t.Errorf("109 requests took %v (%v), want 5s", d, err)
	}
	resets = []string{"600", "600"}
	for range 2 {
		if d, err := waited(1); !errors.Is(err, statefile.ErrUnavailable) || d > time.Second || len(resets) != 1 {
			t.Errorf("told to wait 10 minutes, it waited %v, has %d answers left, and gave %v", d, len(resets), err)
		}
	}
}

func TestTheTokenGoesToItsOwnHostAlone(t *testing.T) {
	reached := 0
	other := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		reached++
		if r.Header.Get("Authorization")+r.Referer() != "" {
			t.Errorf("another host got %v", r.Header)
		}
	})
	client, _ := newClient(serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other, http.StatusFound) }))
	for _, address := range []string{"/redirects", other + "/direct"} {
		body, err := client.Download(t.Context(), address)
		if err != nil {
			t.Fatal(err)
		}
		body.Close()
	}
	if reached != 2 {
		t.Errorf("the other host was reached %d times, want 2", reached)
	}
}

func TestNoErrorHasATokenOrASignedURL(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	for _, handler := range []http.HandlerFunc{
		func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, closed.URL+"/?signature=s3cret", http.StatusFound)
		},
		func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://%zz/?signature=s3cret", http.StatusFound)
		},
		func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.Header.Get("Authorization"), http.StatusForbidden)
		},
		func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"s3cret": s3cret}`)) },
	} {
		client, _ := newClient(serve(t, handler))
		if err := client.Get(t.Context(), "/", nil, &struct{}{}); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("the error is %v", err)
		}
	}
}

func TestAnAddressThatIsNotPrivateIsRefusedBeforeAnyRequest(t *testing.T) {
	client, _ := newClient("gs://states")
	if err := client.Get(t.Context(), "/", nil, &struct{}{}); !errors.Is(err, statefile.ErrNoToken) || !strings.Contains(err.Error(), "ADDRESS is not an https:// address") {
		t.Errorf("the error is %v", err)
	}
}

func TestANameCannotLeaveItsPath(t *testing.T) {
	for path, want := range map[string]bool{"acme": true, "acme/web.v2/": true, "": false, "acme/..": false, "a/b/c": false, "a?b": false, "a%2Fb": false} {
		if _, got := hosted.Names(path, 2); got != want {
			t.Errorf("Names(%q) is %t, want %t", path, got, want)
		}
	}
}
