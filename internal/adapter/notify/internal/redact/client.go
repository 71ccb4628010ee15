// Package redact makes HTTP requests to addresses that are secrets.
//
// The errors of net/http quote the URL, and a server may echo it. Rather than scrub such text, this
// package never repeats it: every error is an *alert.Failure in words of its own.
package redact

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"syscall"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/internal/retryafter"
	"github.com/driftsentinel/drift-sentinel/internal/alert"
)

const maxAnswerBytes = 1 << 20

// Client sends requests to one destination.
type Client struct {
	name string
	http http.Client
}

// New returns a client whose errors call the destination by name. base may be nil, and is not changed.
func New(name string, base *http.Client) *Client {
	c := &Client{name: name}
	if base != nil {
		c.http = *base
	}
	if c.http.Timeout == 0 {
		c.http.Timeout = alert.SendTimeout
	}
	// A redirect would hand the secret to another host, or turn the POST into a GET that succeeds.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c
}

// PostJSON sends a JSON body. An answer of any status is not an error.
func (c *Client) PostJSON(ctx context.Context, url string, body []byte) (Answer, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return Answer{}, c.BadURL()
	}
	req.Header.Set("Content-Type", "application/json")
	return c.Send(req)
}

// Send makes a request. An answer of any status is not an error.
func (c *Client) Send(req *http.Request) (Answer, error) {
	isHTTP := req.URL.Scheme == "https" || req.URL.Scheme == "http"
	if !isHTTP || req.URL.Host == "" {
		return Answer{}, c.BadURL()
	}
	req.Header.Set("User-Agent", "drift-sentinel")
	resp, err := c.http.Do(req)
	if err != nil {
		return Answer{}, &alert.Failure{Cause: c.name + " could not be reached: " + networkCause(err), OfDestination: true}
	}
	defer func() { _ = resp.Body.Close() }()
	// The status already says whether the message was taken, so a broken body must not cause a repeat.
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes))
	return Answer{Status: resp.StatusCode, Body: body, RetryAfter: retryafter.Of(resp.Header), from: c.name}, nil
}

// BadURL returns the failure of a destination whose address cannot be used.
func (c *Client) BadURL() *alert.Failure {
	return &alert.Failure{
		Cause:     c.name + " has no valid http or https URL: check its secret for a stray space, quote or newline",
		Permanent: true, OfDestination: true,
	}
}

func networkCause(err error) string {
	var (
		dns         *net.DNSError
		certificate *tls.CertificateVerificationError
		network     net.Error
	)
	switch {
	case errors.Is(err, context.Canceled):
		return "the request was canceled"
	case errors.As(err, &dns):
		return "its host name did not resolve"
	case errors.As(err, &certificate):
		return "its TLS certificate is not trusted"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	case errors.As(err, &network) && network.Timeout():
		return "the request timed out"
	}
	return "the connection failed"
}
