package server

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
)

const (
	// forwardedHeader stops a request from going round between instances that disagree on the leader.
	forwardedHeader = "Berth-Forwarded"

	followEvery = 50 * time.Millisecond
	dialTimeout = 3 * time.Second
)

// forwarder passes a standby's requests to the leader.
type forwarder struct {
	leaderURL func() string
	transport *http.Transport
	log       zerolog.Logger
	buffers   bufferPool
	current   atomic.Pointer[leader] // nil if there is nobody to forward to
}

// leader is another instance, for as long as it holds the lease.
type leader struct {
	url     string
	proxy   *httputil.ReverseProxy
	tenure  context.Context
	deposed context.CancelFunc
}

func newForwarder(leaderURL func() string, trust *tls.Config, log zerolog.Logger) *forwarder {
	return &forwarder{
		leaderURL: leaderURL,
		log:       log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second}),
		// No Proxy: tokens must not go to whatever HTTP_PROXY names.
		transport: &http.Transport{
			DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
			TLSClientConfig:     trust,
			TLSHandshakeTimeout: dialTimeout,
			MaxIdleConnsPerHost: 1024,
			IdleConnTimeout:     idleTimeout / 2,
			DisableCompression:  true,
		},
	}
}

// run follows the lease until ctx ends. Requests to a leader end when it loses the lease, since
// one that is frozen would never answer them.
func (f *forwarder) run(ctx context.Context) {
	defer f.follow(ctx, "")
	ticker := time.NewTicker(followEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			f.follow(ctx, f.leaderURL())
		}
	}
}

func (f *forwarder) follow(ctx context.Context, address string) {
	old := f.current.Load()
	if old != nil {
		if old.url == address {
			return
		}
		f.current.Store(nil)
		old.deposed()
		f.transport.CloseIdleConnections()
	}
	target, err := url.Parse(address)
	if address == "" || err != nil {
		return
	}
	next := &leader{url: address, proxy: f.proxyTo(target)}
	next.tenure, next.deposed = context.WithCancel(ctx)
	f.current.Store(next)
}

func (f *forwarder) proxyTo(target *url.URL) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Transport:  f.transport,
		BufferPool: &f.buffers,
		ErrorLog:   httpLogger(f.log),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.SetXForwarded()
			// The leader must see the query, and the site that the browser is on, as they were sent.
			r.Out.URL.RawQuery = r.In.URL.RawQuery
			r.Out.Host = r.In.Host
			if r.In.Header.Get("X-Forwarded-Proto") == "https" {
				r.Out.Header.Set("X-Forwarded-Proto", "https")
			}
			r.Out.Header.Set(forwardedHeader, "1")
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if !errors.Is(err, context.Canceled) {
				f.log.Warn().Err(err).Stringer("leader", target).Msg("cannot reach the leader; check its --advertise-url and certificate")
			}
			refuse(w, http.StatusServiceUnavailable, "this standby got no answer from the leader; a write may have taken effect, so try again with the same Idempotency-Key")
		},
	}
}

// forward reports whether it has answered the request.
func (f *forwarder) forward(w http.ResponseWriter, r *http.Request) bool {
	to := f.current.Load()
	if to == nil || r.Header.Get(forwardedHeader) != "" {
		return false
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(to.tenure, cancel)()
	to.proxy.ServeHTTP(w, r.WithContext(ctx))
	return true
}

// bufferPool has small buffers, because every open event stream keeps one.
type bufferPool struct{ pool sync.Pool }

type buffer [8 << 10]byte

func (p *bufferPool) Get() []byte {
	if b, ok := p.pool.Get().(*buffer); ok {
		return b[:]
	}
	return new(buffer)[:]
}

func (p *bufferPool) Put(b []byte) { p.pool.Put((*buffer)(b)) }
