// Package terraformtest runs real Terraform or OpenTofu, with the real Google provider, against a
// stand-in for Cloud Storage's bucket API on loopback. It serves tests and benchmarks alike.
package terraformtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// The one project that the cloud has.
const (
	ProjectID     = "demo"
	ProjectNumber = "1234"
)

// object is a JSON object, such as a bucket.
type object = map[string]any

// Cloud keeps buckets in memory and answers at once. It is also a proxy that refuses everything, so
// that a provider which is pointed at it can reach nothing else. It is safe for concurrent use.
type Cloud struct {
	// URL is where it listens.
	URL string

	server *httptest.Server

	mu       sync.Mutex
	buckets  map[string]object
	onChange func(Change)
	refused  []string
}

// NewCloud starts a cloud with no buckets. The caller must close it.
func NewCloud() *Cloud {
	c := &Cloud{buckets: map[string]object{}}
	api := http.NewServeMux()
	api.HandleFunc("POST /storage/v1/b", c.insert)
	api.HandleFunc("GET /storage/v1/b/{bucket}", c.onBucket(func(bucket, _ object) object { return bucket }))
	api.HandleFunc("PATCH /storage/v1/b/{bucket}", c.onBucket(merge))
	api.HandleFunc("DELETE /storage/v1/b/{bucket}", c.onBucket(remove))
	// The provider looks inside a bucket before it deletes it, and asks for the project when it imports one.
	api.HandleFunc("GET /storage/v1/b/{bucket}/{contents}", answer(http.StatusOK, object{}))
	api.HandleFunc("GET /compute/", answer(http.StatusOK, object{"name": ProjectID}))
	api.HandleFunc("/", failure(http.StatusNotFound))

	c.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.RequestURI, "/") {
			api.ServeHTTP(w, r)
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.refused = append(c.refused, r.Method+" "+r.RequestURI)
		failure(http.StatusForbidden)(w, r)
	}))
	c.URL = c.server.URL
	return c
}

// Close stops the server.
func (c *Cloud) Close() { c.server.Close() }

// OnChange sets the function that is called on each change, before whoever made it gets an answer. Calls
// for different buckets may overlap.
func (c *Cloud) OnChange(callback func(Change)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onChange = callback
}

// Refused lists the requests for other hosts that came to it as a proxy.
func (c *Cloud) Refused() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.refused)
}

// SetLabel changes or adds a label behind Terraform's back.
func (c *Cloud) SetLabel(bucket, key, value string) error { return c.patchLabel(bucket, key, value) }

// RemoveLabel removes a label behind Terraform's back.
func (c *Cloud) RemoveLabel(bucket, key string) error { return c.patchLabel(bucket, key, nil) }

// Delete deletes a bucket behind Terraform's back.
func (c *Cloud) Delete(bucket string) error { return c.editByHand(bucket, nil, remove) }

func remove(_, _ object) object { return nil }

func (c *Cloud) patchLabel(name, key string, value any) error {
	return c.editByHand(name, object{"labels": object{key: value}}, merge)
}

func (c *Cloud) editByHand(name string, request object, method func(bucket, request object) object) error {
	if _, found := c.edit(name, request, method); !found {
		return fmt.Errorf("there is no bucket %q", name)
	}
	return nil
}

func (c *Cloud) insert(w http.ResponseWriter, r *http.Request) {
	var bucket object
	err := json.NewDecoder(r.Body).Decode(&bucket)
	name, _ := bucket["name"].(string)
	if err != nil || name == "" {
		failure(http.StatusBadRequest)(w, r)
		return
	}
	bucket = merge(bucket, object{"id": name, "projectNumber": ProjectNumber})
	existed := c.update(name, func(old object) object {
		if old != nil {
			return old
		}
		return bucket
	})
	if existed {
		failure(http.StatusConflict)(w, r)
		return
	}
	answer(http.StatusOK, bucket)(w, r)
}

// onBucket serves a method that makes a bucket's next form, or nil, from its present one and the request.
func (c *Cloud) onBucket(method func(bucket, request object) object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request object
		if r.ContentLength != 0 && json.NewDecoder(r.Body).Decode(&request) != nil {
			failure(http.StatusBadRequest)(w, r)
			return
		}
		switch bucket, found := c.edit(r.PathValue("bucket"), request, method); {
		case !found:
			failure(http.StatusNotFound)(w, r)
		case bucket == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			answer(http.StatusOK, bucket)(w, r)
		}
	}
}

func (c *Cloud) edit(name string, request object, method func(bucket, request object) object) (result object, found bool) {
	found = c.update(name, func(old object) object {
		if old != nil {
			result = method(old, request)
		}
		return result
	})
	return result, found
}

// update replaces a bucket, where nil is no bucket, and reports the change if there is one.
func (c *Cloud) update(name string, next func(old object) object) (existed bool) {
	c.mu.Lock()
	old := c.buckets[name]
	c.buckets[name] = next(old)
	change, callback := Change{Bucket: name, Time: time.Now(), Before: labelsOf(old), After: labelsOf(c.buckets[name])}, c.onChange
	c.mu.Unlock()

	if callback != nil && change.changesAsset() {
		callback(change)
	}
	return old != nil
}

// merge applies a JSON merge patch to a copy, so a stored bucket can be read without the lock.
func merge(base, patch object) object {
	merged := object{}
	maps.Copy(merged, base)
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(merged, key)
		case object:
			inner, _ := merged[key].(object)
			merged[key] = merge(inner, value)
		default:
			merged[key] = value
		}
	}
	if labels, ok := merged["labels"].(object); ok && len(labels) == 0 {
		delete(merged, "labels") // Google's APIs leave out an empty map
	}
	return merged
}

func labelsOf(bucket object) map[string]string {
	if bucket == nil {
		return nil
	}
	labels := map[string]string{}
	stored, _ := bucket["labels"].(object)
	for key, value := range stored {
		labels[key] = fmt.Sprint(value)
	}
	return labels
}

func answer(status int, body object) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // it fails only when the client has gone
	}
}

func failure(status int) http.HandlerFunc {
	return answer(status, object{"error": object{"code": status, "message": http.StatusText(status)}})
}
