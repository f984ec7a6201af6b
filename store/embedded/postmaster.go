package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	pollInterval = 10 * time.Millisecond
	// socketHere puts the socket in the cluster directory, whatever the length of its path.
	socketHere = "."
	pidFile    = "postmaster.pid"

	cannotConnectNow = "57P03"
)

// pinned settings go on the command line, where no file can weaken them.
var pinned = []string{
	"listen_addresses=",
	"port=" + port,
	"unix_socket_directories=" + socketHere,
	"unix_socket_permissions=0700",
	"fsync=on",
	"synchronous_commit=on",
	"full_page_writes=on",
	"wal_sync_method=" + walSyncMethod,
	// At a logout, logind's RemoveIPC deletes an ordinary account's POSIX and System V shared memory.
	"shared_memory_type=mmap",
	"dynamic_shared_memory_type=mmap",
}

// launch starts a postmaster and waits until it accepts connections, however long recovery takes.
func (c *cluster) launch(ctx context.Context, sock socket) (*process, error) {
	dir, err := c.awaitVacancy(ctx, sock)
	if err != nil {
		return nil, err
	}
	// The lock lives on in the Postgres processes.
	defer func() { _ = dir.Close() }()

	log, err := os.OpenFile(c.logPath, os.O_RDWR|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	logStart, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}

	var args []string
	for _, setting := range slices.Concat(pinned, c.settings) {
		args = append(args, "-c", setting)
	}
	p, err := c.spawn("postgres", dir, log, args)
	if err != nil {
		return nil, err
	}
	for {
		err := sock.connect(ctx)
		if err == nil {
			return p, nil
		}
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code != cannotConnectNow {
			return nil, errors.Join(err, p.shutDown())
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), p.shutDown())
		case <-p.done:
			output, _ := io.ReadAll(io.NewSectionReader(log, logStart, 1<<20))
			return nil, fmt.Errorf("PostgreSQL did not start (%w): %s", p.err, lastLines(output))
		case <-time.After(pollInterval):
		}
	}
}

// awaitVacancy locks the cluster directory once every process of an earlier run has gone.
func (c *cluster) awaitVacancy(ctx context.Context, sock socket) (*os.File, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*shutdownPatience)
	defer cancel()
	for {
		dir, err := lockDir(c.dir)
		pid, ours := c.lastPostmaster()
		switch {
		case err == nil && ours:
			// Postgres would refuse to start if some other process now had that id.
			_ = os.Remove(filepath.Join(c.dir, pidFile))
			_ = os.Remove(filepath.Join(c.dir, socketName+".lock"))
			return dir, nil
		case !errors.Is(err, ErrLocked):
			return dir, err
		case ours && sock.listening(ctx):
			// An orphan. Its answering shows that the id is still its own.
			_ = syscall.Kill(pid, syscall.SIGINT)
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for PostgreSQL processes of an earlier run to exit: %w", ctx.Err())
		case <-time.After(5 * pollInterval):
		}
	}
}

// lastPostmaster reads the pid file. It is ours unless someone started Postgres by hand.
func (c *cluster) lastPostmaster() (pid int, ours bool) {
	const pidLine, socketLine = 0, 4
	content, _ := os.ReadFile(filepath.Join(c.dir, pidFile))
	lines := strings.Split(string(content), "\n")
	pid, _ = strconv.Atoi(lines[pidLine])
	return pid, pid > 1 && len(lines) > socketLine && lines[socketLine] == socketHere
}

func lastLines(output []byte) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(0, len(lines)-5):], "\n")
}
