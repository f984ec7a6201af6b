// Package backup copies Berth's tables to a file, from a file, or to another database. It never
// overwrites a file, or a database that holds any of Berth's data.
//
// A backup is a zip archive: a manifest, and each table in the text format of COPY. Berth makes the
// schema itself, so nothing else that was in the database, and no version of PostgreSQL, bears on a restore.
package backup

import (
	"archive/zip"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/store"
)

const manifestName = "manifest.json"

// manifest describes a backup.
type manifest struct {
	Schema  int64     `json:"schema"` // the last migration applied
	TakenAt time.Time `json:"taken_at"`
	Tables  []table   `json:"tables"`
}

type table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

func (t table) String() string {
	quote := func(name string) string { return pgx.Identifier{name}.Sanitize() }
	if len(t.Columns) == 0 {
		return quote(t.Name)
	}
	return quote(t.Name) + " (" + prose.Join(t.Columns, ", ", quote) + ")"
}

// Save writes the database as of one moment to a new private file. Servers may keep running.
func Save(ctx context.Context, databaseURL, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s already exists: choose a new name", path)
	}
	from, err := openSource(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer from.close(ctx)
	if from.movedTo != "" {
		return fmt.Errorf("%w: its data has moved to %s", store.ErrMoved, from.movedTo)
	}

	// The file gets its name only when it is whole.
	partial, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	if err := errors.Join(writeArchive(ctx, from, partial), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func writeArchive(ctx context.Context, from *source, file io.Writer) error {
	archive := zip.NewWriter(file)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	entry, err := archive.Create(manifestName)
	if err == nil {
		err = json.MarshalWrite(entry, from.manifest)
	}
	for _, t := range from.Tables {
		if err == nil {
			entry, err = archive.Create(t.Name)
		}
		if err == nil {
			err = from.copyOut(ctx, t, entry)
		}
	}
	return errors.Join(err, archive.Close())
}

// RestoreOptions says what is known of the time since a backup.
type RestoreOptions struct {
	KeepTokens bool  // none has been revoked
	NextJob    int64 // no job has had this id or a later one; 0 if unknown
}

// Ids move on by more than a server could have given out since the backup.
const (
	mostJobsPerSecond   = 200_000
	mostEventsPerSecond = 10 * mostJobsPerSecond
)

// Restore loads a backup into a database with none of Berth's data, wholly or not at all. It then makes
// sure that nothing which has happened since the backup can happen again, or be undone, by itself.
func Restore(ctx context.Context, databaseURL, path string, options RestoreOptions) error {
	saved, err := openBackup(ctx, path)
	if err != nil {
		return err
	}
	defer saved.close()
	to, err := load(ctx, databaseURL, saved.manifest, saved.copyOut)
	if err != nil {
		return err
	}
	defer to.close(ctx)
	// The marks that follow are columns of later schemas.
	if err := store.Migrate(ctx, to, 0); err != nil {
		return err
	}
	var lastJob int64
	var since time.Duration
	err = to.QueryRow(ctx, `SELECT max(last_job), greatest(now() - greatest(max(at), $1), '1 minute') FROM journal`, saved.TakenAt).Scan(&lastJob, &since)
	if err != nil {
		return err
	}
	if options.NextJob == 0 {
		options.NextJob = lastJob + 1 + since.Milliseconds()*mostJobsPerSecond/1000
	} else if options.NextJob <= lastJob {
		return fmt.Errorf("the next job cannot be %d: the backup itself has jobs up to %d", options.NextJob, lastJob)
	}
	var b pgx.Batch
	b.Queue(`
		INSERT INTO journal (last_event, at, last_job, last_cohort, last_place)
		SELECT last_event + $1, at + '1 microsecond', $2, last_cohort, last_place FROM journal ORDER BY last_event DESC, at DESC LIMIT 1`,
		since.Milliseconds()*mostEventsPerSecond/1000, options.NextJob-1)
	b.Queue(`UPDATE lease SET restored_from = greatest($1, (SELECT max(at) FROM journal))`, saved.TakenAt)
	b.Queue(`UPDATE tokens SET suspended = true WHERE NOT $1`, options.KeepTokens)
	b.Queue(`DELETE FROM sessions`)
	if err := to.SendBatch(ctx, &b).Close(); err != nil {
		return err
	}
	return to.commit(ctx)
}

// saved is a backup that is being read.
type saved struct {
	manifest
	copyOut copier
	close   func()
}

func openBackup(ctx context.Context, path string) (*saved, error) {
	archive, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) {
		return openDump(ctx, path)
	} else if err != nil {
		return nil, err
	}
	s := &saved{close: func() { _ = archive.Close() }}
	s.copyOut = func(_ context.Context, t table, w io.Writer) error {
		entry, err := archive.Open(t.Name)
		if err == nil {
			_, err = io.Copy(w, entry) // which checks its checksum
		}
		return err
	}
	text, err := fs.ReadFile(archive, manifestName)
	if err == nil {
		err = json.Unmarshal(text, &s.manifest)
	}
	if err != nil {
		s.close()
		return nil, fmt.Errorf("%s is not a backup of Berth: %w", path, err)
	}
	return s, nil
}
