package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/berth/berth/store"
)

// Move copies a database that no server is using into one with none of Berth's data, and marks the first so that
// it serves no more. Nothing can have happened in between, so nothing is held up. place describes the second for people.
//
// The mark is committed first, so that at no moment could both serve. A move that is cut short there can be repeated.
func Move(ctx context.Context, fromURL, toURL, place string) error {
	from, err := openSource(ctx, fromURL) // before Open, which would make a schema where there is none
	if err != nil {
		return err
	}
	if from.close(ctx); from.movedTo != "" && from.movedTo != place {
		return fmt.Errorf("%w: its data has moved to %s", store.ErrMoved, from.movedTo)
	} else if from.movedTo == "" {
		db, err := store.Open(ctx, fromURL) // for the schema that has the mark
		if err != nil {
			return err
		}
		db.Close()
	}

	guard, err := begin(ctx, fromURL, pgx.ReadCommitted)
	if err != nil {
		return err
	}
	defer guard.close(ctx)
	// These are the lease's locks: no leader has it, and none can take it until the mark is there.
	var vacant bool
	err = guard.QueryRow(ctx, `
		SELECT pg_try_advisory_xact_lock('lease'::regclass::integer, 1) FROM pg_advisory_xact_lock('lease'::regclass::integer, 3)`).Scan(&vacant)
	if err != nil || !vacant {
		return cmp.Or(err, errors.New("a server is using the database: stop it, and any standby, first; running jobs carry on meanwhile"))
	}
	// A new epoch fences off a leader that has lost its session but is still writing.
	if _, err := guard.Exec(ctx, `UPDATE lease SET moved_to = $1, epoch = epoch + 1 FROM pg_advisory_xact_lock('lease'::regclass::integer, 2)`, place); err != nil {
		return err
	}
	if from, err = openSource(ctx, fromURL); err != nil {
		return err
	}
	defer from.close(ctx)
	to, err := load(ctx, toURL, from.manifest, from.copyOut)
	if err != nil {
		return err
	}
	defer to.close(ctx)
	if err := guard.Commit(ctx); err != nil {
		return err
	}
	if err := to.commit(ctx); err != nil {
		return fmt.Errorf("the old database is closed, and the new one may not be complete; repeat this command: %w", err)
	}
	return nil
}
