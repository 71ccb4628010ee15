// Package hosted is the HTTP client that the hosted state services share. It keeps to a rate, obeys
// 429, sends its token to one host only, and puts no URL in an error.
package hosted

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/internal/retryafter"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
)

const (
	tries = 3
	// maxWait is the longest that a request waits for the service to take requests again.
	maxWait = time.Minute
	// failurePause is how long requests fail at once, after one has found the service down.
	failurePause = 10 * time.Second
	// answerTimeout is how long a service may take to begin its answer.
	answerTimeout = 30 * time.Second
	// maxAnswer bounds an answer that is not a state or a plan.
	maxAnswer = 32 << 20
)

// Service describes one service's API.
type Service struct {
	Name string
	// The environment gives the address and the token, and nothing else can.
	AddressVariable, DefaultAddress, TokenVariable string
	// AuthScheme comes before the token in the Authorization header.
	AuthScheme, Accept string
	PerSecond          int
}

// Client calls one service. It is safe for concurrent use.
type Client struct {
	service Service
	clock   clock.Clock
	http    *http.Client
	limiter *rate.Limiter
	// base is nil if nothing can be sent, and unusable then says why.
	base     *url.URL
	unusable error

	mu sync.Mutex
	// resume is the end of a pause. During it requests wait, or return failure at once if that is set.
	resume  time.Time
	failure error
}

// New returns a Client. If the environment lacks what it needs, each call says so.
func New(s Service, getenv func(string) string, c clock.Clock) *Client {
	client := &Client{service: s, clock: c, limiter: rate.NewLimiter(rate.Limit(s.PerSecond), s.PerSecond/2)}
	token := strings.TrimSpace(getenv(s.TokenVariable))
	base, err := url.Parse(cmp.Or(getenv(s.AddressVariable), s.DefaultAddress))
	switch {
	case token == "":
		client.unusable = fmt.Errorf("%w for %s; set %s", statefile.ErrNoToken, s.Name, s.TokenVariable)
	case err != nil || !isPrivateChannel(base):
		client.unusable = fmt.Errorf("%s is not an https:// address, so %w that may be sent; correct it or unset it", s.AddressVariable, statefile.ErrNoToken)
	default:
		transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ResponseHeaderTimeout: answerTimeout, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute}
		client.base, client.http = base, &http.Client{Transport: authorizer{transport, base, s.AuthScheme + " " + token}}
	}
	return client
}

// isPrivateChannel reports whether nobody else can read what is sent to a URL.
func isPrivateChannel(u *url.URL) bool {
	addr, err := netip.ParseAddr(u.Hostname())
	isLoopback := u.Hostname() == "localhost" || err == nil && addr.IsLoopback()
	isEncrypted := u.Scheme == "https" && u.Host != ""
	isLocal := u.Scheme == "http" && isLoopback
	return isEncrypted || isLocal
}

// authorizer adds the token to each request for the service's own host, and so to no redirect elsewhere.
type authorizer struct {
	next          http.RoundTripper
	base          *url.URL
	authorization string
}

func (a authorizer) RoundTrip(r *http.Request) (*http.Response, error) {
	if !isPrivateChannel(r.URL) {
		return nil, errors.New("it redirects to an address that is not https")
	}
	r = r.Clone(r.Context())
	r.Header.Del("Referer") // which may be a signed URL
	if r.URL.Scheme == a.base.Scheme && strings.EqualFold(r.URL.Host, a.base.Host) {
		r.Header.Set("Authorization", a.authorization)
	}
	return a.next.RoundTrip(r)
}

var validName = regexp.MustCompile(`^[\w.-]*[\w-][\w.-]*$`)

// Names splits the path of a source's URL, and reports whether it has from one to most names that are
// safe in a request's path.
func Names(path string, most int) (names []string, ok bool) {
	names = strings.Split(strings.TrimSuffix(path, "/"), "/")
	for _, name := range names {
		if !validName.MatchString(name) {
			return nil, false
		}
	}
	return names, len(names) <= most
}

// Get decodes the answer to a GET of a path on the service's host.
func (c *Client) Get(ctx context.Context, path string, query url.Values, answer any) error {
	body, err := c.do(ctx, http.MethodGet, &url.URL{Path: path, RawQuery: query.Encode()}, nil)
	return c.decode(body, err, answer)
}

// Post is Get for a request that has a body, and that is safe to repeat.
func (c *Client) Post(ctx context.Context, path string, request, answer any) error {
	content, err := json.Marshal(request)
	if err != nil {
		return err
	}
	body, err := c.do(ctx, http.MethodPost, &url.URL{Path: path}, content)
	return c.decode(body, err, answer)
}

// Download streams a path on the service's host, or a URL that the service has given.
func (c *Client) Download(ctx context.Context, address string) (io.ReadCloser, error) {
	target, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("%w: %s gave a download address that is no URL", statefile.ErrRefused, c.service.Name)
	}
	return c.do(ctx, http.MethodGet, target, nil)
}

