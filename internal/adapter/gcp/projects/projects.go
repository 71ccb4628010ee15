// Package projects asks Resource Manager which project ID goes with which number.
package projects

import (
	"context"
	"fmt"
	"strings"
	"time"

	resourcemanager "cloud.google.com/go/resourcemanager/apiv3"
	"cloud.google.com/go/resourcemanager/apiv3/resourcemanagerpb"
	"google.golang.org/api/option"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

// timeout bounds a lookup with its retries. An event may be waiting on the answer.
const timeout = 10 * time.Second

// Client is a Resource Manager client.
type Client struct {
	api *resourcemanager.ProjectsClient
}

// New returns a client, which uses the default credentials unless opts say otherwise.
func New(ctx context.Context, opts ...option.ClientOption) (*Client, error) {
	api, err := resourcemanager.NewProjectsClient(ctx, opts...)
	if err != nil {
		return nil, fmt.Errorf("connecting to Resource Manager: %w", err)
	}
	return &Client{api}, nil
}

// Close releases the client's connections.
func (c *Client) Close() error { return c.api.Close() }

// Lookup returns both names of a project. The error wraps feed.ErrDenied if the project does not
// exist or may not be seen, which Resource Manager does not tell apart.
func (c *Client) Lookup(ctx context.Context, idOrNumber string) (ownership.ProjectAlias, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	p, err := c.api.GetProject(ctx, &resourcemanagerpb.GetProjectRequest{Name: "projects/" + idOrNumber})
	switch answer := status.Convert(err); answer.Code() {
	case codes.OK:
		return ownership.ProjectAlias{ID: p.GetProjectId(), Number: strings.TrimPrefix(p.GetName(), "projects/")}, nil
	case codes.NotFound, codes.PermissionDenied, codes.InvalidArgument:
		err = fmt.Errorf("%w (%s: %s): check that it exists, grant roles/browser on it, "+
			"and enable cloudresourcemanager.googleapis.com in the caller's project", feed.ErrDenied, answer.Code(), answer.Message())
	}
	return ownership.ProjectAlias{}, fmt.Errorf("looking up project %s: %w", idOrNumber, err)
}
