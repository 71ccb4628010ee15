// Command drift-sentinel is the operator's tool: it checks files, syncs ownership into a store, and
// shows and resolves what has drifted.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/driftsentinel/drift-sentinel/internal/cli"
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends a command that is waiting for input.
	context.AfterFunc(ctx, stop)
	return cli.Run(ctx, os.Args[1:], cli.Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv})
}
