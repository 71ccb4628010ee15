package testenv

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/emulator"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/fakegcs"
)

var (
	firestore = lazily(emulator.Firestore)
	pubSub    = lazily(emulator.PubSub)
)

// Firestore returns a value for FIRESTORE_EMULATOR_HOST. The tests of a package share the
// emulator, so each should use a project of its own.
func Firestore(t testing.TB) string {
	t.Helper()
	return host(t, firestore)
}

// PubSub returns a value for PUBSUB_EMULATOR_HOST. The tests of a package share the emulator, so
// each should use a project of its own.
func PubSub(t testing.TB) string {
	t.Helper()
	return host(t, pubSub)
}

// FakeGCS starts a fake-gcs-server for this test and returns its URL. Unless topic is empty, it
// notifies that topic, which the caller creates, in the Pub/Sub emulator at pubsubHost.
func FakeGCS(t testing.TB, pubsubHost, project, topic string) string {
	t.Helper()
	p, err := fakegcs.Start(t.Context(), Tool(t, "fake-gcs-server"),
		fakegcs.Notifications{Host: pubsubHost, Project: project, Topic: topic})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	return "http://" + p.Host
}

func lazily(start func(context.Context) (*emulator.Process, error)) func() (*emulator.Process, error) {
	return sync.OnceValues(func() (*emulator.Process, error) {
		p, err := start(context.Background())
		if err == nil {
			atExit(p.Stop)
		}
		return p, err
	})
}

func host(t testing.TB, start func() (*emulator.Process, error)) string {
	t.Helper()
	needProgram(t, "an emulator")
	needMain(t)
	p, err := start()
	if errors.Is(err, emulator.ErrMissing) {
		Skip(t, err.Error())
	}
	if err != nil {
		t.Fatal(err)
	}
	return p.Host
}
