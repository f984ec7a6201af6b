// Package server assembles one instance of Berth: the store, the loop, the operations, the API and
// the dashboard behind one listener.
//
// Any number of instances may share a database. The one that holds the lease answers; the others
// forward to it. With no leader, calls get 503 at once, and the instances recover by themselves.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	stdlog "log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/berth/berth/server/internal/agents"
	"github.com/berth/berth/server/internal/api"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/server/internal/metrics"
	"github.com/berth/berth/server/internal/notices"
	"github.com/berth/berth/server/ops"
	"github.com/berth/berth/store"
	"github.com/berth/berth/web"
)

const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = 60 * time.Second
	stallTimeout  = 30 * time.Second
	idleTimeout   = 2 * time.Minute
	maxHeader     = 32 << 10

	// At a stop, calls in progress get drainTime before the lease is given up, and flushTime after.
	drainTime = 300 * time.Millisecond
	flushTime = time.Second
)

// Server is one instance.
type Server struct {
	Store *store.Store
	Loop  *loop.Loop
	Ops   *ops.Service

	options  Options
	identity identity
	agents   *agents.Hub
	api      *api.API
	router   *router

	life    context.Context // of the background work and of every request
	end     context.CancelFunc
	stuck   chan error // the loop has given up
	workers sync.WaitGroup
}

// Open connects to the database, migrates it, and begins to lead or stand by.
// The context bounds only that; Close ends it.
func Open(ctx context.Context, options Options) (*Server, error) {
	db, err := store.Open(options.Log.WithContext(ctx), options.DatabaseURL)
	if err != nil {
		return nil, err
	}
	s := &Server{Store: db, options: options, stuck: make(chan error, 1)}
	if s.identity, err = identityOf(ctx, db, options); err != nil {
		db.Close()
		return nil, err
	}
	s.life, s.end = context.WithCancel(context.Background())
	s.Loop = loop.New(loop.Options{
		Store:        db,
		Log:          options.Log,
		AdvertiseURL: options.AdvertiseURL,
		Interval:     options.Interval,
		Retention:    options.Retention,
		StallAfter:   options.StallAfter,
	})
	measures := metrics.New(s.Loop)
	s.agents = agents.New(agents.Options{
		Loop: s.Loop, Store: db, Log: options.Log, DownAfter: options.DownAfter, OutputBudget: options.MaxOutput, Unstored: measures.Unstored,
	})
	s.Ops = ops.New(ops.Options{
		PublicURLs: s.identity.urls,
		Loop:       s.Loop, Store: db, Agents: s.agents, Groups: options.Groups, MaxLiveJobs: options.MaxLiveJobs, MaxLiveProcesses: options.MaxLiveProcesses,
		Notifies: options.NotifyCommand != "",
	})
	s.api = api.New(api.Options{Ops: s.Ops, Metrics: measures, Log: options.Log, Version: options.Version})
	s.router = &router{
		leading:   s.Leading,
		forwarder: newForwarder(s.Loop.LeaderURL, s.identity.leader, options.Log),
		api:       s.api,
		pages:     web.New(web.Options{Ops: s.Ops, OpenAPI: s.api.OpenAPI, Log: options.Log}),
	}
	s.workers.Go(func() {
		if err := s.Loop.Run(s.life); err != nil {
			s.stuck <- err
		}
	})
	s.workers.Go(func() { s.Ops.SaveTokenUses(s.life) })
	s.workers.Go(func() { s.agents.Run(s.life) })
	s.workers.Go(func() {
		notices.Run(s.life, notices.Options{
			Loop: s.Loop, Store: db, Log: options.Log, Command: options.NotifyCommand, Timeout: options.NotifyTimeout, Interval: options.Interval,
			Describe: s.Ops.Notice, Count: measures.Noticed,
		})
	})
	s.workers.Go(func() { s.router.forwarder.run(s.life) })
	return s, nil
}

// Leading reports whether this instance answers from its own state.
func (s *Server) Leading() bool {
	_, err := s.Loop.Snapshot()
	return err == nil
}

// AwaitLeader waits until this instance leads or knows who does.
func (s *Server) AwaitLeader(ctx context.Context) error {
	for !s.Leading() && s.router.forwarder.current.Load() == nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// Serve answers requests until ctx ends. Then it closes the listener, lets calls in progress
// finish, and gives up the lease, so that a standby takes over at once.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	listener = s.limit(listener)
	if certificate := s.identity.certificate; certificate != nil {
		// HTTP/1.1 only, so that the limit on connections is one on requests too.
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*certificate}})
	}
	front := &http.Server{
		Handler:           s.router,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeader,
		ErrorLog:          httpLogger(s.options.Log),
		BaseContext:       func(net.Listener) context.Context { return s.life },
		ConnContext:       markSurplus,
	}
	front.RegisterOnShutdown(s.api.Close)

	served := make(chan error, 1)
	go func() { served <- front.Serve(listener) }()
	select {
	case err := <-served:
		_ = front.Close()
		return err
	case err := <-s.stuck:
		_ = front.Close()
		return err
	case <-ctx.Done():
	}
	shutDown(front, drainTime)
	s.end()
	shutDown(front, flushTime)
	_ = front.Close()
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func shutDown(front *http.Server, patience time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = front.Shutdown(ctx) // what is still open is cut afterwards
}

// Close stops the instance. If Serve was called, it must have returned.
func (s *Server) Close() {
	s.end()
	s.workers.Wait()
	s.Store.Close()
}

// httpLogger takes net/http's complaints. All but a panic are about some client's connection.
func httpLogger(log zerolog.Logger) *stdlog.Logger { return stdlog.New(httpLog{log}, "", 0) }

type httpLog struct{ log zerolog.Logger }

func (l httpLog) Write(p []byte) (int, error) {
	level, text := zerolog.DebugLevel, strings.TrimSpace(string(p))
	if strings.HasPrefix(text, "http: panic") {
		level = zerolog.ErrorLevel
	}
	l.log.WithLevel(level).Str("detail", text).Msg("connection failed")
	return len(p), nil
}
