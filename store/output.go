package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/berth/berth/nodepool"
)

const (
	outputRowBytes  = 64 << 10 // output is deleted in whole rows
	outputPageBytes = 512 << 10
	outputPageRows  = 2000
	outputLocks     = 256 // jobs share them, since Postgres has room for few
)

// Chunk is some of one process's output.
type Chunk struct {
	Serial int32
	Index  int32
	Offset int64 // in all that the process wrote
	Data   []byte
}

// NewOutput is a chunk to store, and how many of its process's first and last bytes to keep.
type NewOutput struct {
	Job nodepool.JobID
	Chunk
	Head, Tail int64
}

// AppendOutput stores all of the output or none. Bytes before the last that are stored for a process are ignored.
func (l *Lease) AppendOutput(ctx context.Context, outputs []NewOutput) error {
	lock := func(o NewOutput) int32 { return int32(o.Job % outputLocks) }
	var b pgx.Batch
	for _, o := range slices.SortedStableFunc(slices.Values(outputs), func(a, b NewOutput) int { return cmp.Compare(lock(a), lock(b)) }) {
		for data := range slices.Chunk(o.Data, outputRowBytes) {
			b.Queue(`SELECT append_output($1, $2, $3, $4, $5, $6, $7, $8)`, lock(o), o.Job, o.Serial, o.Index, o.Offset, data, o.Head, o.Tail)
			o.Offset += int64(len(data))
		}
	}
	return l.write(ctx, &b)
}

// OutputFilter chooses a job's output.
type OutputFilter struct {
	Job   nodepool.JobID
	Index *int32 // nil for every process
}

// OutputPage is output in the order in which it was stored.
type OutputPage struct {
	Chunks []Chunk
	Cursor int64
	Full   bool // more may be stored already
}

// Output returns what follows a cursor; 0 is the beginning.
func (s *Store) Output(ctx context.Context, f OutputFilter, after int64) (OutputPage, error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	page := OutputPage{Cursor: after}
	var chunk Chunk
	var size int64
	err := eachRow(ctx, s.pool, `
		SELECT through, serial, process_index, start, data, size FROM (
			SELECT *, sum(length(data)) OVER (ORDER BY through ROWS UNBOUNDED PRECEDING) AS size FROM job_output
			WHERE job = $1 AND through > $3 AND coalesce(process_index = $2, true) ORDER BY through LIMIT $4) AS page
		WHERE size - length(data) < $5 ORDER BY through`,
		[]any{f.Job, f.Index, after, outputPageRows, outputPageBytes},
		[]any{&page.Cursor, &chunk.Serial, &chunk.Index, &chunk.Offset, &chunk.Data, &size}, func() error {
			if seen := after - (page.Cursor - int64(len(chunk.Data))); seen > 0 {
				chunk.Offset, chunk.Data = chunk.Offset+seen, chunk.Data[seen:]
			}
			page.Chunks = append(page.Chunks, chunk)
			return nil
		})
	page.Full = size >= outputPageBytes || len(page.Chunks) == outputPageRows
	return page, unavailable(err)
}

// OutputTail returns the cursor that the last size bytes follow.
func (s *Store) OutputTail(ctx context.Context, f OutputFilter, size int64) (cursor int64, err error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	err = s.pool.QueryRow(ctx, `
		SELECT through - length + size - $3 FROM (
			SELECT through, length(data), sum(length(data)) OVER (ORDER BY through DESC ROWS UNBOUNDED PRECEDING) AS size
			FROM job_output WHERE job = $1 AND coalesce(process_index = $2, true) ORDER BY through DESC) AS backwards
		WHERE size >= $3 LIMIT 1`, f.Job, f.Index, size).Scan(&cursor)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil
	}
	return cursor, unavailable(err)
}
