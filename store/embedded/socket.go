package embedded

import (
	"context"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	superuser  = "berth"
	port       = "5432" // only names the socket file
	socketName = ".s.PGSQL." + port

	maxSocketPath = 103 // macOS; Linux allows 107
)

// socket is how clients reach the Unix socket in the cluster directory.
type socket struct {
	dir string
	// alias is a private temporary directory with a link to the cluster, for a
	// path that is too long for a socket address or would read as a list of hosts.
	alias string
}

func findSocket(clusterDir string) (socket, error) {
	if len(filepath.Join(clusterDir, socketName)) <= maxSocketPath && !strings.Contains(clusterDir, ",") {
		return socket{dir: clusterDir}, nil
	}
	alias, err := os.MkdirTemp("/tmp", "berth-socket-") // TMPDIR may be the long path
	if err != nil {
		return socket{}, err
	}
	link := filepath.Join(alias, clusterName)
	return socket{dir: link, alias: alias}, os.Symlink(clusterDir, link)
}

func (s socket) close() error { return os.RemoveAll(s.alias) }

// url states everything that a PG* variable meant for another database could otherwise change.
func (s socket) url() string {
	query := url.Values{"host": {s.dir}, "port": {port}, "sslmode": {"disable"}}
	// libpq does not read + as a space.
	return "postgres://" + superuser + "@/postgres?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// listening reports whether a postmaster is there, ready or not.
func (s socket) listening(ctx context.Context) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", filepath.Join(s.dir, socketName))
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}

func (s socket) connect(ctx context.Context) error {
	conn, err := pgconn.Connect(ctx, s.url())
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}
