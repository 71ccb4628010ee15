// Command drift-sentinel is the operator's tool: it checks files, syncs ownership into a store, and
// shows and resolves what has drifted.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/cli"
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends a command that is waiting for input.
	context.AfterFunc(ctx, stop)
	return cli.Run(ctx, os.Args[1:], cli.Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, BeforeCheck: lowerGCPercent})
}

// lowerGCPercent keeps the heap small when it is mostly files that have been read, and little is garbage.
// It waits first, since a short check has a small heap and would only lose time.
func lowerGCPercent() {
	if os.Getenv("GOGC") == "" {
		time.AfterFunc(200*time.Millisecond, func() { debug.SetGCPercent(30) })
	}
}
