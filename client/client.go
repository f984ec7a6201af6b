// Package client is the Go client of Berth's REST API, and the types that travel over it.
//
// A Client knows one or more instances of one installation. When an instance fails or is busy, it
// tries again, on the next one if there are several. Every write carries an idempotency key, so a
// write whose answer was lost still takes effect once. A refusal is returned as a *Problem.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
)

// Prefix begins the path of every API route.
const Prefix = "/api/v1"

// MaxBatch is the most jobs, machines or ids that one call takes.
const MaxBatch = 10_000

// MaxPage is the largest Page.Limit.
const MaxPage = 1000

// Options configures a Client.
type Options struct {
	// URLs are those of the instances, such as http://127.0.0.1:7470. A pin after any of them, as in
	// https://head:7470#sha256-…, is for them all.
	URLs []string
	// Token may be empty inside a job or on a login machine. The machine's agent then vouches for this process, and
	// says where its server is and how to trust it; any URLs only choose among agents.
	Token string
	// CACert has the certificates to trust in place of the system's, in PEM form.
	CACert string
	// Dial makes the connections, with no proxy. It is optional.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	// HTTPClient should have no Timeout, which would cut streams short.
	HTTPClient *http.Client
	// RetryFor is how long a call keeps trying; 0 means 45 s. If it is negative, a call is tried once
	// and carries no idempotency key.
	RetryFor time.Duration
	// StillTrying, if set, is told why a call has been failing for a twentieth of that time, and how much is left.
	StillTrying func(cause error, left time.Duration)
	// AttemptTimeout is how long one instance gets to begin its answer; 0 means 15 s.
	AttemptTimeout time.Duration
}

// Client calls the API. It is safe for concurrent use.
type Client struct {
	server         Access
	urls           []string
	credential     *credential
	http           *http.Client
	retryFor       time.Duration
	stillTrying    func(error, time.Duration)
	attemptTimeout time.Duration

	current atomic.Int64 // index in urls of the instance to try first
	reached atomic.Bool  // some instance has accepted a connection
}

// New returns a client. It makes no connection to a server yet.
func New(options Options) (*Client, error) {
	c := &Client{
		credential:     &credential{secret: strings.TrimSpace(options.Token)},
		retryFor:       cmp.Or(options.RetryFor, defaultRetryFor),
		stillTrying:    options.StillTrying,
		attemptTimeout: cmp.Or(options.AttemptTimeout, 15*time.Second),
	}
	urls, pins, err := splitURLs(options.URLs)
	if err == nil && c.credential.secret == "" {
		var access Access
		if c.credential.socket, access, err = findAgent(urls, c.retryFor); err == nil {
			c.credential.secret, options.URLs, options.CACert = access.Token, access.URLs, access.CACert
			urls, pins, err = splitURLs(access.URLs)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case len(urls) == 0:
		return nil, errors.New("no server URL was given")
	case strings.ContainsFunc(c.credential.secret, func(r rune) bool { return r < ' ' || r > '~' }):
		return nil, errors.New("the token has a line break or another character that no token has")
	}
	c.urls, c.server = urls, Access{URLs: slices.Clone(options.URLs), CACert: options.CACert}
	if c.http, err = newHTTPClient(options, pins); err != nil {
		return nil, err
	}
	return c, nil
}

// RetryingFor returns a client like c, but with another Options.RetryFor and no StillTrying.
func (c *Client) RetryingFor(d time.Duration) *Client {
	other := &Client{server: c.server, urls: c.urls, credential: c.credential, http: c.http, retryFor: cmp.Or(d, defaultRetryFor), attemptTimeout: c.attemptTimeout}
	other.current.Store(c.current.Load())
	other.reached.Store(c.reached.Load())
	return other
}

// Awaiting is RetryingFor where the address is known to be right, so that even a first connection is tried again.
func (c *Client) Awaiting(d time.Duration) *Client {
	other := c.RetryingFor(d)
	other.reached.Store(true)
	return other
}

// URL returns the URL of the instance now in use.
func (c *Client) URL() string { return c.urls[c.current.Load()] }

// Call is one request.
type Call struct {
	Method string
	Path   string      // from Prefix on, with any query
	Body   any         // nil for none; a []byte is sent as it is, and anything else as JSON
	Header http.Header // an Idempotency-Key here takes the place of the client's own

	// Timeout takes the place of Options.AttemptTimeout, for a call that the server holds open.
	Timeout time.Duration

	mayIdle bool // the answer, once begun, may be silent for any time
}

// Do is Call for a request with no headers of its own.
func (c *Client) Do(ctx context.Context, method, path string, body, out any) error {
	return c.Call(ctx, Call{Method: method, Path: path, Body: body}, out)
}

// Call sends a request and decodes its JSON answer into out, unless that is nil.
func (c *Client) Call(ctx context.Context, call Call, out any) error {
	var data []byte
	var tag string
	err := c.exchange(ctx, call, func(response *http.Response) (err error) {
		defer func() { _ = response.Body.Close() }()
		tag = response.Header.Get("ETag")
		data, err = io.ReadAll(response.Body)
		return err
	})
	if err != nil || out == nil || len(data) == 0 {
		return err
	}
	if err := json.Unmarshal(data, out); err != nil {
		return c.garbled(err)
	}
	if versioned, ok := out.(interface{ setETag(string) }); ok {
		versioned.setETag(tag)
	}
	return nil
}

func (c *Client) garbled(err error) error {
	return fmt.Errorf("the answer from %s is not what Berth would send: %w", c.URL(), err)
}

// Open sends a request and returns its successful answer unread. The caller must close the body.
func (c *Client) Open(ctx context.Context, call Call) (*http.Response, error) {
	call.mayIdle = true
	return c.open(ctx, call)
}

func (c *Client) open(ctx context.Context, call Call) (response *http.Response, err error) {
	err = c.exchange(ctx, call, func(r *http.Response) error {
		response = r
		return nil
	})
	return response, err
}

// fetch calls a path under Prefix and returns its answer.
func fetch[T any](ctx context.Context, c *Client, method, path string, body any) (answer T, err error) {
	err = c.Do(ctx, method, Prefix+path, body, &answer)
	return answer, err
}
