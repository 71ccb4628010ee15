package gcptest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"sync"
)

// Resources stands in for the APIs that live reads ask.
type Resources struct {
	*httptest.Server

	mu       sync.Mutex
	failure  int
	requests []string
}

// StartResources starts a server, which the caller must close. find takes a request's "HOST/PATH", and
// returns the resource as JSON, or "" if there is none.
func StartResources(find func(hostAndPath string) string) *Resources {
	s := &Resources{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, r.Method+" "+r.Host+r.RequestURI)
		switch body := find(r.Host + r.URL.Path); {
		case s.failure != 0:
			http.Error(w, body, s.failure)
		case asksForDatasetAccess(r):
			http.Error(w, "Permission bigquery.datasets.getIamPolicy denied", http.StatusForbidden)
		case body == "":
			http.NotFound(w, r)
		default:
			_, _ = io.WriteString(w, body) // the client sees a broken answer
		}
	}))
	return s
}

// asksForDatasetAccess reports whether a request needs more than the role of live reads grants. A dataset's
// default view includes its access list, whatever fields are asked for.
func asksForDatasetAccess(r *http.Request) bool {
	isDataset := r.Host == "bigquery.googleapis.com" && path.Base(path.Dir(r.URL.Path)) == "datasets"
	return isDataset && r.URL.Query().Get("datasetView") != "METADATA"
}

// Fail answers every request with a status, until it is called with zero.
func (s *Resources) Fail(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = status
}

// TakeRequests returns the requests since it was last called, each as "METHOD HOST/PATH?QUERY".
func (s *Resources) TakeRequests() (requests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}
