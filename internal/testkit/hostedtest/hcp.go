package hostedtest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"
)

// NewHCP starts a stand-in for HCP Terraform. It redirects each download to a second host, and fails the
// test if that host is sent the token.
func NewHCP(t Test, now func() time.Time) *Server {
	s := &Server{now: now}
	archive := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header), Token) {
			t.Error("the token was sent to another host")
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		run := s.runs[number(r.FormValue("signature"), 0)]
		_, _ = io.WriteString(w, map[string]string{"/state": run.state, "/plan": run.Plan}[r.URL.Path])
	}))
	t.Cleanup(archive.Close)

	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/v2/ping", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	routes.HandleFunc("GET /api/v2/organizations/"+Organization+"/workspaces", s.listWorkspaces)
	routes.HandleFunc("GET /api/v2/workspaces/{id}", s.readWorkspace)
	routes.HandleFunc("GET /api/v2/state-versions", s.listStateVersions)
	ofRun := func(pattern, prefix string, answer func(http.ResponseWriter, *http.Request, *Run)) {
		routes.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
			answer(w, r, s.runs[number(strings.TrimPrefix(r.PathValue("id"), prefix), 0)])
		})
	}
	ofRun("/api/v2/runs/{id}", "run-", func(w http.ResponseWriter, _ *http.Request, run *Run) { reply(w, object{"data": runObject(run)}) })
	ofRun("/api/v2/state-versions/{id}", "sv-", func(w http.ResponseWriter, _ *http.Request, run *Run) { reply(w, object{"data": s.stateVersion(run)}) })
	ofRun("/api/state-versions/{id}/hosted_state", "sv-", func(w http.ResponseWriter, r *http.Request, run *Run) {
		http.Redirect(w, r, fmt.Sprint(archive.URL, "/state?signature=", run.id), http.StatusFound)
	})
	ofRun("/api/v2/plans/{id}/json-output-redacted", "plan-", func(w http.ResponseWriter, r *http.Request, run *Run) {
		if run.Plan == "" {
			http.NotFound(w, r)
		} else {
			http.Redirect(w, r, fmt.Sprint(archive.URL, "/plan?signature=", run.id), http.StatusTemporaryRedirect)
		}
	})
	s.serve(t, "Bearer "+Token, routes)
	s.Env = map[string]string{"TFE_ADDRESS": s.URL, "TFE_TOKEN": Token}
	return s
}

func relation(kind string, id any) object { return object{"data": object{"type": kind, "id": id}} }

