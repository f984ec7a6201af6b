// Package backup copies Berth's database to and from a file in pg_dump's custom format.
// It never overwrites a file or a database that holds anything.
package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/berth/berth/store/embedded"
)

// marker is a table that every Berth database has.
const marker = "berth_migrations"

// Save writes the database as of one moment to a new private file. Servers may keep running.
func Save(ctx context.Context, databaseURL, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s already exists: choose a new name", path)
	}
	db, err := connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer db.close(ctx)
	var isBerth bool
	if err := db.conn.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL`, marker).Scan(&isBerth); err != nil {
		return err
	}
	if !isBerth {
		return errors.New("the database holds no Berth data")
	}

	// The file gets its name only when it is whole.
	partial, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	dump, err := db.command(ctx, "pg_dump", "--format=custom", "--file", partial.Name(), "--dbname", db.url)
	if err == nil {
		err = run(dump)
	}
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

// Restore loads a file that Save wrote into an empty database, wholly or not at all.
func Restore(ctx context.Context, databaseURL, path string) error {
	db, err := connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer db.close(ctx)
	var tables int
	err = db.conn.QueryRow(ctx, `SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()`).Scan(&tables)
	if err != nil {
		return err
	}
	if tables > 0 {
		return errors.New("the database is not empty, and was left untouched: restore into a new database or data directory")
	}

	list, err := db.command(ctx, "pg_restore", "--list", "--", path)
	if err != nil {
		return err
	}
	var contents bytes.Buffer
	list.Stdout = &contents
	if err := run(list); err != nil {
		return fmt.Errorf("%s cannot be read as a backup by PostgreSQL %d: %w", path, db.major, err)
	}
	if !strings.Contains(contents.String(), marker) {
		return fmt.Errorf("%s is not a backup of Berth", path)
	}
	restore, err := db.command(ctx, "pg_restore", "--single-transaction", "--no-owner", "--no-privileges", "--dbname", db.url, "--", path)
	if err != nil {
		return err
	}
	if err := run(restore); err != nil {
		return err
	}
	// Agents refuse an epoch older than one they have seen, and may have seen later ones than the backup's.
	_, err = db.conn.Exec(ctx, `
		UPDATE lease SET expires_at = 'epoch', epoch = greatest(epoch, (extract(epoch FROM now()) * 1000)::bigint);
		ANALYZE`)
	return err
}

// database is a connection, and what PostgreSQL's own programs need to make another.
type database struct {
	conn     *pgx.Conn
	major    int
	url      string // without the password, since every account can read a command line
	password string
}

func connect(ctx context.Context, databaseURL string) (*database, error) {
	u, err := url.Parse(databaseURL)
	if err != nil || !strings.HasPrefix(u.Scheme, "postgres") {
		return nil, errors.New("the database URL must have the form postgres://USER:PASSWORD@HOST/DATABASE")
	}
	cfg, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		return nil, err
	}
	if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	var params []string
	for param := range strings.SplitSeq(u.RawQuery, "&") {
		name, _, _ := strings.Cut(param, "=")
		// libpq refuses the parameters that only pgx knows.
		if _, setting := cfg.ConnConfig.RuntimeParams[name]; name != "password" && !strings.HasPrefix(name, "pool_") && (!setting || name == "options") {
			params = append(params, param)
		}
	}
	u.RawQuery = strings.Join(params, "&")

	db := &database{url: u.String(), password: cfg.ConnConfig.Password}
	if db.conn, err = pgx.ConnectConfig(ctx, cfg.ConnConfig); err != nil {
		return nil, err
	}
	if err := db.conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000`).Scan(&db.major); err != nil {
		db.close(ctx)
		return nil, err
	}
	return db, nil
}

func (db *database) close(ctx context.Context) { _ = db.conn.Close(ctx) }

func (db *database) command(ctx context.Context, program string, args ...string) (*exec.Cmd, error) {
	path, err := embedded.Tool(ctx, program, db.major)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, append([]string{"--no-password"}, args...)...)
	cmd.Env = append(os.Environ(), "PGPASSWORD="+db.password)
	return cmd, nil
}

func run(cmd *exec.Cmd) error {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s (%w)", bytes.TrimSpace(complaint.Bytes()), err)
	}
	return nil
}
