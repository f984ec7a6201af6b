package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/record"
)

// putResults keeps the last result of each task, since one statement cannot write a row twice.
func (tx *transaction) putResults(results []nodepool.Result) {
	type task struct {
		job      nodepool.JobID
		position int32
	}
	for some := range slices.Chunk(results, 4*rowsPerStatement) {
		var jobs []int64
		var positions []int32
		var records blobs
		seen := make(map[task]bool, len(some))
		for i := len(some) - 1; i >= 0; i-- {
			if r := &some[i]; !seen[task{r.Job, r.Position}] {
				seen[task{r.Job, r.Position}] = true
				jobs, positions, records = append(jobs, int64(r.Job)), append(positions, r.Position), append(records, record.Result.Encode(&tx.out, r))
			}
		}
		tx.Queue(`
			INSERT INTO task_results SELECT unnest($1::bigint[]), unnest($2::integer[]), unnest($3::bytea[])
			ON CONFLICT (job, position) DO UPDATE SET result = excluded.result`, jobs, positions, records)
	}
}

// Results returns those that are stored of some of a job's tasks, by position. A task that never began has none.
func (s *Store) Results(ctx context.Context, job nodepool.JobID, positions []int32) (map[int32]*nodepool.Result, error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	results, in := map[int32]*nodepool.Result{}, record.NewReader()
	var position int32
	var data pgtype.DriverBytes
	err := eachRow(ctx, s.pool, `SELECT position, result FROM task_results WHERE job = $1 AND position = ANY($2)`, []any{job, positions}, []any{&position, &data}, func() error {
		results[position] = &nodepool.Result{Job: job, Position: position}
		return record.Result.Decode(in, data, results[position])
	})
	return results, unavailable(err)
}
