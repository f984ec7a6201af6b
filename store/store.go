// Package store keeps Berth's state in Postgres.
//
// Any instance may read through a Store. Only the holder of the Lease may change the cluster, and
// each of its transactions checks the lease's epoch. When a commit fails, nobody can tell whether
// it took effect: the holder must release the lease, take it again and load afresh.
package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/berth/berth/store/internal/record"
)

// The errors that callers tell apart.
var (
	ErrNotFound    = errors.New("not found")
	ErrUnavailable = errors.New("the database is unavailable")
	ErrNewerSchema = errors.New("the database was written by a newer release of Berth")
	ErrMoved       = errors.New("this database is out of date, and serves no more")
)

const (
	connectTimeout = 5 * time.Second
	readTimeout    = 10 * time.Second
	minPoolSize    = 8
	oldestPostgres = 14
)

// Store is a database with Berth's schema. It is safe for concurrent use.
type Store struct {
	pool  *pgxpool.Pool
	clock clock
}

// Open connects to the database at url and brings its schema up to date.
func Open(ctx context.Context, url string) (*Store, error) {
	cfg, err := ParseURL(url)
	if err != nil {
		return nil, err
	}
	cfg.ConnConfig.AfterConnect = compressQuickly
	pool, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("connecting to the database: %w", err)
	}
	s := &Store{pool: pool, clock: clock{start: time.Now()}}
	if err := s.prepare(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	return s, nil
}

// compressQuickly has a session use lz4, if PostgreSQL was built with it. Its default takes several times as long over
// large environments and lists as the rest of their commit.
func compressQuickly(ctx context.Context, conn *pgconn.PgConn) error {
	return conn.Exec(ctx, `SELECT set_config(name, 'lz4', false) FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)`).Close()
}

// ParseURL reads a URL or a key/value connection string, and adds the settings that Berth relies on.
func ParseURL(url string) (*pgxpool.Config, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("reading the database URL: %w", err)
	}
	// Of several hosts, the first that answers may be a replica.
	cfg.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	cfg.MaxConns = max(cfg.MaxConns, minPoolSize)
	if cfg.ConnConfig.ConnectTimeout == 0 {
		cfg.ConnConfig.ConnectTimeout = connectTimeout
	}
	// These outrank the settings of the server, the database and the role.
	params := cfg.ConnConfig.RuntimeParams
	params["synchronous_commit"] = "on"
	params["default_transaction_isolation"] = "read committed" // the fence must see the latest epoch
	params["client_encoding"] = "UTF8"
	params["statement_timeout"] = "0"
	params["jit"] = "off"
	params["enable_seqscan"] = "off" // a plan made while a table is small is still used when it is large
	if params["application_name"] == "" {
		params["application_name"] = "berth"
	}
	return cfg, nil
}

// Close ends the Store's connections. Release any Lease first.
func (s *Store) Close() { s.pool.Close() }

func (s *Store) prepare(ctx context.Context) error {
	var now time.Time
	var encoding string
	var major int
	err := s.pool.QueryRow(ctx, `
		SELECT clock_timestamp(), current_setting('server_encoding'), current_setting('server_version_num')::integer / 10000`,
	).Scan(&now, &encoding, &major)
	if err != nil {
		return unavailable(err)
	}
	if major < oldestPostgres {
		return fmt.Errorf("the database is PostgreSQL %d, and Berth needs %d or later", major, oldestPostgres)
	}
	if encoding != "UTF8" && encoding != "SQL_ASCII" {
		return fmt.Errorf("the database's encoding, %s, cannot hold every name: create it with ENCODING 'UTF8'", encoding)
	}
	s.clock.reach(now)

	if err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return Migrate(ctx, tx, 0) }); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	if err := checkSchema(ctx, s.pool); err != nil {
		return err
	}
	if err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return offerReports(ctx, tx) }); err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Msg("the report views could not be made: create a schema named report that Berth's database user owns, and restart")
	}
	return nil
}

// querier is a pool, a connection or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

func checkSchema(ctx context.Context, db querier) error {
	var version int64
	var movedTo string
	err := db.QueryRow(ctx, `SELECT max(version_id), (SELECT coalesce(moved_to, '') FROM lease) FROM berth_migrations`).Scan(&version, &movedTo)
	if err != nil {
		return unavailable(err)
	}
	if movedTo != "" {
		return fmt.Errorf("%w: its data has moved to %s", ErrMoved, movedTo)
	}
	if version > latestSchema {
		return fmt.Errorf("%w: its schema is version %d and this release knows up to %d, so upgrade Berth",
			ErrNewerSchema, version, latestSchema)
	}
	return nil
}

// bounded keeps a read from waiting for ever on a hung database.
func (s *Store) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, readTimeout)
}

// consistently runs reads that must all see the same commit.
func (s *Store) consistently(ctx context.Context, read func(context.Context, querier) error) error {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return unavailable(pgx.BeginTxFunc(ctx, s.pool, options, func(tx pgx.Tx) error { return read(ctx, tx) }))
}

// unavailable turns the driver's errors into this package's.
func unavailable(err error) error {
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return ErrNotFound
	case err == nil, errors.Is(err, ErrNotFound), errors.Is(err, record.ErrUnreadable):
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// eachRow scans each row of a query into the targets and calls visit.
func eachRow(ctx context.Context, db querier, sql string, args, targets []any, visit func() error) error {
	rows, err := db.Query(ctx, sql, args...)
	if err != nil {
		return err
	}
	_, err = pgx.ForEachRow(rows, targets, visit)
	return err
}
