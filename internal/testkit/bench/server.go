package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/emulator"
)

// inFlight is the concurrency that the Terraform module gives an instance.
const inFlight = 80

// gcPercent is what the function sets for itself. Every baseline gets it too.
const gcPercent = "GOGC=300"

// program is a function: the built program that serves it, and all of its environment.
type program struct {
	path string
	env  []string
}

// server is a running function.
type server struct {
	cmd     *exec.Cmd
	started time.Time
	addr    string
	client  *http.Client
	log     bytes.Buffer
}

// serve starts a function, and returns as soon as it listens.
func (p program) serve(ctx context.Context) (*server, error) {
	addr, err := emulator.FreeAddr()
	if err != nil {
		return nil, err
	}
	s := &server{
		cmd: exec.CommandContext(ctx, p.path), addr: addr.String(),
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: inFlight}, Timeout: time.Minute},
	}
	s.cmd.Env, s.cmd.Stderr, s.started = append([]string{fmt.Sprint("PORT=", addr.Port()), gcPercent}, p.env...), &s.log, time.Now()
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	for ctx.Err() == nil && time.Since(s.started) < 10*time.Second {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.addr); err == nil {
			return s, conn.Close()
		}
		time.Sleep(100 * time.Microsecond)
	}
	s.stop()
	return nil, fmt.Errorf("%s does not listen:\n%s", p.path, &s.log)
}

func (s *server) stop() {
	s.client.CloseIdleConnections()
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

// request is a push. Only a bare function uses its path.
type request struct {
	path string
	body []byte
}

// post fails unless the function acknowledges the push.
func (s *server) post(ctx context.Context, r request) error { return s.send(ctx, http.MethodPost, r) }

// get fails unless the function says that it is running.
func (s *server) get(ctx context.Context) error { return s.send(ctx, http.MethodGet, request{}) }

func (s *server) send(ctx context.Context, method string, r request) error {
	req, err := http.NewRequestWithContext(ctx, method, "http://"+s.addr+"/"+r.path, bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	resp, err := s.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s answered %s: %s", s.cmd.Path, resp.Status, text)
	}
	return err
}

// flood posts n requests, inFlight at a time.
func (s *server) flood(ctx context.Context, n int, nth func(int) request) error {
	var next atomic.Int64
	senders, ctx := errgroup.WithContext(ctx)
	for range inFlight {
		senders.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := s.post(ctx, nth(i)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return senders.Wait()
}

// quiet stops the function, and fails if it has logged anything. A function also acknowledges what
// it rejects or ignores, and only its log tells that from work.
func (s *server) quiet() error {
	s.stop()
	if s.log.Len() > 0 {
		return fmt.Errorf("%s logged: %.500s", s.cmd.Path, &s.log)
	}
	return nil
}

// The lines of /proc/PID/status that give a process's memory.
const (
	residentNow  = "VmRSS:"
	residentPeak = "VmHWM:"
)

func (s *server) memoryMiB(line string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	var kiB float64
	_, figure, _ := strings.Cut(string(status), line)
	_, err = fmt.Sscan(figure, &kiB)
	return kiB / 1024, err
}
