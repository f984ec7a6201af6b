package backup

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/berth/berth/migrations"
	"github.com/berth/berth/store"
)

// session is a transaction on a connection of its own. Closing it rolls back what was not committed.
type session struct{ pgx.Tx }

func begin(ctx context.Context, databaseURL string, isolation pgx.TxIsoLevel) (session, error) {
	cfg, err := store.ParseURL(databaseURL)
	if err != nil {
		return session{}, err
	}
	// So that any server reads the text that any other writes.
	maps.Copy(cfg.ConnConfig.RuntimeParams, map[string]string{"datestyle": "ISO", "timezone": "UTC", "enable_seqscan": "on", "idle_in_transaction_session_timeout": "0"})
	conn, err := pgx.ConnectConfig(ctx, cfg.ConnConfig)
	if err != nil {
		return session{}, err
	}
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: isolation})
	if err != nil {
		_ = conn.Close(ctx)
	}
	return session{tx}, err
}

func (s session) close(ctx context.Context) { _ = s.Conn().Close(ctx) }

func (s session) holdsBerth(ctx context.Context) (holds bool, err error) {
	err = s.QueryRow(ctx, `SELECT to_regclass('berth_migrations') IS NOT NULL`).Scan(&holds)
	return holds, err
}

// source is a database as of one moment.
type source struct {
	session
	manifest
	movedTo string
}

func openSource(ctx context.Context, databaseURL string) (*source, error) {
	s, err := begin(ctx, databaseURL, pgx.RepeatableRead)
	if err != nil {
		return nil, err
	}
	from := &source{session: s}
	if err := from.describe(ctx); err != nil {
		s.close(ctx)
		return nil, err
	}
	return from, nil
}

func (s *source) describe(ctx context.Context) error {
	if holds, err := s.holdsBerth(ctx); err != nil || !holds {
		return cmp.Or(err, errors.New("the database holds no Berth data"))
	}
	// The lease is read as JSON, since an earlier schema lacks the column.
	err := s.QueryRow(ctx, `SELECT max(version_id), now(), (SELECT coalesce(to_jsonb(lease)->>'moved_to', '') FROM lease) FROM berth_migrations`).
		Scan(&s.Schema, &s.TakenAt, &s.movedTo)
	if err != nil {
		return err
	}
	names, err := migrations.Tables(s.Schema)
	if err != nil {
		return err
	}
	rows, err := s.Query(ctx, `
		SELECT name, array_agg(attname::text ORDER BY attnum) FROM unnest($1::text[]) AS name
		JOIN pg_attribute ON attrelid = to_regclass(name) AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
		GROUP BY name ORDER BY name`, names)
	if err == nil {
		s.Tables, err = pgx.CollectRows(rows, pgx.RowToStructByPos[table])
	}
	return err
}

// A copier writes a table's rows.
type copier func(context.Context, table, io.Writer) error

func (s *source) copyOut(ctx context.Context, t table, w io.Writer) error {
	_, err := s.Conn().PgConn().CopyTo(ctx, w, "COPY "+t.String()+" TO STDOUT")
	return err
}

// target is a database that is being filled, in one transaction.
type target struct{ session }

// load makes a backup's schema and fills it. The caller must commit.
func load(ctx context.Context, databaseURL string, m manifest, copyOut copier) (_ target, err error) {
	s, err := begin(ctx, databaseURL, pgx.ReadCommitted)
	if err != nil {
		return target{}, err
	}
	defer func() {
		if err != nil {
			s.close(ctx)
		}
	}()
	to := target{s}
	if holds, err := s.holdsBerth(ctx); err != nil || holds {
		return to, cmp.Or(err, errors.New("the database is not empty, and was left untouched: use a new database or data directory"))
	}
	if _, err := migrations.Tables(m.Schema); err != nil {
		return to, err
	}
	if err := store.Migrate(ctx, to, m.Schema); err != nil {
		return to, err
	}
	for _, t := range m.Tables {
		if _, err := to.Exec(ctx, "TRUNCATE "+table{Name: t.Name}.String()); err != nil { // of the rows that a new schema starts with
			return to, err
		}
		err := pipe(func(w io.Writer) error { return copyOut(ctx, t, w) }, func(r io.Reader) error {
			_, err := to.Conn().PgConn().CopyFrom(ctx, r, "COPY "+t.String()+" FROM STDIN")
			return err
		})
		if err != nil {
			return to, fmt.Errorf("copying %s: %w", t.Name, err)
		}
	}
	return to, nil
}

func (to target) commit(ctx context.Context) error {
	// Agents refuse an epoch older than one they have seen, and may have seen later ones than the copy's.
	_, err := to.Exec(ctx, `UPDATE lease SET expires_at = 'epoch', epoch = greatest(epoch, (extract(epoch FROM now()) * 1000)::bigint), moved_to = NULL`)
	if err != nil {
		return err
	}
	if err := to.Commit(ctx); err != nil {
		return err
	}
	_, _ = to.Conn().Exec(ctx, `ANALYZE`) // autovacuum would get to it
	return nil
}

// pipe runs write beside read. The writer's failure is the cause of the reader's, and so is the one reported.
func pipe(write func(io.Writer) error, read func(io.Reader) error) error {
	r, w := io.Pipe()
	written := make(chan error, 1)
	go func() {
		buffered := bufio.NewWriterSize(w, 256<<10)
		err := cmp.Or(write(buffered), buffered.Flush())
		written <- err
		_ = w.CloseWithError(err)
	}()
	err := read(r)
	select {
	case cause := <-written:
		return cmp.Or(cause, err)
	default:
		_ = r.Close()
		return cmp.Or(err, <-written)
	}
}
