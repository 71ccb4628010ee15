package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/app/push"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/memory"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/backup"
)

// App is the use cases, and the store and clients that they work with.
type App struct {
	UseCases
	Options  Options
	Clients  *Clients
	config   Config
	db       store.Store // without the guard against an unfinished import
	deployed lazy[struct{}]
}

// Open opens the store. Every other client is made when it is first needed, and then kept.
func Open(ctx context.Context, c Config) (*App, error) {
	db, err := c.openStore(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	clients := NewClients(c)
	o := Options{
		Store: backup.Guard(db), Grace: settings.Grace{Period: c.Grace, Inherit: !c.IsServer && c.Getenv("DRIFT_GRACE") == ""},
		Resources: clients, LiveReads: c.LiveReads,
		Endpoints: clients, Getenv: c.Getenv, IsServer: c.IsServer, OnNotice: c.OnNotice, OnSkip: c.OnSkip, OnProgress: c.OnProgress, Clock: clock.Wall{}, Log: c.Log,
	}
	if _, ok := clients.storageOptions(); ok {
		o.Bucket = clients.Objects()
	}
	if _, ok := clients.grpcOptions(AssetEndpoint); ok {
		o.Inventory = clients
	}
	if clients.CanLookUp() {
		o.Projects = clients
	}
	if c.RejectTopic != "" {
		o.Reject = clients.reject
	}
	if c.DryRun {
		o.Store = &memory.Store{Base: o.Store}
		o.Endpoints = nil
		o.Reject = nil
	}
	a := &App{UseCases: Wire(o), Options: o, Clients: clients, config: c, db: db}
	botWithoutDefault := c.Getenv(slackTokenVariable) != "" && c.Getenv(slackChannelVariable)+c.Getenv(slackWebhookVariable) == ""
	if c.IsServer && botWithoutDefault {
		a.Ingest.Log.WarnContext(ctx, "drift that no route matches will not reach Slack; set "+slackChannelVariable)
	}
	return a, nil
}

// DeployPolicy activates the policy that a function or server was started with, if there is one.
// It does nothing once it has succeeded.
func (a *App) DeployPolicy(ctx context.Context) error {
	_, err := a.deployed.get(func() (struct{}, error) { return struct{}{}, a.deployPolicy(ctx) })
	return err
}

// Handler returns the local server's handler. It takes no message before the policy is deployed.
func (a *App) Handler() http.Handler {
	next := push.Handler(a.Ingest, a.config.Log)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := a.DeployPolicy(r.Context()); err != nil {
			push.Unavailable(w, r, a.config.Log, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (a *App) deployPolicy(ctx context.Context) error {
	text := a.config.PolicyText
	switch {
	case a.config.PolicyFile != "":
		var err error
		text, _, err = ReadPolicy(a.config.PolicyFile, strings.NewReader(""))
		if err != nil {
			return &PolicyError{err}
		}
	case text == "":
		return nil
	}
	if _, err := policy.Parse([]byte(text)); err != nil {
		return &PolicyError{fmt.Errorf("DRIFT_POLICY: %w", err)}
	}
	return a.Admin.DeployPolicy(ctx, text, a.config.Getenv("K_REVISION")) // which Cloud Run sets
}

// Import fills the store from an export, or finishes doing so.
func (a *App) Import(ctx context.Context, file *backup.File, progress func(done int)) error {
	return file.Import(ctx, a.db, progress)
}

// PolicyError is a policy that cannot be read.
type PolicyError struct{ error }

// Close closes the store and every client.
func (a *App) Close() error {
	return errors.Join(a.Clients.Close(), a.db.Close())
}

// NewLog returns a logger whose lines Cloud Logging reads as structured entries.
func NewLog(w io.Writer) *slog.Logger {
	return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		switch a.Key {
		case slog.MessageKey:
			a.Key = "message"
		case slog.LevelKey:
			a = slog.String("severity", strings.Replace(a.Value.String(), "WARN", "WARNING", 1))
		}
		return a
	}}))
}
