package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/record"
)

const (
	outputRowBytes  = 64 << 10 // output is deleted in whole rows
	outputPageBytes = 512 << 10
	outputPageRows  = 2000
	outputLocks     = 256 // jobs share them, since Postgres has room for few
)

// Chunk is some of one process's output. One with no data says only that the stream has reached Offset.
type Chunk struct {
	Serial int32
	Task   *int32 // its index; nil unless the job is an array
	Index  int32
	Stream int16
	Offset int64 // in all that the process wrote to the stream
	Data   []byte
}

// NewOutput is a chunk to store, and how many of its process's first and last bytes to keep.
type NewOutput struct {
	Job  nodepool.JobID
	User string
	Chunk
	Head, Tail int64
}

func outputLock(job nodepool.JobID) int32 { return int32(job % outputLocks) }

// inLockOrder returns the positions of some items in the order in which their jobs' locks must be taken.
func inLockOrder(count int, job func(int) nodepool.JobID) []int {
	order := make([]int, count)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(outputLock(job(a)), outputLock(job(b))) })
	return order
}

// AppendOutput stores output in one transaction, and reports for each piece whether its user's budget
// had no room for it. Bytes before the last that are stored for a stream are ignored.
func (l *Lease) AppendOutput(ctx context.Context, outputs []NewOutput, budget int64) (overBudget []bool, err error) {
	overBudget = make([]bool, len(outputs))
	var b pgx.Batch
	for _, i := range inLockOrder(len(outputs), func(i int) nodepool.JobID { return outputs[i].Job }) {
		o := outputs[i]
		for data := range slices.Chunk(o.Data, outputRowBytes) {
			b.Queue(`SELECT append_output($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
				outputLock(o.Job), o.Job, record.Text(o.User), o.Serial, o.Index, o.Stream, o.Offset, data, o.Head, o.Tail, budget, o.Task,
			).QueryRow(func(row pgx.Row) error {
				var stored bool
				err := row.Scan(&stored)
				overBudget[i] = overBudget[i] || !stored
				return err
			})
			o.Offset += int64(len(data))
		}
	}
	return overBudget, l.write(ctx, &b)
}

// OutputFile is where a machine keeps a stream of which the database lacks a part.
type OutputFile struct {
	Job           nodepool.JobID
	Serial, Index int32
	Task          *int32 // as in a Chunk
	Stream        int16
	Size          int64
	Machine, Path string
	Granted       nodepool.Time
}

// NoteOutputFiles records files, or that they have grown.
func (l *Lease) NoteOutputFiles(ctx context.Context, files []OutputFile) error {
	var b pgx.Batch
	for _, i := range inLockOrder(len(files), func(i int) nodepool.JobID { return files[i].Job }) {
		f := files[i]
		b.Queue(`
			INSERT INTO output_files AS old VALUES ($2, $3, $4, $5, lock_output($1, $2) + 1, $6, $7, $8, $9, $10)
			ON CONFLICT (job, serial, stream) DO UPDATE SET through = excluded.through, size = excluded.size WHERE old.size < excluded.size`,
			outputLock(f.Job), f.Job, f.Serial, f.Stream, f.Index, f.Size, f.Machine, f.Granted, record.Text(f.Path), f.Task)
	}
	return l.write(ctx, &b)
}

// OutputFile returns the file of one stream, or ErrNotFound if none has been noted.
func (s *Store) OutputFile(ctx context.Context, job nodepool.JobID, serial int32, stream int16) (OutputFile, error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	f := OutputFile{Job: job, Serial: serial, Stream: stream}
	err := s.pool.QueryRow(ctx, `SELECT process_index, size, machine, path, granted FROM output_files WHERE (job, serial, stream) = ($1, $2, $3)`,
		job, serial, stream).Scan(&f.Index, &f.Size, &f.Machine, &f.Path, &f.Granted)
	return f, unavailable(err)
}

// DeleteOutput deletes what the database has of a job's output, which makes room in its user's budget.
func (l *Lease) DeleteOutput(ctx context.Context, job nodepool.JobID) error {
	var b pgx.Batch
	queueOutputDeletions(&b, []nodepool.JobID{job})
	return l.write(ctx, &b)
}

func queueOutputDeletions(b *pgx.Batch, jobs []nodepool.JobID) {
	for _, i := range inLockOrder(len(jobs), func(i int) nodepool.JobID { return jobs[i] }) {
		b.Queue(`SELECT delete_output($1, $2)`, outputLock(jobs[i]), jobs[i])
	}
}

// OutputFilter chooses a job's output.
type OutputFilter struct {
	Job   nodepool.JobID
	Index *int32 // nil for every process
	Task  *int32 // nil for every task
}

// where is the filter as a condition on $1 to $3. A task's has its own text, so that every plan for it uses the index.
func (f OutputFilter) where() string {
	if f.Task != nil {
		return `job = $1 AND coalesce(process_index = $2, true) AND task = $3`
	}
	return `job = $1 AND coalesce(process_index = $2, true) AND $3::integer IS NULL`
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
		SELECT through, serial, task, process_index, stream, start, data, size FROM (
			SELECT *, sum(length(data)) OVER (ORDER BY through ROWS UNBOUNDED PRECEDING) AS size FROM (
				SELECT job, through, serial, task, process_index, stream, start, data FROM job_output
				UNION ALL SELECT job, through, serial, task, process_index, stream, size, '' FROM output_files) AS chunks
			WHERE `+f.where()+` AND through > $4 ORDER BY through LIMIT $5) AS page
		WHERE size - length(data) < $6 ORDER BY through`,
		[]any{f.Job, f.Index, f.Task, after, outputPageRows, outputPageBytes},
		[]any{&page.Cursor, &chunk.Serial, &chunk.Task, &chunk.Index, &chunk.Stream, &chunk.Offset, &chunk.Data, &size}, func() error {
			if seen := after - (page.Cursor - int64(len(chunk.Data))); seen > 0 {
				chunk.Offset, chunk.Data = chunk.Offset+seen, chunk.Data[seen:]
			}
			page.Chunks = append(page.Chunks, chunk)
			return nil
		})
	page.Full = size >= outputPageBytes || len(page.Chunks) == outputPageRows
	return page, unavailable(err)
}

// OutputTail returns the cursor that the last size bytes in the database follow.
func (s *Store) OutputTail(ctx context.Context, f OutputFilter, size int64) (cursor int64, err error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	err = s.pool.QueryRow(ctx, `
		SELECT through - length + size - $4 FROM (
			SELECT through, length(data), sum(length(data)) OVER (ORDER BY through DESC ROWS UNBOUNDED PRECEDING) AS size
			FROM job_output WHERE `+f.where()+` ORDER BY through DESC) AS backwards
		WHERE size >= $4 LIMIT 1`, f.Job, f.Index, f.Task, size).Scan(&cursor)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil
	}
	return cursor, unavailable(err)
}
