package rig

import (
	"context"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

// The objects of stack "states/app/default".
const (
	StateObject = "app/default.tfstate"
	LockObject  = "app/default.tflock"
)

// Bucket is a state bucket that sends no notification unless a test does.
type Bucket struct {
	Objects map[string]statefile.Object
	// Failure is the answer to every request.
	Failure error

	rig      *Rig
	contents map[string]string
}

// AddBucket gives the rig an empty state bucket, and a grace period of five minutes.
func (r *Rig) AddBucket() *Bucket {
	b := &Bucket{Objects: map[string]statefile.Object{}, rig: r, contents: map[string]string{}}
	r.Options.Bucket, r.Options.Grace.Period = b, 5*time.Minute
	r.UseCases = app.Wire(r.Options)
	return b
}

// WithBucket returns a rig that has synced b0 from a state bucket, and seen it in the cloud.
func WithBucket(t *testing.T) (*Rig, *Bucket) {
	t.Helper()
	b := New(t).AddBucket()
	b.rig.Must(b.rig.Ingest.Process(t.Context(), b.Write(StateObject, b.rig.State(Declared(), "b0"))))
	b.rig.Edit("b0", "team", "billing")
	return b.rig, b
}

// Notification is Cloud Storage's message about an object as it is now.
func (b *Bucket) Notification(event, name string) feed.Message {
	return feed.Message{Attributes: map[string]string{
		"eventType": event, "bucketId": "states", "objectId": name,
		"objectGeneration": strconv.FormatInt(b.Objects[name].Generation, 10), "eventTime": b.rig.Now().Format(time.RFC3339Nano),
	}}
}

// Write writes an object, and returns its notification.
func (b *Bucket) Write(name, content string) feed.Message {
	b.rig.Pass(time.Microsecond)
	b.Objects[name], b.contents[name] = statefile.Object{Bucket: "states", Name: name, Generation: b.rig.Now().UnixMicro(), Created: b.rig.Now()}, content
	return b.Notification("OBJECT_FINALIZE", name)
}

// Remove deletes an object, and returns its notification.
func (b *Bucket) Remove(name string) feed.Message {
	defer delete(b.Objects, name)
	return b.Notification("OBJECT_DELETE", name)
}

// Stat implements statefile.Objects.
func (b *Bucket) Stat(_ context.Context, _, name string) (statefile.Object, error) {
	return b.Objects[name], b.Failure
}

// List implements statefile.Objects.
func (b *Bucket) List(_ context.Context, _, prefix string) ([]statefile.Object, error) {
	return slices.DeleteFunc(slices.Collect(maps.Values(b.Objects)), func(o statefile.Object) bool { return !strings.HasPrefix(o.Name, prefix) }), b.Failure
}

// Open implements statefile.Objects.
func (b *Bucket) Open(_ context.Context, o statefile.Object) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(b.contents[o.Name])), b.Failure
}
