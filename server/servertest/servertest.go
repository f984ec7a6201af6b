// Package servertest runs a real server, in the test's own process, on a fresh database.
package servertest

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/store/pgtest"
)

// AdminName is the user of a Server's admin token.
const AdminName = "admin"

// patience is generous, so that tests pass on a loaded machine.
const patience = 2 * time.Minute

// Server is a running instance. It is stopped when the test ends.
type Server struct {
	*server.Server // replaced by Restart

	URL         string
	DatabaseURL string
	AdminToken  string
	Admin       *client.Client
	// HTTPClient trusts the server's certificate, if it has one.
	HTTPClient *http.Client

	t       testing.TB
	options server.Options
	address string
	stop    func() // nil while stopped
}

// Start runs a server and waits until it leads. Errors that it logs go to the test's log.
func Start(t testing.TB, configure ...func(*server.Options)) *Server {
	t.Helper()
	options := server.Options{Log: zerolog.New(zerolog.NewTestWriter(t)).Level(zerolog.WarnLevel)}
	for _, apply := range configure {
		apply(&options)
	}
	if options.DatabaseURL == "" {
		options.DatabaseURL = pgtest.URL(t)
	}
	s := launch(t, options, auth.NewSecret())
	s.must(s.Store.InsertToken(t.Context(), auth.NewToken(s.AdminToken, AdminName, client.RoleAdmin, "test")))
	Eventually(t, "the admin token to work", func() bool {
		_, err := s.Ops.Authenticate(s.AdminToken)
		return err == nil
	})
	return s
}

// Standby starts another instance with the same database, options and admin token.
func (s *Server) Standby(configure ...func(*server.Options)) *Server {
	s.t.Helper()
	options := s.options
	for _, apply := range configure {
		apply(&options)
	}
	return launch(s.t, options, s.AdminToken)
}

func launch(t testing.TB, options server.Options, adminToken string) *Server {
	t.Helper()
	transport := &http.Transport{MaxIdleConnsPerHost: 100, TLSClientConfig: &tls.Config{RootCAs: options.Roots}}
	s := &Server{
		DatabaseURL: options.DatabaseURL,
		AdminToken:  adminToken,
		HTTPClient:  &http.Client{Transport: transport},
		t:           t,
		options:     options,
		address:     "127.0.0.1:0",
	}
	t.Cleanup(s.Stop)
	if s.Restart(); options.OwnCertificate {
		transport.TLSClientConfig = client.Pinning(client.PinOf(s.Certificate()))
	}
	s.Admin = s.Client(adminToken)
	return s
}

// Restart stops the server if it runs, and starts it on the same address and database.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	var listener net.Listener
	// Some outgoing connection may have been given the port meanwhile.
	Eventually(s.t, "the address "+s.address+" to be free", func() bool {
		var err error
		listener, err = net.Listen("tcp", s.address)
		return err == nil
	})
	s.address = listener.Addr().String()
	if s.URL == "" {
		s.URL = "http://" + s.address
		if s.options.Certificate != nil || s.options.OwnCertificate {
			s.URL = "https://" + s.address
		}
	}
	s.options.AdvertiseURL = s.URL

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	instance, err := server.Open(ctx, s.options)
	s.must(err)
	serving, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- instance.Serve(serving, listener) }()
	s.Server, s.stop = instance, func() {
		s.HTTPClient.CloseIdleConnections()
		stop()
		if err := <-served; err != nil {
			s.t.Error(err)
		}
		instance.Close()
	}
	s.must(instance.AwaitLeader(ctx))
}

// Stop stops the server cleanly. Repeating it is harmless.
func (s *Server) Stop() {
	if stop := s.stop; stop != nil {
		s.stop = nil
		stop()
	}
}

// Token makes a token and returns its secret.
func (s *Server) Token(name string, role client.Role) string {
	s.t.Helper()
	token, err := s.Admin.CreateToken(s.t.Context(), client.TokenRequest{Name: name, Role: role})
	s.must(err)
	return token.Secret
}

// Client returns a client of this instance with the given token.
func (s *Server) Client(token string) *client.Client {
	s.t.Helper()
	c, err := client.New(client.Options{URLs: []string{s.URL}, Token: token, HTTPClient: s.HTTPClient, AttemptTimeout: patience})
	s.must(err)
	return c
}

// User returns a client for a user of that name.
func (s *Server) User(name string) *client.Client { return s.Client(s.Token(name, client.RoleUser)) }

// Viewer returns a client that may only look.
func (s *Server) Viewer() *client.Client { return s.Client(s.Token("viewer", client.RoleViewer)) }

// Agent returns a client for a machine's agent.
func (s *Server) Agent(machine string) *client.Client {
	return s.Client(s.Token(machine, client.RoleAgent))
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Eventually waits until a condition holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
