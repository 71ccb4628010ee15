package hostedtest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

const stacksPerPage = 100

// NewPulumi starts a stand-in for Pulumi Cloud.
func NewPulumi(t Test, now func() time.Time) *Server {
	s := &Server{now: now}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/user/stacks", s.listStacks)
	ofStack := func(method, path string, answer func(http.ResponseWriter, *http.Request, *stack)) {
		routes.HandleFunc(method+" /api/stacks/"+Organization+"/{project}/{stack}"+path, func(w http.ResponseWriter, r *http.Request) {
			if st := s.find(r.PathValue("project") + "/" + r.PathValue("stack")); st != nil {
				answer(w, r, st)
			} else {
				http.NotFound(w, r)
			}
		})
	}
	ofStack("GET", "", readStack)
	ofStack("GET", "/updates", listUpdates)
	ofStack("GET", "/export/{version}", func(w http.ResponseWriter, r *http.Request, st *stack) {
		_, _ = io.WriteString(w, st.runs[number(r.PathValue("version"), 0)-1].state)
	})
	ofStack("POST", "/batch-decrypt", s.decrypt)
	s.serve(t, "token "+Token, routes)
	s.Env = map[string]string{"PULUMI_BACKEND_URL": s.URL, "PULUMI_ACCESS_TOKEN": Token}
	return s
}

// Secret returns a value as an export has it when it is a secret.
func Secret(value any) json.RawMessage {
	plaintext, _ := json.Marshal(value) // tests give plain values
	return fmt.Appendf(nil, `{"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "ciphertext": %q}`, base64.StdEncoding.EncodeToString(plaintext))
}

// Decrypted returns the plaintext of each secret that has been asked for.
func (s *Server) Decrypted() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.decrypted)
}

func (s *Server) decrypt(w http.ResponseWriter, r *http.Request, _ *stack) {
	var request struct{ Ciphertexts [][]byte }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	plaintexts := map[string][]byte{}
	for _, text := range request.Ciphertexts {
		plaintexts[base64.StdEncoding.EncodeToString(text)], s.decrypted = text, append(s.decrypted, string(text))
	}
	reply(w, object{"plaintexts": plaintexts})
}

func summaryOf(st *stack) object {
	project, name, _ := strings.Cut(st.name, "/")
	return object{"orgName": Organization, "projectName": project, "stackName": name}
}

func (s *Server) listStacks(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("organization") != Organization {
		http.NotFound(w, r)
		return
	}
	n, project := number(r.FormValue("continuationToken"), 1), r.FormValue("project")
	all := slices.DeleteFunc(slices.Clone(s.stacks), func(st *stack) bool { return project != "" && !strings.HasPrefix(st.name, project+"/") })
	page, more := pageOf(all, n, stacksPerPage)
	stacks := []object{}
	for _, st := range page {
		summary := summaryOf(st)
		summary["lastUpdate"] = 0 // while an update runs
		if st.latest().isFinished() {
			summary["lastUpdate"] = st.latest().start.Unix()
		}
		stacks = append(stacks, summary)
	}
	answer := object{"stacks": stacks}
	if more {
		answer["continuationToken"] = fmt.Sprint(n + 1)
	}
	reply(w, answer)
}

func kindOf(r *Run) string {
	if r.kind == Refresh {
		return "refresh"
	}
	return "update"
}

func readStack(w http.ResponseWriter, _ *http.Request, st *stack) {
	answer := summaryOf(st)
	answer["version"], answer["activeUpdate"] = len(st.runs), fmt.Sprint("update-", st.latest().id)
	if r := st.latest(); !r.isFinished() {
		answer["currentOperation"] = object{"kind": kindOf(r), "author": "ci", "started": r.start.Unix()}
	}
	reply(w, answer)
}

func listUpdates(w http.ResponseWriter, r *http.Request, st *stack) {
	var updates []object
	for i, run := range slices.Backward(st.runs) {
		environment := map[string]string{"pulumi.version": "3.277.0", "pulumi.flag.yes": "true"}
		if run.kind == Targeted {
			environment["pulumi.flag.target"] = "set"
		}
		update := object{"version": i + 1, "kind": kindOf(run), "result": "in-progress", "startTime": run.start.Unix(), "endTime": 0, "environment": environment}
		if run.isFinished() {
			update["endTime"], update["result"] = run.end.Unix(), cmp.Or(run.status, map[bool]string{false: "succeeded", true: "failed"}[run.failed])
		}
		updates = append(updates, update)
	}
	page, _ := pageOf(updates, number(r.FormValue("page"), 1), number(r.FormValue("pageSize"), len(updates)))
	reply(w, object{"updates": page})
}
