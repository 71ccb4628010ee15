// Package push is the HTTP side of a Pub/Sub push subscription or an Eventarc trigger.
package push

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"

	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

// Receiver does the work of a message. An error from either method means "deliver it again".
type Receiver interface {
	Receive(ctx context.Context, m feed.Message) error
	Refuse(ctx context.Context, m feed.Message, cause error) error
}

// maxKept is how much of an oversized body is kept with its rejection.
const maxKept = 64 << 10

// Handler answers 204 once a message is processed or rejected, and 503 when it should
// come again. It never answers a POST with a 4xx, which Pub/Sub would redeliver for ever.
func Handler(receiver Receiver, log *slog.Logger) http.Handler {
	inFlight := newBudget()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Method {
		case http.MethodPost:
		case http.MethodGet, http.MethodHead:
			_, _ = io.WriteString(w, "Drift Sentinel is running. POST what Pub/Sub would push.\n")
			return
		default:
			w.Header().Set("Allow", "GET, HEAD, POST")
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		if err := take(receiver, inFlight, r); err != nil {
			Unavailable(w, r, log, err)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	})
}

// Unavailable asks for the message again. The cause goes to the log, not to the caller.
func Unavailable(w http.ResponseWriter, r *http.Request, log *slog.Logger, cause error) {
	log.ErrorContext(r.Context(), "message failed and will be delivered again", "cause", cause.Error())
	http.Error(w, "not processed; deliver it again", http.StatusServiceUnavailable)
}

func take(receiver Receiver, inFlight *budget, r *http.Request) error {
	body, release, err := inFlight.read(r)
	if err != nil {
		return err
	}
	defer release()
	isOversized := len(body) > feed.MaxBody || r.ContentLength > feed.MaxBody
	if isOversized {
		// A sender that cannot finish its upload may never see the acknowledgement.
		_, _ = io.CopyN(io.Discard, r.Body, 3*feed.MaxBody)
		cause := fmt.Errorf("the body is over the limit of %d MiB; only its first %d KiB are kept", feed.MaxBody>>20, maxKept>>10)
		return receiver.Refuse(r.Context(), feed.Message{Data: body[:maxKept]}, cause)
	}
	m, err := feed.Unwrap(r.Header, body)
	if err != nil {
		return receiver.Refuse(r.Context(), feed.Message{Data: body}, err)
	}
	return receiver.Receive(r.Context(), m)
}
