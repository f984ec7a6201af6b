package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/nodepool"
)

// Ending is a cancel or release of more jobs than one commit should hold. It is stored whole before any of them is
// ended, and deleted with the last, so that a crash in between leaves none behind.
type Ending struct {
	ID   int64            // unique among those that are stored
	Jobs []nodepool.JobID // in the order in which they are to be ended
	How  nodepool.End
	By   string
}

func (tx *transaction) putEndings(added []Ending, done []int64) {
	for _, e := range added {
		jobs := make(pgtype.FlatArray[int64], len(e.Jobs)) // pgx takes any other type by reflection
		for i, id := range e.Jobs {
			jobs[i] = int64(id)
		}
		tx.Queue(`INSERT INTO endings VALUES ($1, $2, $3, $4)`, e.ID, jobs, e.How, e.By)
	}
	if len(done) > 0 {
		tx.Queue(`DELETE FROM endings WHERE id = ANY($1)`, done)
	}
}

func loadEndings(ctx context.Context, db querier) ([]Ending, error) {
	rows, _ := db.Query(ctx, `SELECT id, jobs, end_kind, asked_by FROM endings ORDER BY id`) // the rows have the error too
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Ending])
}
