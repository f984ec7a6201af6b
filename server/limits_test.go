package server_test

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/server"
	"github.com/berth/berth/server/servertest"
)

func dial(t *testing.T, s *servertest.Server) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestConnectionsPastTheLimitAreToldSo(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(o *server.Options) { o.MaxConnections = 2 })
	first := dial(t, s)
	dial(t, s)
	if got := get(t, s, "/api/v1/jobs"); got.status != http.StatusTooManyRequests || got.header.Get("Retry-After") == "" {
		t.Errorf("past the limit: %d %v", got.status, got.header)
	}
	if got := get(t, s, "/readyz"); got.status != http.StatusOK {
		t.Errorf("/readyz past the limit: %d", got.status)
	}
	must(t, first.Close())
	servertest.Eventually(t, "room for a connection", func() bool { return get(t, s, "/api/v1/jobs").status == http.StatusOK })
}

func TestOversizedAndUnfinishedHeadersAreCutOff(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	if got := get(t, s, "/healthz", "X-Padding", strings.Repeat("x", 64<<10)); got.status != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("a 64KiB header: %d", got.status)
	}
	conn := dial(t, s)
	_, err := io.WriteString(conn, "GET /healthz HTTP/1.1\r\n")
	must(t, err)
	must(t, conn.SetReadDeadline(time.Now().Add(2*time.Minute)))
	_, err = io.ReadAll(conn)
	must(t, err)
}
