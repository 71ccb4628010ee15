package app

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/memory"
	"github.com/driftsentinel/drift-sentinel/internal/store/sqlite"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func (e env) config(t *testing.T) Config {
	t.Helper()
	c, err := FromEnv(e.get)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// open opens an App whose SQLite store is db.
func open(t *testing.T, db store.Store, c Config) *App {
	t.Helper()
	c.Store, c.SQLite = "sqlite:test", func(context.Context, string) (store.Store, error) { return db, nil }
	a, err := Open(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	return a
}

func wantPolicy(t *testing.T, a *App, want string) {
	t.Helper()
	_, text, err := a.Admin.Policy(t.Context())
	if err != nil || text == nil {
		t.Fatalf("there is no active policy: %v", err)
	}
	if *text != want {
		t.Errorf("the active policy is %q, want %q", *text, want)
	}
}

func TestABadSettingIsLoggedAndTheMessageIsRedelivered(t *testing.T) {
	for _, tt := range []struct{ name, value, want string }{
		{"DRIFT_GRACE", "5", `DRIFT_GRACE is "5"`},
		{"DRIFT_GRACE", "-1m", `DRIFT_GRACE is "-1m"`},
		{"DRIFT_NOTICE_TOPIC", "notices", "write projects/PROJECT/topics/TOPIC"},
		{"DRIFT_REJECT_TOPIC", "projects//topics/t", "write projects/PROJECT/topics/TOPIC"},
		{"DRIFT_STORE", "", "no store is named"},
		{"DRIFT_STORE", "drift.db", "is not a store"},
		{"DRIFT_STORE", "sqlite:drift.db", "the function keeps its records in Firestore"},
	} {
		var log strings.Builder
		response := httptest.NewRecorder()
		Function(env{tt.name: tt.value}.get, NewLog(&log))(response, httptest.NewRequest(http.MethodPost, "/", nil))
		var entry struct{ Severity, Cause string }
		if err := json.Unmarshal([]byte(log.String()), &entry); err != nil {
			t.Fatal(err)
		}
		if entry.Severity != "ERROR" || !strings.Contains(entry.Cause, tt.want) {
			t.Errorf("%+v logged %s", tt, &log)
		}
		if response.Code != http.StatusServiceUnavailable || strings.Contains(response.Body.String(), tt.want) {
			t.Errorf("%+v answered %d %s, want a 503 without the cause", tt, response.Code, response.Body)
		}
	}
}

func TestOnlyACloudSetupMayLookForCredentials(t *testing.T) {
	const firestore, local, loopback = "firestore://p", "sqlite:drift.db", "127.0.0.1:1"
	for _, tt := range []struct {
		env         env
		cloud, want bool
	}{
		{env{"DRIFT_STORE": firestore}, false, true},
		{env{"DRIFT_STORE": local}, false, false},
		{env{"DRIFT_STORE": local}, true, true},
		{env{"DRIFT_STORE": firestore, "FIRESTORE_EMULATOR_HOST": loopback}, false, false},
		{env{"DRIFT_STORE": firestore, "PUBSUB_EMULATOR_HOST": loopback}, false, false},
		{env{"DRIFT_STORE": firestore, AssetEndpoint: loopback}, true, false},
		{env{"DRIFT_STORE": firestore, "STORAGE_EMULATOR_HOST": loopback}, true, false},
	} {
		c := tt.env.config(t)
		c.Cloud = tt.cloud
		got := NewClients(c).CanLookUp()
		if got != tt.want { // This makes no client.
			t.Errorf("%+v: CanLookUp = %t", tt, got)
		}
	}
}

func TestEachDestinationGetsItsKindOfEndpoint(t *testing.T) {
	const url = "http://127.0.0.1:1/hook" // never called
	for _, tt := range []struct {
		name        string
		destination policy.Destination
		env         env
		want        string
	}{
		{policy.NoticeTopic, policy.Destination{}, env{"DRIFT_NOTICE_TOPIC": "projects/p/topics/t"}, "app.lazyTopic"},
		{policy.NoticeTopic, policy.Destination{}, nil, "DRIFT_NOTICE_TOPIC is not set"},
		{policy.DefaultSlack, policy.Destination{}, env{slackWebhookVariable: url, slackTokenVariable: "t"}, "*slack.webhook"},
		{policy.DefaultSlack, policy.Destination{}, env{slackWebhookVariable: url, slackTokenVariable: "t", slackChannelVariable: "C1"}, "*slack.Bot"},
		{"ops", policy.Destination{SlackChannel: "C1", SlackTokenEnv: "OWN"}, env{slackTokenVariable: "t"}, "OWN is not set"},
		{"hook", policy.Destination{WebhookEnv: "URL"}, env{"URL": url}, "*webhook.Webhook"},
		{"hook", policy.Destination{WebhookEnv: "URL"}, env{"URL": "\n"}, "URL is not set"},
		{"removed", policy.Destination{}, nil, "no longer has this destination"},
	} {
		e, err := NewClients(tt.env.config(t)).Endpoint(tt.name, tt.destination)
		if got := fmt.Sprintf("%T %T %v", e.Publisher, e.Chat, err); !strings.Contains(got, tt.want) {
			t.Errorf("%+v gave %s", tt, got)
		}
	}
}

func TestARestartDoesNotUndoAnOperatorsPolicy(t *testing.T) {
	db := &memory.Store{}
	deploy := func(text string) (*App, error) {
		a := open(t, db, env{"DRIFT_POLICY": text}.config(t))
		return a, a.DeployPolicy(t.Context())
	}
	a, _ := deploy("strict: true")
	wantPolicy(t, a, "strict: true")
	if _, err := a.Admin.SetPolicy(t.Context(), "history: 7d"); err != nil {
		t.Fatal(err)
	}
	a, _ = deploy("strict: true")
	wantPolicy(t, a, "history: 7d")

	a, err := deploy("strct: true")
	if !strings.HasPrefix(fmt.Sprint(err), "DRIFT_POLICY: line 1") {
		t.Errorf("an invalid policy gave %v", err)
	}
	wantPolicy(t, a, "history: 7d")

	a, _ = deploy("strict: false")
	wantPolicy(t, a, "strict: false")
}

func TestADryRunLeavesTheStoreAsItWas(t *testing.T) {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "drift.db"))
	if err != nil {
		t.Fatal(err)
	}
	c := env{}.config(t)
	wet := open(t, db, c)
	c.DryRun = true
	dry := open(t, db, c)
	if _, err := wet.Admin.SetPolicy(t.Context(), "strict: true"); err != nil {
		t.Fatal(err)
	}
	wantPolicy(t, dry, "strict: true")
	if _, err := dry.Admin.SetPolicy(t.Context(), "strict: false"); err != nil {
		t.Fatal(err)
	}
	wantPolicy(t, dry, "strict: false")
	wantPolicy(t, wet, "strict: true")
}
