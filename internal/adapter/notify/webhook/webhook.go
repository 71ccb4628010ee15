// Package webhook posts notices, as JSON, to an HTTP endpoint.
package webhook

import (
	"context"
	"net/http"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/notify/internal/redact"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
)

// Webhook is an alert.Publisher. Its URL is a secret, which reaches no error.
type Webhook struct {
	url    string
	client *redact.Client
}

// New returns the webhook at url. client may be nil. Redirects are never followed.
func New(url string, client *http.Client) *Webhook {
	return &Webhook{url: url, client: redact.New("the webhook", client)}
}

// Publish posts the notice. Any 2xx status counts as delivered, and any error is an *alert.Failure.
func (w *Webhook) Publish(ctx context.Context, notice wire.Notice) error {
	answer, err := w.client.PostJSON(ctx, w.url, notice.JSON())
	if err != nil || answer.OK() {
		return err
	}
	failure := answer.Failure()
	if failure.Permanent {
		failure.Cause += ": check that its URL is current and takes a POST of JSON without a redirect"
	}
	return failure
}
