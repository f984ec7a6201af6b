// Package embedded runs a private, durable PostgreSQL inside a data directory.
//
// The database listens only on a Unix socket in its own private directory. It
// is restarted if it dies, and it stops when the program that started it does.
// Existing data is never deleted or re-created: what cannot be opened is
// reported and left as it is.
//
// Two locks keep this safe across kill -9. The program holds one on the data
// directory, so only one program runs the database. Every Postgres process
// inherits one on the cluster directory, so a successor can tell exactly when
// the last of them has gone.
package embedded

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"
)

const (
	clusterName = "postgres"
	logName     = "postgres.log"
	retiredName = "postgres.retired"

	restartDelay = time.Second
)

var (
	// ErrLocked means that another running program has the data directory.
	ErrLocked = errors.New("in use by another berth process")
	// ErrNoDatabase means that Attach found no database in the directory.
	ErrNoDatabase = errors.New("no Berth database is there")
)

// Options says where and how to run the database.
type Options struct {
	// Dir is the data directory. It is created if it is missing.
	Dir string
	// Settings are name=value pairs that override all other Postgres settings.
	Settings []string
	Log      zerolog.Logger
}

// Postgres is a running database.
type Postgres struct {
	socket socket
	stop   func() error
}

// Start runs the database in opts.Dir, creating it on first use, and returns
// once it accepts connections. The context bounds only the start.
func Start(ctx context.Context, opts Options) (_ *Postgres, err error) {
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("data directory %s: %w", dir, err)
		}
	}()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if why, err := os.ReadFile(filepath.Join(dir, retiredName)); err == nil {
		return nil, fmt.Errorf("its database is out of date: %s; give that with --database-url, or if you do want this one, delete %s", bytes.TrimSpace(why), retiredName)
	}
	owner, err := lockDir(dir)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			unlock(owner)
		}
	}()

	c, err := openCluster(ctx, dir, opts)
	if err != nil {
		return nil, err
	}
	sock, err := findSocket(c.dir)
	if err != nil {
		return nil, err
	}
	first, err := c.launch(ctx, sock)
	if err != nil {
		return nil, errors.Join(err, sock.close())
	}

	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error, 1)
	go func() { stopped <- supervise(running, c, sock, first) }()
	return &Postgres{socket: sock, stop: func() error {
		cancel()
		defer unlock(owner)
		return <-stopped
	}}, nil
}

// Attach reaches a database that already exists in opts.Dir: through the
// program that is running it, or else by starting it until Close.
func Attach(ctx context.Context, opts Options) (*Postgres, error) {
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(dir, clusterName)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("data directory %s: %w", dir, ErrNoDatabase)
	}
	pg, err := Start(ctx, opts)
	if !errors.Is(err, ErrLocked) {
		return pg, err
	}
	sock, err := findSocket(filepath.Join(dir, clusterName))
	if err != nil {
		return nil, err
	}
	return &Postgres{socket: sock, stop: func() error { return nil }}, nil
}

// URL is the connection string, for a superuser. It holds across restarts.
func (p *Postgres) URL() string { return p.socket.url() }

// Close stops the database, if this program started it. Call it once.
func (p *Postgres) Close() error { return errors.Join(p.stop(), p.socket.close()) }

// supervise keeps a postmaster running until ctx ends, then stops it.
func supervise(ctx context.Context, c *cluster, sock socket, current *process) error {
	for {
		select {
		case <-ctx.Done():
			return current.shutDown()
		case <-current.done:
		}
		c.log.Error().AnErr("exit", current.err).Str("log", c.logPath).Msg("the embedded database stopped; restarting it")
		for {
			next, err := c.launch(ctx, sock)
			if err == nil {
				current = next
				break
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(restartDelay):
				c.log.Error().Err(err).Msg("the embedded database did not start; trying again")
			}
		}
		c.log.Info().Msg("the embedded database is back")
	}
}

// Retire keeps the database in a data directory, if there is one, from being started until the mark is removed.
// It is for a directory whose server has gone over to another database.
func Retire(dir, why string) error {
	if _, err := os.Stat(filepath.Join(dir, clusterName)); err != nil {
		return nil // there is nothing that could be started
	}
	owner, err := lockDir(dir)
	if errors.Is(err, ErrLocked) {
		return nil // another server is running it, so it is not out of date
	} else if err != nil {
		return err
	}
	defer unlock(owner)
	return os.WriteFile(filepath.Join(dir, retiredName), []byte(why+"\n"), 0o600)
}
