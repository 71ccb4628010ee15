package emulator

import (
	"bytes"
	"context"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"os/exec"
	"sync"
	"time"
)

const (
	startTimeout = 3 * time.Minute // Java on a busy machine
	stopTimeout  = 5 * time.Second
	pollInterval = 50 * time.Millisecond
	tailBytes    = 2048
)

// Process is a running emulator.
type Process struct {
	// Host is where it listens, as "127.0.0.1:PORT".
	Host string

	kill   func()
	exited chan struct{}
	stop   sync.Once
}

// Stop ends the emulator and every process that it started, and waits until its port is closed.
// It may be called more than once.
func (p *Process) Stop() {
	p.stop.Do(func() {
		p.kill()
		<-p.exited
		// The server may be a grandchild, which cannot be waited for.
		for end := time.Now().Add(stopTimeout); p.answers(context.Background()) && time.Now().Before(end); {
			time.Sleep(pollInterval)
		}
	})
}

// Start runs cmd and waits until it answers HTTP at host. The context bounds the start only; the
// caller must call Stop.
func Start(ctx context.Context, name, host string, cmd *exec.Cmd) (*Process, error) {
	var output tail
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	kill, err := startGroup(cmd)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	p := &Process{Host: host, kill: kill, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // The outcome is in cmd.ProcessState.
		close(p.exited)
	}()

	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("no answer on %s within %s", host, startTimeout))
	defer cancel()
	for !p.answers(ctx) {
		select {
		case <-time.After(pollInterval):
		case <-p.exited:
			p.Stop()
			return nil, fmt.Errorf("starting %s: it ended (%s) after printing:\n%s", name, cmd.ProcessState, bytes.TrimSpace(output))
		case <-ctx.Done():
			p.Stop()
			return nil, fmt.Errorf("starting %s: %w", name, context.Cause(ctx))
		}
	}
	return p, nil
}

// answers reports whether an HTTP request gets a response, whatever its status.
func (p *Process) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.Host, nil)
	if err != nil {
		return false
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return false
	}
	resp.Body.Close()
	return true
}

// FreeAddr finds a loopback address for a program that must be told its port. The port is below
// those that systems hand out, or any socket opened while the program starts could take it.
func FreeAddr() (addr netip.AddrPort, err error) {
	const lowest, count, tries = 12_000, 20_000, 100
	for range tries {
		addr = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), lowest+mathrand.N[uint16](count))
		var l *net.TCPListener
		l, err = net.ListenTCP("tcp", net.TCPAddrFromAddrPort(addr))
		if err == nil {
			return addr, l.Close()
		}
	}
	return addr, fmt.Errorf("finding a free port: %w", err)
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-tailBytes):]
	return len(p), nil
}
