//go:build unix

package emulator_test

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/emulator"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/fakegcs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func script(t *testing.T, path, body string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestStopClosesThePort(t *testing.T) {
	testenv.Slow(t)
	for name, start := range map[string]func(context.Context) (*emulator.Process, error){
		"Firestore": emulator.Firestore, "PubSub": emulator.PubSub,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, err := start(t.Context())
			if errors.Is(err, emulator.ErrMissing) {
				testenv.Skip(t, err.Error())
			}
			if err != nil {
				t.Fatal(err)
			}
			defer p.Stop()
			listening := func() bool {
				conn, err := net.Dial("tcp", p.Host)
				return err == nil && conn.Close() == nil
			}
			if !strings.HasPrefix(p.Host, "127.0.0.1:") || !listening() {
				t.Fatalf("nothing listens on loopback at %s", p.Host)
			}
			p.Stop()
			if listening() {
				t.Errorf("%s is still open after Stop", p.Host)
			}
		})
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	sdk := t.TempDir()
	t.Setenv("PATH", filepath.Join(sdk, "bin"))
	for _, step := range []struct{ says, thenInstall string }{
		{"needs gcloud", "bin/gcloud platform/other/run"},
		{"gcloud components install beta pubsub-emulator", "platform/pubsub-emulator/run"},
		{"needs Java", ""},
	} {
		if _, err := emulator.PubSub(t.Context()); !errors.Is(err, emulator.ErrMissing) || !strings.Contains(err.Error(), step.says) {
			t.Fatalf("error = %v, want ErrMissing saying %q", err, step.says)
		}
		for path := range strings.FieldsSeq(step.thenInstall) {
			script(t, filepath.Join(sdk, path), "")
		}
	}
}

func TestAnEarlyExitShowsTheOutput(t *testing.T) {
	program := script(t, filepath.Join(t.TempDir(), "server"), "echo out of luck >&2; exit 3")
	_, err := fakegcs.Start(t.Context(), program, fakegcs.Notifications{})
	if err == nil || !strings.Contains(err.Error(), "exit status 3") || !strings.Contains(err.Error(), "out of luck") {
		t.Errorf("error = %v, want the status and the output", err)
	}
}

func TestCancellingTheStartEndsChildrenToo(t *testing.T) {
	dir := t.TempDir()
	fifo := filepath.Join(dir, "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	program := script(t, filepath.Join(dir, "server"), `sleep 120 >"`+fifo+`" & wait`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	childEnded := make(chan error, 1)
	go func() {
		pipe, err := os.Open(fifo) // This returns once the child runs, and reading once it has ended.
		cancel()
		if err == nil {
			defer pipe.Close()
			_, err = io.ReadAll(pipe)
		}
		childEnded <- err
	}()
	if _, err := fakegcs.Start(ctx, program, fakegcs.Notifications{}); !errors.Is(err, context.Canceled) {
		t.Fatalf("error = %v, want a cancellation", err)
	}
	select {
	case err := <-childEnded:
		if err != nil {
			t.Error(err)
		}
	case <-time.After(30 * time.Second):
		t.Error("the child outlived the start")
	}
}
