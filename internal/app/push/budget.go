package push

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

const (
	// smallBody is the size up to which a message never waits. Nearly all are far smaller.
	smallBody = 128 << 10
	// maxInFlight bounds the bytes of the larger messages that are being processed.
	maxInFlight = 2 * feed.MaxBody
	// maxWait is how long a large message waits for room before it is asked for again.
	maxWait = 10 * time.Second
)

var errBusy = fmt.Errorf("other large messages have filled the limit of %d MiB in flight for %s", maxInFlight>>20, maxWait)

// budget bounds the memory that request bodies take.
type budget struct{ bytes *semaphore.Weighted }

func newBudget() *budget { return &budget{semaphore.NewWeighted(maxInFlight)} }

// read returns a request's body once there is room for it. Of one that is over feed.MaxBody it
// returns only the start. Call release when the message has been processed.
func (b *budget) read(r *http.Request) (_ []byte, release func(), _ error) {
	var body bytes.Buffer
	release = func() {}
	if err := readUpTo(&body, r, smallBody); err != nil {
		return nil, nil, err
	}
	if body.Len() <= smallBody || r.ContentLength > feed.MaxBody {
		return body.Bytes(), release, nil
	}

	size := r.ContentLength
	if size < 0 { // unknown
		size = feed.MaxBody
	}
	ctx, cancel := context.WithTimeoutCause(r.Context(), maxWait, errBusy)
	defer cancel()
	if b.bytes.Acquire(ctx, size) != nil {
		// A sender that cannot finish its upload may never see the answer.
		_, _ = io.CopyN(io.Discard, r.Body, feed.MaxBody)
		return nil, nil, context.Cause(ctx)
	}
	if err := readUpTo(&body, r, feed.MaxBody); err != nil {
		b.bytes.Release(size)
		return nil, nil, err
	}
	return body.Bytes(), func() { b.bytes.Release(size) }, nil
}

// readUpTo reads until the body ends, or is one byte over the limit.
func readUpTo(body *bytes.Buffer, r *http.Request, limit int64) error {
	body.Grow(int(min(max(r.ContentLength, 0), limit)) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(r.Body, limit+1-int64(body.Len()))); err != nil {
		return fmt.Errorf("reading the request: %w", err)
	}
	return nil
}
