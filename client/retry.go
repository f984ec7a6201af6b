package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	defaultRetryFor = 45 * time.Second

	firstPause = 50 * time.Millisecond
	lastPause  = time.Second
)

// ErrOutcomeUnknown is part of the error of a write that a server may have received, and did not answer before the client gave up.
var ErrOutcomeUnknown = errors.New("this may have taken effect, so check before you repeat it")

// exchange tries a call until accept has taken a successful answer, or trying is of no more use.
func (c *Client) exchange(ctx context.Context, call Call, accept func(*http.Response) error) (err error) {
	body, header, err := c.prepare(call)
	if err != nil {
		return err
	}
	inDoubt := false // the last failure, such as a refused connection, does not show what an earlier try did
	defer func() {
		if inDoubt && (Transient(err) || err != nil && ctx.Err() != nil) {
			err = fmt.Errorf("%w; %w", err, ErrOutcomeUnknown)
		}
	}()
	giveUp, pause, tell := time.Now().Add(c.retryFor), firstPause, c.stillTrying
	for tries := 1; ; tries++ {
		instance := c.current.Load()
		err := c.attemptRenewing(ctx, c.urls[instance], call, header, body, accept)
		inDoubt = inDoubt || mayHaveActed(err) && call.writes()
		if err == nil || ctx.Err() != nil || !Transient(err) {
			return err
		}
		var wait time.Duration
		if busy, ok := errors.AsType[*Problem](err); ok && busy.Status == http.StatusTooManyRequests {
			wait = time.Duration(busy.RetryAfter) * time.Second
		} else {
			c.current.CompareAndSwap(instance, (instance+1)%int64(len(c.urls)))
		}
		if tries%len(c.urls) == 0 {
			// A server that was never there is a wrong address or not started, and waiting would not help.
			if !c.reached.Load() {
				return err
			}
			wait = max(wait, pause/2+mathrand.N(pause/2))
			pause = min(2*pause, lastPause)
		}
		if left := time.Until(giveUp); left <= wait {
			return err
		} else if tell != nil && left-wait < c.retryFor-c.retryFor/20 {
			tell(err, left)
			tell = nil
		}
		if ended := sleep(ctx, wait); ended != nil {
			return fmt.Errorf("%w, after: %v", ended, err) //nolint:errorlint // the earlier failure is only context
		}
	}
}

// mayHaveActed reports whether a try got as far as a server, and was neither answered nor refused.
func mayHaveActed(err error) bool {
	return Transient(err) && !failedToConnect(err) && StatusOf(err) != http.StatusTooManyRequests
}

func failedToConnect(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}

// writes leaves out previews, and what agents send, which they repeat by themselves.
func (c Call) writes() bool {
	return c.Method != http.MethodGet && (c.Method != http.MethodPost || !harmless.MatchString(c.Path))
}

var harmless = regexp.MustCompile(`/(plan|check|agent/\w+)$`)

// sleep fails if ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

func (c *Client) prepare(call Call) (body []byte, header http.Header, err error) {
	header = http.Header{}
	switch value := call.Body.(type) {
	case nil:
	case []byte:
		body = value
	default:
		if body, err = json.Marshal(value); err != nil {
			return nil, nil, err
		}
	}
	if len(body) > 0 {
		header.Set("Content-Type", "application/json")
	}
	if call.Method != http.MethodGet && c.retryFor > 0 {
		header.Set("Idempotency-Key", rand.Text())
	}
	maps.Copy(header, call.Header)
	return body, header, nil
}

// attemptRenewing tries once more if a voucher is refused, as one is when it has expired.
func (c *Client) attemptRenewing(ctx context.Context, base string, call Call, header http.Header, body []byte, accept func(*http.Response) error) error {
	with := func(secret string) error {
		signed := http.Header{"Authorization": {"Bearer " + secret}}
		maps.Copy(signed, header)
		return c.attempt(ctx, base, call, signed, body, accept)
	}
	secret := c.credential.get()
	err := with(secret)
	if StatusOf(err) == http.StatusUnauthorized && c.credential.renew(ctx, secret, c.retryFor) {
		return with(c.credential.get())
	}
	return err
}

func (c *Client) attempt(ctx context.Context, base string, call Call, header http.Header, body []byte, accept func(*http.Response) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	request, err := http.NewRequestWithContext(ctx, call.Method, base+call.Path, bytes.NewReader(body))
	if err != nil {
		cancel(nil)
		return err
	}
	request.Header = header
	timeout := cmp.Or(call.Timeout, c.attemptTimeout)
	timer := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("no answer within %s", timeout)) })
	response, err := c.http.Do(request)
	timer.Stop()
	if !failedToConnect(err) {
		c.reached.Store(true)
	}
	if err != nil {
		cancel(nil)
		return connectionError{err}
	}
	response.Body = &watchedBody{ReadCloser: response.Body, timer: timer, timeout: timeout, cancel: cancel, watched: !call.mayIdle}
	if response.StatusCode < http.StatusMultipleChoices {
		if err := accept(response); err != nil {
			return connectionError{err}
		}
		return nil
	}
	defer func() { _ = response.Body.Close() }()
	return problemOf(response)
}

// connectionError is a failure to get a whole answer.
type connectionError struct{ error }

func (e connectionError) Unwrap() error { return e.error }

// Transient reports whether a call that failed so may succeed later, as it is.
func Transient(err error) bool {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.RetryAfter > 0 || problem.Status >= http.StatusBadGateway && problem.Status <= http.StatusGatewayTimeout
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, lost := errors.AsType[connectionError](err)
	return lost && !untrusted && !errors.Is(err, http.ErrSchemeMismatch)
}

func problemOf(response *http.Response) *Problem {
	var problem Problem
	if json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), &problem) != nil || problem.Detail == "" {
		problem = Problem{Title: http.StatusText(response.StatusCode), Detail: response.Request.URL.Redacted() + " answered " + response.Status}
	}
	problem.Status = response.StatusCode
	problem.RetryAfter, _ = strconv.Atoi(response.Header.Get("Retry-After"))
	return &problem
}

// watchedBody ends its request's context when it is closed, or when it is watched and the
// server falls silent.
type watchedBody struct {
	io.ReadCloser
	timer   *time.Timer
	timeout time.Duration
	cancel  context.CancelCauseFunc
	watched bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.watched {
		b.timer.Reset(b.timeout)
		defer b.timer.Stop()
	}
	return b.ReadCloser.Read(p)
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
