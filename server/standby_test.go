package server_test

import (
	"crypto/x509"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/server/servertest"
)

// withTLS borrows the standard library's certificate for loopback.
func withTLS(o *server.Options) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	o.Certificate = &donor.TLS.Certificates[0]
	o.Roots = x509.NewCertPool()
	o.Roots.AddCert(donor.Certificate())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type answer struct {
	status int
	header http.Header
	body   string
}

// send makes one request, and follows no redirect. Headers are name and value pairs.
func send(t *testing.T, s *servertest.Server, method, path, body string, headers ...string) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.HTTPClient.Transport.RoundTrip(request)
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	must(t, err)
	return answer{response.StatusCode, response.Header, string(content)}
}

func get(t *testing.T, s *servertest.Server, path string, headers ...string) answer {
	t.Helper()
	return send(t, s, http.MethodGet, path, "", append(headers, "Authorization", "Bearer "+s.AdminToken)...)
}

func TestStandbyAnswersEverythingAndTakesOver(t *testing.T) {
	t.Parallel()
	for name, configure := range map[string]func(*server.Options){"http": func(*server.Options) {}, "https": withTLS} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			leader := servertest.Start(t, configure)
			standby := leader.Standby()
			if standby.Leading() {
				t.Fatal("both lead")
			}
			events, err := standby.Admin.Events(t.Context(), client.EventQuery{})
			must(t, err)
			defer events.Close()
			expectEvent := func(job client.Job) {
				t.Helper()
				for event := (client.Event{}); event.Job != job.ID; {
					event, err = events.Next()
					must(t, err)
				}
			}

			job, err := standby.Admin.Submit(t.Context(), client.Request{Name: "forwarded"})
			must(t, err)
			expectEvent(job)
			for _, path := range []string{"/healthz", "/readyz", "/metrics", "/", "/jobs/1", "/api/v1/openapi.json", "/api/v1/jobs/1"} {
				if got := get(t, standby, path); got.status != http.StatusOK {
					t.Errorf("GET %s: %d %s", path, got.status, got.body)
				}
			}
			for _, path := range []string{"/api/v1/machines/a%2Fb", "/api/v1/jobs?state=live;x=1", "/api/v1/nowhere"} {
				if got, want := get(t, standby, path), get(t, leader, path); got.status != want.status || got.body != want.body {
					t.Errorf("GET %s: the standby says %d %s, the leader %d %s", path, got.status, got.body, want.status, want.body)
				}
			}
			if got := send(t, standby, http.MethodGet, "/api/v1/jobs", ""); got.status != http.StatusUnauthorized {
				t.Errorf("with no token: %d", got.status)
			}
			if got := get(t, standby, "/api/v1/jobs", "Berth-Forwarded", "1"); got.status != http.StatusServiceUnavailable {
				t.Errorf("a request was forwarded twice: %d", got.status)
			}

			form := url.Values{"token": {leader.AdminToken}}.Encode()
			signedIn := send(t, standby, http.MethodPost, "/signin", form, "Content-Type", "application/x-www-form-urlencoded", "Origin", standby.URL)
			cookie, err := http.ParseSetCookie(signedIn.header.Get("Set-Cookie"))
			if err != nil || cookie.Secure != (name == "https") {
				t.Fatalf("signing in through the standby: %d, %v, %v", signedIn.status, cookie, err)
			}

			leader.Stop()
			job, err = standby.Admin.Submit(t.Context(), client.Request{Name: "after the takeover"})
			must(t, err)
			expectEvent(job)
			if got := send(t, standby, http.MethodGet, "/jobs/2", "", "Cookie", cookie.Name+"="+cookie.Value); got.status != http.StatusOK {
				t.Errorf("the sign-in did not outlast the takeover: %d", got.status)
			}
			leader.Restart()
			if got := get(t, leader, "/jobs/2"); got.status != http.StatusOK || leader.Leading() {
				t.Errorf("the old leader does not stand by: %d", got.status)
			}
		})
	}
}

func TestStandbyRefusesALeaderThatItCannotVerify(t *testing.T) {
	t.Parallel()
	leader := servertest.Start(t, withTLS)
	standby := leader.Standby(func(o *server.Options) { o.Roots = x509.NewCertPool() })
	standby.HTTPClient = leader.HTTPClient
	for _, path := range []string{"/readyz", "/api/v1/jobs"} {
		if got := get(t, standby, path); got.status != http.StatusServiceUnavailable {
			t.Errorf("GET %s: %d %s", path, got.status, got.body)
		}
	}
}

func TestLeaderThatMakesNoProgressStepsDown(t *testing.T) {
	t.Parallel()
	leader := servertest.Start(t, func(o *server.Options) { o.StallAfter, o.Log = time.Second, zerolog.Nop() })
	standby, stuck := leader.Standby(), make(chan struct{})
	defer close(stuck)
	_, err := leader.Loop.Do(t.Context(), loop.Command{Apply: func(*loop.Tx) error { <-stuck; return nil }})
	require.ErrorIs(t, err, loop.ErrUnavailable)
	servertest.Eventually(t, "another term", func() bool { return standby.Leading() || leader.Leading() })
	_, err = standby.Admin.Submit(t.Context(), client.Request{})
	require.NoError(t, err)
}

func TestStuckLeaderStillStops(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(o *server.Options) { o.StallAfter, o.Log = time.Hour, zerolog.Nop() })
	begun, stuck, answer := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	defer close(stuck)
	go func() {
		_, err := s.Loop.Do(t.Context(), loop.Command{Apply: func(*loop.Tx) error { close(begun); <-stuck; return nil }})
		answer <- err
	}()
	<-begun
	s.Stop()
	require.ErrorIs(t, <-answer, loop.ErrUnavailable)
}
