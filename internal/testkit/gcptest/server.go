// Package gcptest serves the real gRPC interfaces of Cloud Asset and Resource Manager on loopback,
// since neither has an emulator. Point a client at it with gcp.Loopback(server.Addr).
package gcptest

import (
	"fmt"
	"net"
	"sync"
	"time"

	"cloud.google.com/go/asset/apiv1/assetpb"
	"cloud.google.com/go/resourcemanager/apiv3/resourcemanagerpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/inventory"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Server is a small cloud. It is safe for concurrent use.
type Server struct {
	// Addr is where it listens, as "127.0.0.1:PORT".
	Addr string

	rpc *grpc.Server

	mu       sync.Mutex
	now      func() time.Time
	log      []change                          // of assets, oldest first
	latest   map[string]int                    // index in log, by asset name
	projects map[string]ownership.ProjectAlias // by ID and by number
	feeds    []inventory.Feed
	lookups  int
	listings int

	pageSize   int
	emptyPages bool
	tokens     map[string]cursor
	tokenCount int
	failure    failure
	refusal    refusal
}

type failure struct {
	after, times int
	code         codes.Code
}

// Start starts an empty server. The caller must close it.
func Start() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the Cloud Asset stand-in: %w", err)
	}
	s := &Server{
		Addr: listener.Addr().String(), rpc: grpc.NewServer(), now: time.Now, pageSize: maxPageSize,
		latest: map[string]int{}, projects: map[string]ownership.ProjectAlias{}, tokens: map[string]cursor{},
	}
	assetpb.RegisterAssetServiceServer(s.rpc, &assetService{Server: s})
	resourcemanagerpb.RegisterProjectsServer(s.rpc, &projectService{Server: s})
	go func() { _ = s.rpc.Serve(listener) }() // Clients will report a failure.
	return s, nil
}

// Close stops the server and drops its connections.
func (s *Server) Close() { s.rpc.Stop() }

// SetClock replaces the clock that stamps changes and read times.
func (s *Server) SetClock(now func() time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now = now
}

// SetPageSize makes pages hold at most n assets, whatever the request asks for.
func (s *Server) SetPageSize(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pageSize = min(max(n, 1), maxPageSize)
}

// EmptyPages puts a page with a token and no assets before every other page.
func (s *Server) EmptyPages(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emptyPages = on
}

// Listings counts the ListAssets requests so far, which is what the quota counts.
func (s *Server) Listings() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listings
}

// ExpireTokens makes the server refuse every page token that it has given out so far.
func (s *Server) ExpireTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}

// FailAfter lets that many more requests for a page through, and answers the next ones with code:
// that many times, or for good if times is negative. It replaces any earlier setting.
func (s *Server) FailAfter(pages int, code codes.Code, times int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = failure{after: pages, times: times, code: code}
}

// due counts a request and reports whether it is to fail.
func (f *failure) due() bool {
	switch {
	case f.after > 0:
		f.after--
		return false
	case f.times > 0:
		f.times--
		return true
	}
	return f.times < 0
}
