// Package hostedtest has stand-ins for HCP Terraform and Pulumi Cloud, on loopback. The module in
// ../vendors checks them with the vendors' own clients.
package hostedtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// What both stand-ins have.
const (
	Organization = "acme"
	Token        = "state-token-s3cret"
)

// Test is what a stand-in needs of a test or a benchmark.
type Test interface {
	Cleanup(func())
	Error(args ...any)
}

// Kind is what a run does.
type Kind int

// The kinds.
const (
	Apply Kind = iota
	Targeted
	Refresh
	Invoke // in HCP Terraform, a run that only invokes actions
)

// Run is one run of a stack.
type Run struct {
	// Plan is its JSON plan, if it has one.
	Plan string

	server              *Server
	stack               *stack
	id                  int
	kind                Kind
	planned, start, end time.Time
	failed              bool
	state               string // empty if it wrote none
	// status is the service's word for the run, where the usual one does not hold.
	status string
}

func (r *Run) isFinished() bool { return !r.end.IsZero() }

type stack struct {
	id     int
	name   string
	runs   []*Run
	local  bool // its runs are on its users' machines
	locked bool
}

func (st *stack) latest() *Run { return st.runs[len(st.runs)-1] }

// states returns the runs that wrote one, newest first.
func (st *stack) states() []*Run {
	states := slices.DeleteFunc(slices.Clone(st.runs), func(r *Run) bool { return r.state == "" })
	slices.Reverse(states)
	return states
}

// Server is one service with one organization.
type Server struct {
	// Env has the variables that point a client at it.
	Env map[string]string
	URL string

	now func() time.Time

	mu       sync.Mutex
	stacks   []*stack
	runs     []*Run
	requests []string
	// While failures is not zero, each request whose path has failingPath in it is answered with failure.
	failingPath       string
	failure, failures int
	decrypted         []string
}

// serve starts the server. It takes only requests that have the authorization.
func (s *Server) serve(t Test, authorization string, routes http.Handler) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, r.URL.Path)
		switch {
		case s.failures != 0 && strings.Contains(r.URL.Path, s.failingPath):
			s.failures--
			if s.failure == http.StatusTooManyRequests {
				w.Header().Set("X-RateLimit-Reset", "7.5")
			}
			w.WriteHeader(s.failure)
		case r.Header.Get("Authorization") != authorization:
			w.WriteHeader(http.StatusUnauthorized)
		default:
			routes.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
}

// Fail answers the next n requests with a status, or all of them if n is negative.
func (s *Server) Fail(status, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure, s.failures, s.failingPath = status, n, ""
}

// FailOnly answers with a status each request whose path has a text in it.
func (s *Server) FailOnly(status int, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure, s.failures, s.failingPath = status, -1, text
}

// TakeRequests returns the paths that have been asked for since it was last called.
func (s *Server) TakeRequests() (paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	paths, s.requests = s.requests, nil
	return paths
}

func (s *Server) find(name string) *stack {
	if i := slices.IndexFunc(s.stacks, func(st *stack) bool { return st.name == name }); i >= 0 {
		return s.stacks[i]
	}
	return nil
}

// Start begins a run, in a stack that is made if need be. A name is WORKSPACE or PROJECT/STACK.
func (s *Server) Start(name string, kind Kind) *Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := s.find(name)
	if st == nil {
		st = &stack{id: len(s.runs), name: name}
		s.stacks = append(s.stacks, st)
	}
	r := &Run{server: s, stack: st, id: len(s.runs), kind: kind, planned: s.now(), start: s.now()}
	s.runs, st.runs = append(s.runs, r), append(st.runs, r)
	return r
}

// WaitIn keeps a run of HCP Terraform's in a status that comes before its apply, until Confirm.
func (r *Run) WaitIn(status string) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.status = status
}

// Confirm makes the run's time so far that of its plan, and begins its apply.
func (r *Run) Confirm() {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.start, r.status = r.server.now(), ""
}

// Finish ends the run well. With no state, it has found nothing to change.
func (r *Run) Finish(state string) { r.finish(state, false, "") }

// FinishWithError ends the run badly.
func (r *Run) FinishWithError(state string) { r.finish(state, true, "") }

// FinishAs ends one of Pulumi's updates with a result that is neither success nor failure.
func (r *Run) FinishAs(result, state string) { r.finish(state, false, result) }

func (r *Run) finish(state string, failed bool, status string) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.end, r.state, r.failed, r.status = r.server.now(), state, failed, status
}

func (s *Server) change(name string, edit func(*stack)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(s.find(name))
}

// Rename gives a stack another name.
func (s *Server) Rename(name, to string) { s.change(name, func(st *stack) { st.name = to }) }

// RunLocally hides a workspace's runs, so that only its lock shows them.
func (s *Server) RunLocally(name string) { s.change(name, func(st *stack) { st.local = true }) }

// LockByHand locks a workspace with no run.
func (s *Server) LockByHand(name string) { s.change(name, func(st *stack) { st.locked = true }) }

// Remove deletes a stack.
func (s *Server) Remove(name string) {
	s.change(name, func(gone *stack) { s.stacks = slices.DeleteFunc(s.stacks, func(st *stack) bool { return st == gone }) })
}

type object = map[string]any

func reply(w http.ResponseWriter, answer any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // the client sees a broken answer
}

func number(text string, otherwise int) int {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return otherwise
}

// pageOf returns one page, counted from 1, and whether there is another.
func pageOf[T any](all []T, page, size int) (_ []T, more bool) {
	return all[min(len(all), (page-1)*size):min(len(all), page*size)], page*size < len(all)
}
