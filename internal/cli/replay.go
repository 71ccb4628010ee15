package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp"
	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/ingest"
)

// replayRun is one replay command.
type replayRun struct {
	*cli
	subscription string
	noSettle     bool
	format       *string

	mu                 sync.Mutex
	processed, refused int
	skipped, notices   int
}

func (c *cli) replay() *cobra.Command {
	r := &replayRun{cli: c}
	cmd := &cobra.Command{
		Use:   "replay [--no-settle] (FILE... | --subscription NAME)",
		Short: "Run feed messages through the function's path, and print the notices",
		Long: `Run feed messages, audit entries or push bodies through the function's path, and print the
notices. Afterwards the waits for a state that might explain them count as elapsed; a lock that is
held still holds.

With --subscription it drains the reject or dead-letter subscription, and acknowledges only what
succeeds.`,
		Example: `  drift-sentinel replay events.jsonl
  drift-sentinel replay --subscription projects/example/subscriptions/drift-sentinel-dead-letters`,
		RunE: r.run,
	}
	cmd.Flags().BoolVar(&r.noSettle, "no-settle", false, "leave new mismatches pending, as the function would")
	cmd.Flags().StringVar(&r.subscription, "subscription", "", "drain projects/PROJECT/subscriptions/`NAME`")
	r.format = addFormat(cmd)
	return cmd
}

func (r *replayRun) run(cmd *cobra.Command, paths []string) error {
	if (len(paths) == 0) == (r.subscription == "") {
		return usage(cmd, "name files of feed messages, or a subscription with --subscription")
	}
	if err := oneStdin(paths...); err != nil {
		return err
	}
	if r.subscription != "" && !label.Pattern("projects/*/subscriptions/*").Match(r.subscription) {
		return usage(cmd, "write the subscription as projects/PROJECT/subscriptions/NAME")
	}
	return r.with(cmd, setup{onNotice: r.print}, func(ctx context.Context, a *app.App) (err error) {
		replay := a.Ingest.Replay()
		for _, path := range paths {
			err = errors.Join(err, r.reading(path, func(file io.Reader) error { return r.file(ctx, replay, path, file) }))
		}
		if r.subscription != "" {
			err = r.drain(ctx, a, replay)
		}
		if !r.noSettle {
			err = errors.Join(err, replay.Settle(ctx))
		}
		if r.skipped > 0 {
			r.warnf("skipped %s of unsupported types", plural.Of(r.skipped, "asset"))
		}
		if *r.format == asTable {
			r.printf("%s replayed, %s.\n", plural.Of(r.processed, "message"), plural.Of(r.notices, "notice"))
		}
		if err == nil && r.refused > 0 {
			return failed
		}
		return err
	})
}

func (r *replayRun) file(ctx context.Context, replay *ingest.Replay, path string, file io.Reader) error {
	n := 0
	for m, err := range feed.Messages(file) {
		n++
		if err != nil {
			r.refuse(fmt.Errorf("%s: %w", displayName(path), err))
			continue
		}
		err = replay.Process(ctx, m)
		switch _, rejected := errors.AsType[*ingest.Rejection](err); {
		case errors.Is(err, feed.ErrUnsupported):
			r.skipped++
		case rejected:
			r.refuse(fmt.Errorf("%s: message %d: %w", displayName(path), n, err))
		case err != nil:
			return fmt.Errorf("message %d: %w", n, err)
		default:
			r.processed++
		}
		r.progress.show("replaying "+displayName(path), n, 0)
	}
	if n == 0 {
		r.warnf("%s holds no messages; check the command that wrote it", displayName(path))
	}
	return nil
}

func (r *replayRun) refuse(err error) {
	r.refused++
	if r.refused <= 2*examples {
		r.printError(err)
	}
}

func (r *replayRun) drain(ctx context.Context, a *app.App, replay *ingest.Replay) error {
	client, err := a.Clients.PubSub(r.subscription)
	if err != nil {
		return err
	}
	return gcp.Drain(ctx, client, r.subscription, func(m feed.Message) bool {
		if err := replay.Process(ctx, m); err != nil {
			r.refuse(fmt.Errorf("message %s stays on the subscription: %w", m.ID, err))
			return false
		}
		r.processed++
		return true
	})
}

func (r *replayRun) print(n wire.Notice) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notices++
	if *r.format == asJSON {
		r.printf("%s\n", n.JSON())
	} else {
		r.printf("%s", Describe(n))
	}
}
