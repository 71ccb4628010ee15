// Package resource gets the maps of any resource in the catalog from its own API.
package resource

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"google.golang.org/api/option"
	transport "google.golang.org/api/transport/http"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

const (
	// timeout is short, since an event is waiting on the answer.
	timeout   = 5 * time.Second
	maxAnswer = 16 << 20
)

// Client reads resources. Its errors hold nothing of an answer but its status.
type Client struct {
	http *http.Client
	// standIn is the scheme and host to which every request goes, or empty for Google's own.
	standIn string
}

// New returns a Client that uses the default credentials.
func New(ctx context.Context) (*Client, error) {
	client, _, err := transport.NewClient(ctx, option.WithScopes("https://www.googleapis.com/auth/cloud-platform"))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", feed.ErrDenied, err)
	}
	client.CheckRedirect = refuseRedirect
	return &Client{http: client}, nil
}

// StandIn returns a Client that sends every request to one address, with no credentials.
func StandIn(address string) *Client {
	scheme, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		scheme, rest = "http", address
	}
	host, _, _ := strings.Cut(rest, "/")
	return &Client{&http.Client{CheckRedirect: refuseRedirect}, scheme + "://" + host}
}

// refuseRedirect keeps the credentials to the catalog's hosts.
func refuseRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// Read makes one request, and does not try again.
func (c *Client) Read(ctx context.Context, read catalog.Request) (map[label.Field]label.Labels, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, cmp.Or(c.standIn, "https://"+read.Host)+read.Target, nil)
	if err != nil {
		return nil, err
	}
	request.Host = read.Host
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", feed.ErrUnavailable, err)
	}
	defer response.Body.Close()

	switch status := response.StatusCode; status {
	case http.StatusOK:
	case http.StatusNotFound:
		return nil, feed.ErrNotFound
	case http.StatusUnauthorized:
		return nil, fmt.Errorf(`%w (%d); sign in with "gcloud auth application-default login", or run as a service account`, feed.ErrDenied, status)
	case http.StatusForbidden:
		return nil, fmt.Errorf("%w (%d); the account needs %s, and its project may need %s enabled", feed.ErrDenied, status, read.Permission, read.Host)
	case http.StatusBadRequest:
		return nil, fmt.Errorf("%w (%d); the catalog's URL may not fit this resource, so upgrade drift-sentinel", feed.ErrInvalid, status)
	case http.StatusTooManyRequests:
		return nil, feed.ErrTooManyRequests
	case http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return nil, fmt.Errorf("%w (%d)", feed.ErrUnavailable, status)
	default:
		return nil, fmt.Errorf("it answered %d %s", status, http.StatusText(status))
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return nil, fmt.Errorf("reading its answer: %w", err)
	}
	return feed.ParseRead(answer, read.Read)
}
