// Package inventory asks Cloud Asset Inventory for assets and feeds.
package inventory

import (
	"context"
	"fmt"
	"time"

	asset "cloud.google.com/go/asset/apiv1"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/option"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

// Client is a Cloud Asset client. Its errors wrap feed.ErrDenied when trying again will not help.
type Client struct {
	// sleep waits out an exhausted quota, and fails if the context ends first.
	sleep func(context.Context, time.Duration) error

	api *asset.Client
}

// New returns a client, which uses the default credentials unless opts say otherwise.
func New(ctx context.Context, opts ...option.ClientOption) (*Client, error) {
	api, err := asset.NewClient(ctx, opts...)
	if err != nil {
		return nil, fmt.Errorf("connecting to Cloud Asset: %w", err)
	}
	return &Client{sleep: gax.Sleep, api: api}, nil
}

// Close releases the client's connections.
func (c *Client) Close() error { return c.api.Close() }

// classify marks the answers that trying again will not change, and adds the fix. grant is what
// the call needs.
func classify(err error, grant string) error {
	var fix string
	answer, kind := status.Convert(err), feed.ErrDenied
	switch answer.Code() {
	case codes.PermissionDenied:
		fix = "grant " + grant + ", and enable cloudasset.googleapis.com in the caller's project"
	case codes.NotFound:
		fix = "check the name"
	case codes.InvalidArgument:
		kind, fix = feed.ErrInvalid, "check the scope and any asset types"
	case codes.FailedPrecondition:
		fix = "check the scope and any asset types"
	case codes.Unauthenticated: // Not denied: a transient failure to fetch a token looks the same.
		return fmt.Errorf(`%w: sign in with "gcloud auth application-default login", or run as a service account`, err)
	default:
		return err
	}
	return fmt.Errorf("%w (%s: %s): %s", kind, answer.Code(), answer.Message(), fix)
}
