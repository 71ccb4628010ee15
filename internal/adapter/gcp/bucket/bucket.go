// Package bucket reads states and locks from Cloud Storage.
package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"

	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

// metadataTimeout bounds each call that does not download. An event may be waiting on the answer.
const metadataTimeout = 10 * time.Second

const objectFields = "name,generation,timeCreated"

// Client reads objects. Its errors wrap statefile.ErrGone or statefile.ErrRefused when trying
// again will not help.
type Client struct{ objects *storage.ObjectsService }

// New returns a client, which uses the default credentials unless opts say otherwise.
func New(ctx context.Context, opts ...option.ClientOption) (*Client, error) {
	opts = append([]option.ClientOption{option.WithScopes(storage.DevstorageReadOnlyScope)}, opts...)
	service, err := storage.NewService(ctx, opts...)
	if err != nil {
		return nil, fmt.Errorf("connecting to Cloud Storage: %w", err)
	}
	return &Client{service.Objects}, nil
}

// Emulator returns the options for a value of STORAGE_EMULATOR_HOST, with or without a scheme.
func Emulator(host string) []option.ClientOption {
	if !strings.Contains(host, "://") {
		host = "http://" + host
	}
	host = strings.TrimSuffix(strings.TrimRight(host, "/"), "/storage/v1")
	return []option.ClientOption{option.WithEndpoint(host + "/storage/v1/"), option.WithoutAuthentication()}
}

// Stat returns an object's live generation, which is zero if there is no such object.
func (c *Client) Stat(ctx context.Context, bucket, name string) (statefile.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	found, err := c.objects.Get(bucket, name).Fields(objectFields).Context(ctx).Do()
	switch err := classify(err); {
	case errors.Is(err, statefile.ErrGone):
		return statefile.Object{Bucket: bucket, Name: name}, nil
	case err != nil:
		return statefile.Object{}, fmt.Errorf("looking up gs://%s/%s: %w", bucket, name, err)
	}
	return object(bucket, found), nil
}

// List returns the live objects whose names start with prefix, in order of name.
func (c *Client) List(ctx context.Context, bucket, prefix string) ([]statefile.Object, error) {
	var objects []statefile.Object
	for token := ""; ; {
		page, err := c.page(ctx, bucket, prefix, token)
		if errors.Is(err, statefile.ErrGone) {
			return nil, fmt.Errorf("listing gs://%s/%s: %w, nor does the bucket: check its name", bucket, prefix, err)
		}
		if err != nil {
			return nil, fmt.Errorf("listing gs://%s/%s: %w", bucket, prefix, err)
		}
		for _, item := range page.Items {
			objects = append(objects, object(bucket, item))
		}
		token = page.NextPageToken
		if token == "" {
			return objects, nil
		}
	}
}

func (c *Client) page(ctx context.Context, bucket, prefix, token string) (*storage.Objects, error) {
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	page, err := c.objects.List(bucket).Prefix(prefix).PageToken(token).
		Fields("nextPageToken", "items("+objectFields+")").Context(ctx).Do()
	return page, classify(err)
}

// Open reads that generation of an object, or the live one if Generation is zero. The context
// must last until the reading is done.
func (c *Client) Open(ctx context.Context, o statefile.Object) (io.ReadCloser, error) {
	call := c.objects.Get(o.Bucket, o.Name).Context(ctx)
	if o.Generation != 0 {
		call.Generation(o.Generation)
	}
	resp, err := call.Download()
	if err != nil {
		return nil, fmt.Errorf("reading gs://%s/%s: %w", o.Bucket, o.Name, classify(err))
	}
	return resp.Body, nil
}

func object(bucket string, o *storage.Object) statefile.Object {
	created, _ := time.Parse(time.RFC3339Nano, o.TimeCreated) // Zero is unknown.
	return statefile.Object{Bucket: bucket, Name: o.Name, Generation: o.Generation, Created: created.UTC()}
}
