package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/sqlite"
)

// OpenSQLite is app.Config's SQLite.
func OpenSQLite(ctx context.Context, path string) (store.Store, error) { return sqlite.Open(ctx, path) }

// openExistingSQLite does not make a new file, since a clean new store would be a wrong answer.
func openExistingSQLite(ctx context.Context, path string) (store.Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf(`the store %s does not exist; check the path, or make it with "sync"`, path)
	}
	return OpenSQLite(ctx, path)
}

// setup changes how a command opens its store.
type setup struct {
	cloud    bool // the user has named a bucket or a scope
	dryRun   bool
	readOnly bool
	// mustExist is set by a command that makes no sense on a new store. readOnly implies it.
	mustExist bool
	// ownPolicy is set by a command that deals with the policy file itself.
	ownPolicy bool
	onNotice  func(wire.Notice)
	onSkip    func(error)
}

func (c *cli) settings(s setup) (app.Config, error) {
	config, err := app.FromEnv(c.Getenv)
	config.Store, config.PolicyFile = cmp.Or(c.store, config.Store), cmp.Or(c.config, config.PolicyFile)
	config.SQLite = OpenSQLite
	config.Cloud = s.cloud
	config.OnNotice = s.onNotice
	config.OnProgress = c.progress.show
	config.DryRun = s.dryRun
	config.OnSkip = s.onSkip
	config.Log = slog.New(warnings{c})
	if s.readOnly || s.mustExist {
		config.SQLite = openExistingSQLite
	}
	return config, err
}

func (c *cli) open(ctx context.Context, s setup) (*app.App, error) {
	config, err := c.settings(s)
	if err != nil {
		return nil, err
	}
	a, err := app.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	if config.PolicyFile != "" && !s.ownPolicy {
		if err := c.offerPolicy(ctx, a, config.PolicyFile, s.readOnly); err != nil {
			return nil, errors.Join(err, a.Close())
		}
	}
	return a, nil
}

// with runs a command on the open store. It fails in the end if it has skipped what a newer release
// wrote, since its answer may then lack any part of the store.
func (c *cli) with(cmd *cobra.Command, s setup, do func(context.Context, *app.App) error) error {
	var skippedNewer atomic.Bool
	onSkip := s.onSkip
	s.onSkip = func(cause error) {
		if onSkip != nil {
			onSkip(cause)
		}
		if errors.Is(cause, docs.ErrNewerFormat) {
			skippedNewer.Store(true)
		}
	}
	a, err := c.open(cmd.Context(), s)
	if err != nil {
		return err
	}
	defer a.Close()
	if err := do(cmd.Context(), a); err != nil || !skippedNewer.Load() {
		return err
	}
	return fmt.Errorf("part of the store was skipped: %w", docs.ErrNewerFormat)
}

// offerPolicy gives a store its first policy. It never replaces one, or a stale file on one laptop
// would change how everyone judges.
func (c *cli) offerPolicy(ctx context.Context, a *app.App, path string, readOnly bool) error {
	text, _, err := app.ReadPolicy(path, c.Stdin)
	if err != nil {
		return err
	}
	_, active, err := a.Admin.Policy(ctx)
	isActive := active != nil && *active == text
	switch {
	case err != nil || isActive:
		return err
	case active != nil || readOnly:
		c.warnf("%s is not the store's active policy, so it does not apply; to activate it, run: drift-sentinel config apply %s", path, shellescape.Quote(path))
		return nil
	}
	if _, err := a.Admin.SetPolicy(ctx, text); err != nil {
		return err
	}
	return a.Admin.Rejudge(ctx)
}

// who names the current user, for the record of an accept or a mute.
func (c *cli) who() string {
	return cmp.Or(c.Getenv("GITHUB_ACTOR"), c.Getenv("USER"), c.Getenv("USERNAME"), c.Getenv("LOGNAME"))
}

// warnings shows the use cases' warnings as plain lines.
type warnings struct{ *cli }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (w warnings) WithAttrs([]slog.Attr) slog.Handler             { return w }
func (w warnings) WithGroup(string) slog.Handler                  { return w }

func (w warnings) Handle(_ context.Context, r slog.Record) error {
	parts := []string{r.Message}
	r.Attrs(func(a slog.Attr) bool {
		parts = append(parts, a.Value.String())
		return true
	})
	w.warnf("%s", strings.Join(parts, ": "))
	return nil
}
