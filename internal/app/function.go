package app

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/driftsentinel/drift-sentinel/internal/app/push"
)

// Function returns the function's handler. It sets itself up on its first request, and again on
// the next if that fails.
func Function(getenv func(string) string, log *slog.Logger) http.HandlerFunc {
	var handler lazy[http.Handler]
	return func(w http.ResponseWriter, r *http.Request) {
		h, err := handler.get(func() (http.Handler, error) { return start(r.Context(), getenv, log) })
		if err != nil {
			push.Unavailable(w, r, log, err)
			return
		}
		h.ServeHTTP(w, r)
	}
}

func start(ctx context.Context, getenv func(string) string, log *slog.Logger) (http.Handler, error) {
	c, err := FromEnv(getenv)
	if err != nil {
		return nil, err
	}
	c.IsServer, c.Log = true, log
	a, err := Open(ctx, c)
	if err != nil {
		return nil, err
	}
	err = a.DeployPolicy(ctx)
	if _, broken := errors.AsType[*PolicyError](err); broken {
		// Keep processing events under the previous policy, rather than fail them all.
		log.ErrorContext(ctx, "the deployed policy is invalid, so the store's policy stays active", "cause", err.Error())
	} else if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return push.Handler(a.Ingest, log), nil
}
