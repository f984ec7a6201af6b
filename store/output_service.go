package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/berth/berth/nodepool"
)

// LastOutput returns the last bytes that the database has of some of a job's processes, by serial.
// It reads few rows however much they wrote, since clients ask as often as they look for endpoints.
func (s *Store) LastOutput(ctx context.Context, job nodepool.JobID, serials []int32, size int) (map[int32][]byte, error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	last := map[int32][]byte{}
	var serial int32
	var data []byte
	err := eachRow(ctx, s.pool, `
		SELECT serial, data FROM (
			SELECT serial, through, data, sum(length(data)) OVER (PARTITION BY serial ORDER BY through DESC) - length(data) AS later
			FROM (SELECT DISTINCT unnest($2::integer[])) AS wanted(serial), generate_series(0, 1) AS streams(number), LATERAL (
				SELECT through, data FROM job_output o WHERE job = $1 AND o.serial = wanted.serial AND stream = number
				ORDER BY start DESC LIMIT 100) AS latest) AS backwards
		WHERE later < $3 ORDER BY through`, []any{job, serials, size}, []any{&serial, &data}, func() error {
		all := append(last[serial], data...)
		last[serial] = all[max(0, len(all)-size):]
		return nil
	})
	return last, unavailable(err)
}

// TrimOutput deletes the output of a job's processes up to a serial, but for some. It spares the job's last row too,
// from which readers' cursors go on.
func (l *Lease) TrimOutput(ctx context.Context, job nodepool.JobID, upTo int32, but []int32) error {
	const old = `job = $2 AND serial <= $3 AND serial <> ALL(coalesce($4, '{}'::integer[])) AND through < (SELECT lock_output($1, $2))`
	var b pgx.Batch
	b.Queue(`SELECT lock_output($1, $2)`, outputLock(job), job)
	b.Queue(`DELETE FROM output_files WHERE `+old, outputLock(job), job, upTo, but)
	b.Queue(`
		WITH gone AS (DELETE FROM job_output WHERE `+old+` RETURNING user_name, length(data) + 128 AS cost),
		freed AS (SELECT user_name, sum(cost) AS cost FROM gone GROUP BY user_name)
		UPDATE output_use u SET bytes = u.bytes - cost FROM freed WHERE u.user_name = freed.user_name AND lock_key = $1`, outputLock(job), job, upTo, but)
	return l.write(ctx, &b)
}
