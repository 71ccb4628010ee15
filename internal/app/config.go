// Package app wires the use cases to real stores and services, from the environment.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/parse/input"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/firestore"
)

// DefaultGrace is how long a state may trail the cloud, unless DRIFT_GRACE says otherwise.
const DefaultGrace = 5 * time.Minute

// Config is how one process is set up. docs/reference/cli.md describes each variable for users.
type Config struct {
	Store       string        // DRIFT_STORE
	PolicyFile  string        // DRIFT_CONFIG
	PolicyText  string        // DRIFT_POLICY, for the function, which has no files
	Grace       time.Duration // DRIFT_GRACE, 5m by default
	NoticeTopic string        // DRIFT_NOTICE_TOPIC
	RejectTopic string        // DRIFT_REJECT_TOPIC
	LiveReads   bool          // DRIFT_LIVE_READS
	// Getenv gives the secrets that destinations name, and the emulators' addresses.
	Getenv func(string) string

	// SQLite opens a SQLite store. The function leaves it nil, and so does not link the driver.
	SQLite func(ctx context.Context, path string) (store.Store, error)
	// Cloud lets a process with a local store or an emulator reach Google's other services as well.
	// A command sets it when its user has named a bucket or a scope.
	Cloud bool
	// DryRun keeps all writes in memory, and sends nothing.
	DryRun bool

	IsServer   bool
	Log        *slog.Logger
	OnNotice   func(wire.Notice)
	OnSkip     func(cause error)
	OnProgress func(task string, done, total int)
}

// FromEnv reads the variables.
func FromEnv(getenv func(string) string) (Config, error) {
	c := Config{
		Store: getenv("DRIFT_STORE"), PolicyFile: getenv("DRIFT_CONFIG"), PolicyText: getenv("DRIFT_POLICY"), Grace: DefaultGrace,
		NoticeTopic: getenv("DRIFT_NOTICE_TOPIC"), RejectTopic: getenv("DRIFT_REJECT_TOPIC"), Getenv: getenv,
	}
	if text := getenv("DRIFT_GRACE"); text != "" {
		var err error
		c.Grace, err = time.ParseDuration(text)
		if err != nil || c.Grace < 0 {
			return c, fmt.Errorf("DRIFT_GRACE is %q; write a duration such as 5m, or 0s to judge at once", text)
		}
	}
	if text := getenv("DRIFT_LIVE_READS"); text != "" {
		var err error
		c.LiveReads, err = strconv.ParseBool(text)
		if err != nil {
			return c, fmt.Errorf("DRIFT_LIVE_READS is %q; write true or false", text)
		}
	}
	for _, name := range []string{"DRIFT_NOTICE_TOPIC", "DRIFT_REJECT_TOPIC"} {
		if topic := getenv(name); topic != "" && !policy.IsTopic(topic) {
			return c, fmt.Errorf("%s is %q; write projects/PROJECT/topics/TOPIC", name, topic)
		}
	}
	return c, nil
}

// reachesGoogle reports whether a client that has no endpoint of its own may look for credentials.
func (c Config) reachesGoogle() bool {
	local := strings.HasPrefix(c.Store, "sqlite:") || c.Getenv("FIRESTORE_EMULATOR_HOST") != "" || c.Getenv("PUBSUB_EMULATOR_HOST") != ""
	// A stand-in for Cloud Asset means a local run, whatever the command.
	if c.Getenv(AssetEndpoint) != "" {
		return false
	}
	return c.Cloud || !local
}

func (c Config) openStore(ctx context.Context) (store.Store, error) {
	const forms = "sqlite:PATH or firestore://PROJECT[/DATABASE]"
	if path, ok := strings.CutPrefix(c.Store, "sqlite:"); ok && path != "" {
		if c.SQLite == nil {
			return nil, errors.New("the function keeps its records in Firestore; set DRIFT_STORE to firestore://PROJECT[/DATABASE]")
		}
		return c.SQLite(ctx, path)
	}
	if c.Store == "" {
		return nil, errors.New("no store is named; set DRIFT_STORE or --store to " + forms)
	}
	path, ok := strings.CutPrefix(c.Store, "firestore://")
	project, database, _ := strings.Cut(path, "/")
	wellFormed := ok && project != "" && !strings.Contains(database, "/")
	if !wellFormed {
		return nil, fmt.Errorf("%q is not a store; write %s", c.Store, forms)
	}
	return firestore.Open(ctx, project, cmp.Or(database, "(default)"))
}

// ReadPolicy reads and checks a policy file.
func ReadPolicy(path string, stdin io.Reader) (text string, p *policy.Policy, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %s", path, strings.ReplaceAll(err.Error(), "\n", "\n"+path+": "))
		}
	}()
	file, err := input.Open(path, stdin)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	decoded, err := input.Decode(file)
	if err != nil {
		return "", nil, err
	}
	defer decoded.Close()
	content, err := io.ReadAll(io.LimitReader(decoded, policy.MaxBytes+1))
	if err != nil {
		return "", nil, err
	}
	p, err = policy.Parse(content)
	return strings.ReplaceAll(string(content), "\r\n", "\n"), p, err
}
