//go:build unix

package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

// site is one installation: a directory, a store, and the whole environment of its programs.
type site struct {
	t            *testing.T
	dir, project string
	env          []string
	// limits is a shell command that sets the limits of each program, or "".
	limits string
}

// newSite keeps its records in SQLite, and judges at once.
func newSite(t *testing.T) *site {
	s := &site{t: t, dir: t.TempDir(), project: "test-" + strings.ToLower(rand.Text()[:12])}
	s.env = []string{"PATH=/usr/bin:/bin", "HOME=" + s.dir, "DRIFT_STORE=sqlite:" + s.path("drift.db"), "DRIFT_GRACE=0s"}
	return s
}

func (s *site) setenv(name, value string) { s.env = append(s.env, name+"="+value) }

func (s *site) useFirestore(host string) {
	s.setenv("FIRESTORE_EMULATOR_HOST", host)
	s.setenv("DRIFT_STORE", "firestore://"+s.project+"/drift")
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

// write returns the path of the file, which can be run if it is a script.
func (s *site) write(name string, content []byte) string {
	s.t.Helper()
	must(s.t, os.WriteFile(s.path(name), content, 0o700))
	return s.path(name)
}

// command prepares a program in a session of its own, so that it has no terminal, as in CI.
func (s *site) command(program string, args ...string) *exec.Cmd {
	if s.limits != "" {
		program, args = "/bin/sh", append([]string{"-c", s.limits + ` exec "$0" "$@"`, program}, args...)
	}
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = s.dir, s.env, &syscall.SysProcAttr{Setsid: true}, 10*time.Second
	return cmd
}

func (s *site) cli(args ...string) *exec.Cmd {
	return s.command(testenv.Build(s.t, "./cmd/drift-sentinel"), args...)
}

func (s *site) local(args ...string) *exec.Cmd {
	return s.command(testenv.Build(s.t, "./cmd/local"), args...)
}

// run runs the CLI, which must end with the given status.
func (s *site) run(status int, args ...string) *process {
	s.t.Helper()
	return start(s.t, s.cli(args...)).exits(status)
}

func (s *site) sync(stack string, state []byte) {
	s.t.Helper()
	s.run(0, "sync", "--stack", stack, s.write(stack+".tfstate", state))
}

// status includes what is pending, so an empty one means that nothing is being held back either.
func (s *site) status() query.Status {
	s.t.Helper()
	p := start(s.t, s.cli("status", "--all", "--format", "json"))
	p.wait()
	status := printed[query.Status](p)
	if status.NeedsAction() {
		p.exits(2)
	} else {
		p.exits(0)
	}
	return status
}

func (s *site) findings() []string {
	s.t.Helper()
	status := s.status()
	return describe(status.Views())
}

// describe gives each finding as a line such as "open invoices env: prod -> dev".
func describe(findings []wire.View) (lines []string) {
	value := func(v *string) string {
		if v == nil {
			return "(absent)"
		}
		return *v
	}
	for _, f := range findings {
		line := fmt.Sprintf("%s %s %s: %s -> %s", f.Status, path.Base(f.Resource), f.Key, value(f.Expected), value(f.Actual))
		switch {
		case f.Status == engine.Resolved:
			line = fmt.Sprintf("resolved %s %s", path.Base(f.Resource), f.Key)
		case f.Kind == engine.Deleted:
			line = fmt.Sprintf("%s %s deleted", f.Status, path.Base(f.Resource))
		case f.Absorbed:
			line += ", absorbed"
		}
		lines = append(lines, line)
	}
	return lines
}

// process is a program that has been started. It ends with the test at the latest.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr transcript
	ended          chan struct{}
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{Cmd: cmd, t: t, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // the outcome is in cmd.ProcessState
		close(p.ended)
	}()
	t.Cleanup(func() { <-p.ended })
	return p
}

func (p *process) wait() {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(3 * patience): // it may be a compiler
		p.t.Fatalf("%s does not end:\n%s%s", p.Cmd, &p.stdout, &p.stderr)
	}
}

func (p *process) exits(status int) *process {
	p.t.Helper()
	p.wait()
	if p.ProcessState.ExitCode() != status {
		p.t.Fatalf("%s: %s, want status %d:\n%s%s", p.Cmd, p.ProcessState, status, &p.stdout, &p.stderr)
	}
	return p
}

// signalGroup signals the process and all in its group, as a terminal or a CI runner does.
func (p *process) signalGroup(signal syscall.Signal) {
	p.t.Helper()
	must(p.t, syscall.Kill(-p.Process.Pid, signal))
}

func printed[T any](p *process) (value T) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.stdout.String()), &value); err != nil {
		p.t.Fatalf("%s: %v:\n%s%s", p.Cmd, err, &p.stdout, &p.stderr)
	}
	return value
}

// transcript is output that can be read while it is being written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// server is a running "local serve".
type server struct {
	*process
	url string
}

var listening = regexp.MustCompile(`"url":"(http://127\.0\.0\.1:\d+)"`)

func (s *site) serve() *server {
	s.t.Helper()
	// The watchdog ends the server when its input closes, so not even a test that panics leaves one.
	const watched = `exec 3<&0; (read -r _ <&3; kill 0) >/dev/null 2>&1 & exec "$0" serve --addr 0`
	cmd := s.command("/bin/sh", "-c", watched, testenv.Build(s.t, "./cmd/local"))
	_, err := cmd.StdinPipe()
	must(s.t, err)
	p := start(s.t, cmd)
	s.t.Cleanup(func() {
		if log := p.stderr.String(); s.t.Failed() {
			s.t.Logf("the server's log ends:\n%s", log[max(0, len(log)-3000):])
		}
	})
	eventually(s.t, "the server listens", func() bool { return listening.MatchString(p.stderr.String()) })
	return &server{p, listening.FindStringSubmatch(p.stderr.String())[1]}
}

var client = &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: senders}}

// post returns the status of the answer, or zero if there is none.
func (s *server) post(header http.Header, body []byte) int {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		panic(err)
	}
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// push does what a push subscription does, and reports whether the message was acknowledged.
func (s *server) push(message []byte) bool {
	return s.post(http.Header{}, envelope(message)) == http.StatusNoContent
}

// senders is how many pushes are under way at once.
const senders = 80

// pushAll returns the messages that were not acknowledged.
func (s *server) pushAll(messages iter.Seq[[]byte]) (unacknowledged [][]byte) {
	var mu sync.Mutex
	var sending sync.WaitGroup
	slots := make(chan struct{}, senders)
	for message := range messages {
		slots <- struct{}{}
		sending.Go(func() {
			defer func() { <-slots }()
			if !s.push(message) {
				mu.Lock()
				defer mu.Unlock()
				unacknowledged = append(unacknowledged, message)
			}
		})
	}
	sending.Wait()
	return unacknowledged
}

// deliver pushes the messages until each has been acknowledged.
func (s *server) deliver(messages ...[]byte) {
	s.t.Helper()
	eventually(s.t, "every message is acknowledged", func() bool {
		messages = s.pushAll(slices.Values(messages))
		return len(messages) == 0
	})
}