func inSeconds(t time.Time) string      { return t.UTC().Format(time.RFC3339) }
func inMilliseconds(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func statusOf(r *Run) string {
	switch {
	case r.status != "":
		return r.status
	case !r.isFinished():
		return "applying"
	case r.failed:
		return "errored"
	case r.state == "":
		return "planned_and_finished"
	}
	return "applied"
}

func runObject(r *Run) object {
	status, times := statusOf(r), object{"planning-at": inSeconds(r.planned)}
	hasBegunToApply := r.status == "" && status != "planned_and_finished"
	if hasBegunToApply {
		times["applying-at"] = inSeconds(r.start)
	}
	if r.isFinished() {
		times[strings.ReplaceAll(status, "_", "-")+"-at"] = inSeconds(r.end)
	}
	attributes := object{"status": status, "created-at": inMilliseconds(r.planned), "status-timestamps": times, "refresh-only": r.kind == Refresh, "target-addrs": nil}
	if r.kind == Targeted {
		attributes["target-addrs"] = []string{"google_storage_bucket.other"}
	}
	if r.kind == Invoke {
		attributes["invoke-action-addrs"] = []string{"action.local_command.notify"}
	}
	return object{"type": "runs", "id": fmt.Sprint("run-", r.id), "attributes": attributes, "relationships": object{"plan": relation("plans", fmt.Sprint("plan-", r.id))}}
}

func (s *Server) stateVersion(r *Run) object {
	id, run := fmt.Sprint("sv-", r.id), relation("runs", fmt.Sprint("run-", r.id))
	if r.stack.local {
		run = object{"data": nil}
	}
	return object{"type": "state-versions", "id": id, "relationships": object{"run": run}, "attributes": object{
		"created-at": inMilliseconds(r.end), "status": "finalized", "hosted-state-download-url": s.URL + "/api/state-versions/" + id + "/hosted_state",
	}}
}

func (st *stack) changed() time.Time {
	if states := st.states(); len(states) > 0 {
		return states[0].end
	}
	return st.runs[0].start
}

func workspaceObject(st *stack) object {
	isRunning, mode := !st.latest().isFinished(), "local"
	related := object{"organization": relation("organizations", Organization), "current-run": object{"data": nil}, "current-state-version": object{"data": nil}}
	if states := st.states(); len(states) > 0 {
		related["current-state-version"] = relation("state-versions", fmt.Sprint("sv-", states[0].id))
	}
	if !st.local {
		mode, related["current-run"] = "remote", relation("runs", fmt.Sprint("run-", st.latest().id))
	}
	if isRunning && !st.local {
		related["locked-by"] = related["current-run"]
	} else if isRunning || st.locked {
		related["locked-by"] = relation("users", "user-1")
	}
	return object{"type": "workspaces", "id": fmt.Sprint("ws-", st.id), "relationships": related, "attributes": object{
		"name": st.name, "locked": isRunning || st.locked, "execution-mode": mode, "latest-change-at": inMilliseconds(st.changed()),
	}}
}

func includedRuns(r *http.Request, stacks ...*stack) []object {
	included := []object{}
	for _, st := range stacks {
		if r.FormValue("include") == "current_run" && !st.local {
			included = append(included, runObject(st.latest()))
		}
	}
	return included
}

// paged returns the page that a request asks for, and its "meta".
func paged[T any](r *http.Request, all []T) ([]T, object) {
	n := number(r.FormValue("page[number]"), 1)
	page, more := pageOf(all, n, min(number(r.FormValue("page[size]"), 20), 100))
	pagination := object{"current-page": n, "next-page": nil, "total-count": len(all)}
	if more {
		pagination["next-page"] = n + 1
	}
	return page, object{"pagination": pagination}
}

func (s *Server) listWorkspaces(w http.ResponseWriter, r *http.Request) {
	name, status := r.FormValue("search[wildcard-name]"), r.FormValue("filter[current-run][status]")
	all := slices.DeleteFunc(slices.Clone(s.stacks), func(st *stack) bool {
		hasName, hasStatus := name == "" || st.name == name, status == "" || statusOf(st.latest()) == status
		return !hasName || !hasStatus
	})
	switch r.FormValue("sort") {
	case "-latest-change-at":
		slices.SortFunc(all, func(a, b *stack) int { return b.changed().Compare(a.changed()) })
	case "-current-run.created-at":
		slices.SortFunc(all, func(a, b *stack) int { return b.latest().start.Compare(a.latest().start) })
	}
	page, meta := paged(r, all)
	data := []object{}
	for _, st := range page {
		data = append(data, workspaceObject(st))
	}
	reply(w, object{"data": data, "included": includedRuns(r, page...), "meta": meta})
}

func (s *Server) readWorkspace(w http.ResponseWriter, r *http.Request) {
	for _, st := range s.stacks {
		if fmt.Sprint("ws-", st.id) == r.PathValue("id") {
			reply(w, object{"data": workspaceObject(st), "included": includedRuns(r, st)})
			return
		}
	}
	http.NotFound(w, r)
}

func (s *Server) listStateVersions(w http.ResponseWriter, r *http.Request) {
	st := s.find(r.FormValue("filter[workspace][name]"))
	if st == nil || r.FormValue("filter[organization][name]") != Organization {
		http.NotFound(w, r)
		return
	}
	page, meta := paged(r, st.states())
	data := []object{}
	for _, run := range page {
		data = append(data, s.stateVersion(run))
	}
	reply(w, object{"data": data, "meta": meta})
}