func (c *Client) decode(body io.ReadCloser, err error, answer any) error {
	if err != nil {
		return err
	}
	defer body.Close()
	if err := json.UnmarshalRead(io.LimitReader(body, maxAnswer), answer); err != nil {
		// The cause could quote the answer, and that could hold a secret.
		return c.errorf(statefile.ErrUnavailable, "gave an answer that cannot be understood; check %s", c.service.AddressVariable)
	}
	return nil
}

func (c *Client) errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %s %s", kind, c.service.Name, fmt.Sprintf(format, args...))
}

// do tries a request again while it finds the service unavailable. A 404 is statefile.ErrGone.
func (c *Client) do(ctx context.Context, method string, target *url.URL, content []byte) (body io.ReadCloser, err error) {
	if c.unusable != nil {
		return nil, c.unusable
	}
	for try := range tries {
		if err := c.awaitTurn(ctx); err != nil {
			return nil, err
		}
		body, err = c.try(ctx, method, c.base.ResolveReference(target), content)
		if !errors.Is(err, statefile.ErrUnavailable) || ctx.Err() != nil {
			break
		}
		backoff := time.Second / 4 << try
		if whole, ok := errors.AsType[*serviceError](err); ok {
			c.pause(cmp.Or(whole.retryAfter, backoff), nil)
		} else if try < tries-1 {
			_ = c.clock.Sleep(ctx, backoff) // the next try sees a context that has ended
		}
	}
	if _, ok := errors.AsType[*serviceError](err); ok && ctx.Err() == nil {
		c.pause(failurePause, err)
	}
	return body, err
}

// serviceError is a failure that every other request would meet too, so it pauses them all. Any other
// failure, such as a 500, may be that of one workspace alone.
type serviceError struct {
	error
	// retryAfter is how long the service has asked to be left alone, if it has.
	retryAfter time.Duration
}

func (e *serviceError) Unwrap() error { return e.error }

// try sends one request.
func (c *Client) try(ctx context.Context, method string, target *url.URL, content []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(content))
	if err != nil {
		return nil, c.errorf(statefile.ErrRefused, "cannot be asked for that")
	}
	request.Header.Set("Accept", c.service.Accept)
	if content != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unanswered(err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	return nil, c.refused(response)
}

// unanswered describes a request that got no answer.
func (c *Client) unanswered(cause error) error {
	err := c.errorf(statefile.ErrUnavailable, "cannot be reached: %s", withoutURL(cause))
	failure, hasURL := errors.AsType[*url.Error](cause)
	operation, isNetwork := errors.AsType[*net.OpError](cause)
	wasToService := hasURL && strings.HasPrefix(failure.URL, c.base.Scheme+"://"+c.base.Host+"/")
	cannotConnect := isNetwork && operation.Op == "dial"
	if wasToService && cannotConnect {
		return &serviceError{error: err}
	}
	return err
}

// refused describes an answer other than 200.
func (c *Client) refused(response *http.Response) error {
	status, retryAfter := response.StatusCode, retryafter.Of(response.Header)
	isOtherHost := !strings.EqualFold(response.Request.URL.Host, c.base.Host)
	asksForPause := status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable && retryAfter > 0
	switch {
	case isOtherHost && status != http.StatusNotFound: // the token was not sent there
		return c.errorf(statefile.ErrUnavailable, "gave a download address that answered %d", status)
	case status == http.StatusUnauthorized:
		return &serviceError{error: c.errorf(statefile.ErrBadToken, "answered 401; put a current token in %s", c.service.TokenVariable)}
	case status == http.StatusNotFound, status == http.StatusNoContent:
		return c.errorf(statefile.ErrGone, "answered %d", status)
	case asksForPause:
		pause := cmp.Or(retryAfter, retryafter.In(response.Header, "X-RateLimit-Reset"))
		return &serviceError{c.errorf(statefile.ErrUnavailable, "answered %d", status), pause}
	case status >= http.StatusInternalServerError:
		return c.errorf(statefile.ErrUnavailable, "answered %d", status)
	}
	return c.errorf(statefile.ErrRefused, "answered %d; check the permissions of the token in %s", status, c.service.TokenVariable)
}

// withoutURL gives a request's failure without the URL, which may be a signed one.
func withoutURL(err error) string {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	cause, _, _ := strings.Cut(err.Error(), ` "`) // a redirect that cannot be parsed is quoted
	return cause
}

func (c *Client) pause(d time.Duration, failure error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if until := c.clock.Now().Add(d); until.After(c.resume) {
		c.resume = until
	}
	c.failure = failure
}

// awaitTurn waits for the end of a pause and for the rate limit, unless that would take too long.
func (c *Client) awaitTurn(ctx context.Context) error {
	c.mu.Lock()
	now, resume, failure := c.clock.Now(), c.resume, c.failure
	c.mu.Unlock()
	if now.Before(resume) && failure != nil {
		return failure
	}
	turn, patience := c.limiter.ReserveN(now, 1), maxWait
	if deadline, ok := ctx.Deadline(); ok {
		patience = min(patience, time.Until(deadline))
	}
	wait := max(resume.Sub(now), 0) + turn.DelayFrom(now)
	if wait > patience {
		turn.CancelAt(now)
		return c.errorf(statefile.ErrUnavailable, "takes no more requests for %s", wait.Round(time.Second))
	}
	return c.clock.Sleep(ctx, wait)
}
