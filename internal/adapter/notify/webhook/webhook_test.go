package webhook_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/notify/webhook"
	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
)

const secret = "opensesame"

var notice = wire.Of(engine.Notice{Type: engine.Opened, Sequence: 1, Resource: "//storage.googleapis.com/invoices"})

func serve(t *testing.T, handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/" + secret
}

// failure publishes to a URL that must fail, without giving its secret away.
func failure(t *testing.T, url string) *alert.Failure {
	t.Helper()
	err := webhook.New(url, nil).Publish(t.Context(), notice)
	f, ok := errors.AsType[*alert.Failure](err)
	if !ok || strings.Contains(err.Error(), secret) || strings.Contains(err.Error(), "127.0.0.1") {
		t.Fatalf("got %v, want an *alert.Failure without the URL", err)
	}
	return f
}

func TestPublishPostsTheNoticeAsJSON(t *testing.T) {
	requests := make(chan string, 1)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- r.Method + " " + r.Header.Get("Content-Type") + " " + string(body)
		w.WriteHeader(http.StatusNoContent)
	})
	if err := webhook.New(url, nil).Publish(t.Context(), notice); err != nil {
		t.Fatal(err)
	}
	if got, want := <-requests, "POST application/json "+string(notice.JSON()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestARefusalSaysWhetherAndWhenToRetry(t *testing.T) {
	for _, tc := range []struct {
		status     int
		retryAfter string
		wait       time.Duration
		permanent  bool
	}{
		{http.StatusTooManyRequests, "30", 30 * time.Second, false},
		{http.StatusTooManyRequests, "99999999999", time.Hour, false},
		{http.StatusTooManyRequests, "soon", 0, false},
		{http.StatusServiceUnavailable, "Mon, 05 Jan 2026 11:02:00 GMT", 2 * time.Minute, false},
		{http.StatusInternalServerError, "", 0, false},
		{http.StatusRequestTimeout, "", 0, false},
		{http.StatusNotFound, "", 0, true},
		{http.StatusUnauthorized, "", 0, true},
	} {
		got := failure(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Date", "Mon, 05 Jan 2026 11:00:00 GMT")
			w.Header().Set("Retry-After", tc.retryAfter)
			http.Error(w, "cannot POST "+r.URL.Path, tc.status)
		}))
		if got.Permanent != tc.permanent || got.RetryAfter != tc.wait {
			t.Errorf("%+v: got %+v", tc, *got)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	if got := failure(t, serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP)); !got.Permanent {
		t.Errorf("would be retried: %v", got)
	}
}

func TestABrokenConnectionIsPassingAndABadURLIsNot(t *testing.T) {
	url := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if got := failure(t, url); got.Permanent {
		t.Errorf("would not be retried: %v", got)
	}
	for _, bad := range []string{url + "\n", `"` + url + `"`, secret, ""} {
		if got := failure(t, bad); !got.Permanent {
			t.Errorf("%q would be retried: %v", bad, got)
		}
	}
}
