package clitest

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// BucketName is the name of every Bucket.
const BucketName = "states"

// Bucket stands in for a state bucket: the read half of Cloud Storage's JSON API, and its
// notifications. Unlike an emulator, it lets a test say when each object was written.
type Bucket struct {
	t       testing.TB
	mu      sync.Mutex
	objects map[string]object
}

type object struct {
	Bucket      string    `json:"bucket"`
	Name        string    `json:"name"`
	Generation  string    `json:"generation"`
	TimeCreated time.Time `json:"timeCreated"`
	content     []byte
}

// NewBucket serves an empty bucket on loopback, and points the runner's commands at it.
func (r *Runner) NewBucket() *Bucket {
	b := &Bucket{t: r.t, objects: map[string]object{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /storage/v1/b/"+BucketName+"/o", b.list)
	routes.HandleFunc("GET /storage/v1/b/"+BucketName+"/o/{name...}", b.get)
	server := httptest.NewServer(routes)
	r.t.Cleanup(server.Close)
	r.Env["STORAGE_EMULATOR_HOST"] = server.Listener.Addr().String()
	return b
}

// Write stores an object, and returns the notification for the caller to deliver.
func (b *Bucket) Write(name string, content []byte, at time.Time) json.RawMessage {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.objects[name] = object{BucketName, name, strconv.FormatInt(at.UnixMicro(), 10), at.UTC(), content}
	return b.notification("OBJECT_FINALIZE", b.objects[name], at)
}

// Delete removes an object, and returns the notification for the caller to deliver.
func (b *Bucket) Delete(name string, at time.Time) json.RawMessage {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	deleted, found := b.objects[name]
	if !found {
		b.t.Fatalf("the bucket has no %s to delete", name)
	}
	delete(b.objects, name)
	return b.notification("OBJECT_DELETE", deleted, at)
}

func (b *Bucket) notification(eventType string, o object, at time.Time) json.RawMessage {
	type message struct {
		Attributes map[string]string `json:"attributes"`
		Data       []byte            `json:"data"`
		ID         string            `json:"messageId"`
	}
	attributes := map[string]string{
		"eventType": eventType, "eventTime": at.UTC().Format(time.RFC3339Nano), "payloadFormat": "JSON_API_V1",
		"bucketId": o.Bucket, "objectId": o.Name, "objectGeneration": o.Generation,
	}
	return JSON(b.t, map[string]message{"message": {attributes, JSON(b.t, o), "1"}})
}

func (b *Bucket) list(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var items []object
	for _, name := range slices.Sorted(maps.Keys(b.objects)) {
		if strings.HasPrefix(name, r.FormValue("prefix")) {
			items = append(items, b.objects[name])
		}
	}
	_ = json.NewEncoder(w).Encode(map[string][]object{"items": items})
}

func (b *Bucket) get(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	o, found := b.objects[r.PathValue("name")]
	switch {
	case !found:
		http.Error(w, `{"error": {"code": 404, "message": "No such object"}}`, http.StatusNotFound)
	case r.FormValue("alt") == "media":
		w.Header().Set("Content-Length", strconv.Itoa(len(o.content)))
		_, _ = w.Write(o.content)
	default:
		_ = json.NewEncoder(w).Encode(o)
	}
}
