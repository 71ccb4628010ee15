package bucket_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/storage/v1"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/bucket"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func connect(t *testing.T, host string) *bucket.Client {
	t.Helper()
	client, err := bucket.New(t.Context(), bucket.Emulator(host)...)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func serve(t *testing.T, handler http.HandlerFunc) *bucket.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return connect(t, server.URL)
}

func TestAgainstFakeGCS(t *testing.T) {
	ctx, url := t.Context(), testenv.FakeGCS(t, "", "", "")
	writer, err := storage.NewService(ctx, bucket.Emulator(url)...)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := writer.Buckets.Insert("demo", &storage.Bucket{Name: "states"}).Do(); err != nil {
		t.Fatal(err)
	}
	put := func(name, content string) {
		t.Helper()
		if _, err := writer.Objects.Insert("states", &storage.Object{Name: name}).Media(strings.NewReader(content)).Do(); err != nil {
			t.Fatal(err)
		}
	}
	const name = "team a/default.tfstate"
	put(name, "first")
	put("other/default.tfstate", "other")
	client := connect(t, strings.TrimPrefix(url, "http://"))

	first, err := client.Stat(ctx, "states", name)
	if err != nil || first.Name != name || first.Generation == 0 || first.Created.IsZero() {
		t.Fatalf("Stat = %+v, %v; want the object with its generation and time", first, err)
	}
	listed, err := client.List(ctx, "states", "team a/")
	if diff := cmp.Diff([]statefile.Object{first}, listed); diff != "" || err != nil {
		t.Errorf("List: %v (-want +got):\n%s", err, diff)
	}
	body, err := client.Open(ctx, first)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if content, err := io.ReadAll(body); string(content) != "first" || err != nil {
		t.Errorf("read %q, %v; want first", content, err)
	}

	put(name, "second")
	if _, err := client.Open(ctx, first); !errors.Is(err, statefile.ErrGone) {
		t.Errorf("opening an overwritten generation gives %v, want ErrGone", err)
	}
	if got, err := client.Stat(ctx, "states", "absent"); got != (statefile.Object{Bucket: "states", Name: "absent"}) || err != nil {
		t.Errorf("Stat of an absent object = %+v, %v; want generation 0", got, err)
	}
	if _, err := client.List(ctx, "absent", ""); !errors.Is(err, statefile.ErrGone) {
		t.Errorf("listing an absent bucket gives %v, want ErrGone", err)
	}
}

func TestListFollowsPages(t *testing.T) {
	pages := map[string]string{
		"":  `{"items": [{"name": "a", "generation": "1"}], "nextPageToken": "2"}`,
		"2": `{"nextPageToken": "3"}`,
		"3": `{"items": [{"name": "b", "generation": "2"}]}`,
	}
	var first string
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		rest := r.URL.Query()
		rest.Del("pageToken")
		if first == "" {
			first = rest.Encode()
		}
		if rest.Encode() != first {
			http.Error(w, "only the page token may change", http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, pages[r.FormValue("pageToken")])
	})
	got, err := client.List(t.Context(), "s", "prefix")
	want := []statefile.Object{{Bucket: "s", Name: "a", Generation: 1}, {Bucket: "s", Name: "b", Generation: 2}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("List: %v (-want +got):\n%s", err, diff)
	}
}

func TestRefusalsAreToldFromFailures(t *testing.T) {
	for _, tt := range []struct {
		status  int
		body    string
		refused bool
		says    string
	}{
		{http.StatusUnauthorized, "", true, "gcloud auth"},
		{http.StatusForbidden, `{"error": {"code": 403, "message": "no access"}}`, true, "grant roles/storage.objectViewer"},
		{http.StatusBadRequest, "The target object is encrypted by a customer-supplied encryption key.", true, "terraform state pull"},
		{http.StatusTooManyRequests, "", false, "gs://s/o"},
		{http.StatusServiceUnavailable, "", false, "gs://s/o"},
	} {
		client := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, tt.body, tt.status) })
		_, statErr := client.Stat(t.Context(), "s", "o")
		_, listErr := client.List(t.Context(), "s", "o")
		_, openErr := client.Open(t.Context(), statefile.Object{Bucket: "s", Name: "o"})
		for _, err := range []error{statErr, listErr, openErr} {
			if err == nil || errors.Is(err, statefile.ErrRefused) != tt.refused || !strings.Contains(err.Error(), tt.says) {
				t.Errorf("status %d gives %v; want refused: %t, saying %q", tt.status, err, tt.refused, tt.says)
			}
		}
	}
}
