package ops

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/internal/agents"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/store"
)

// Logs writes a job's output as text, with a line in the place of any that cannot be had. Nothing is
// written before the caller has been checked.
func (s *Service) Logs(ctx context.Context, caller Caller, id int64, q client.LogQuery, w io.Writer) error {
	first := true
	err := client.WriteLogs(ctx, q, client.LogSource{
		Page: func(next client.OutputQuery) (client.Output, error) {
			// The first page does not wait, so that an answer begins at once.
			next.Follow, first = q.Follow && !first, false
			page, err := s.Output(ctx, caller, id, next)
			page.Done = page.Done && next.Follow == q.Follow
			return page, err
		},
		File: func(serial int32, q client.FileQuery) (client.Excerpt, error) {
			return s.OutputFile(ctx, caller, id, serial, q)
		},
	}, w, nil)
	if _, marked := errors.AsType[*client.MissingOutput](err); marked {
		return nil
	}
	return err
}

// OutputFile fetches output that the database lacks from the machine that has it.
func (s *Service) OutputFile(ctx context.Context, caller Caller, id int64, serial int32, q client.FileQuery) (client.Excerpt, error) {
	if q.Offset < 0 || q.Limit < 0 || q.Limit > client.MaxExcerpt {
		return client.Excerpt{}, Invalid("limit", "must be from 0 to %d, and offset 0 or more", client.MaxExcerpt)
	}
	job, _, err := s.outputOwner(ctx, caller, nodepool.JobID(id))
	if err != nil {
		return client.Excerpt{}, err
	}
	file, err := s.store.OutputFile(ctx, job.ID, serial, int16(q.Stream))
	if errors.Is(err, store.ErrNotFound) {
		return client.Excerpt{}, Refuse(http.StatusGone, "no file is known to have that output")
	} else if err != nil {
		return client.Excerpt{}, err
	}
	excerpt, err := s.agents.ReadFile(ctx, file, q)
	excerpt.File = file.Machine + ":" + file.Path
	for status, cause := range map[int]error{http.StatusConflict: agents.ErrAway, http.StatusGone: agents.ErrDown} {
		if errors.Is(err, cause) {
			return client.Excerpt{}, Refuse(status, "it is in %s, and %v", excerpt.File, err)
		}
	}
	return excerpt, err
}

// DeleteOutput deletes what the database has of a finished job's output.
func (s *Service) DeleteOutput(ctx context.Context, caller Caller, id int64) error {
	job, snapshot, err := s.outputOwner(ctx, caller, nodepool.JobID(id))
	if err != nil {
		return err
	}
	if !job.Finished() {
		return Refuse(http.StatusConflict, "job %d has not finished, so its output cannot be deleted yet", id)
	}
	return snapshot.Lease.DeleteOutput(ctx, job.ID)
}

// outputOwner finds a job whose output the caller may see.
func (s *Service) outputOwner(ctx context.Context, caller Caller, id nodepool.JobID) (*nodepool.Job, *loop.Snapshot, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return nil, nil, err
	}
	job, err := s.findJob(ctx, snapshot.Cluster, id)
	if err == nil && !owns(caller, job) {
		err = cmp.Or[error](requireWholeUser(caller), Refuse(http.StatusForbidden, "job %d belongs to %s: only they or an admin may see its output", job.ID, job.User))
	}
	return job, snapshot, err
}

// Output returns a page of a job's output. With Follow it waits a while for there to be any.
func (s *Service) Output(ctx context.Context, caller Caller, id int64, q client.OutputQuery) (client.Output, error) {
	held, cancel := context.WithTimeout(ctx, client.MaxHold)
	defer cancel()
	for {
		news, stop := s.agents.Follow(nodepool.JobID(id), q.Task != "") // before anything is read, so that nothing falls between
		page, snapshot, err := s.readOutput(ctx, caller, nodepool.JobID(id), q)
		if err == nil && len(page.Chunks) == 0 && !page.Done && held.Err() == nil {
			select {
			case <-news:
			case <-snapshot.Lease.Done():
			case <-held.Done():
			}
			if err = s.requireUnrevoked(caller); err == nil {
				stop()
				q.After, q.Tail = page.Cursor, 0
				continue
			}
		}
		stop()
		return page, err
	}
}

func (s *Service) readOutput(ctx context.Context, caller Caller, id nodepool.JobID, q client.OutputQuery) (page client.Output, snapshot *loop.Snapshot, err error) {
	job, snapshot, err := s.outputOwner(ctx, caller, id)
	if err != nil {
		return page, nil, err
	}
	filter, err := chooseOutput(job, q.LogQuery)
	if err != nil {
		return page, nil, err
	}
	if q.Tail > 0 {
		from, err := s.store.OutputTail(ctx, filter.OutputFilter, q.Tail)
		if err != nil {
			return page, nil, err
		}
		q.After = max(q.After, from)
	}
	stored, err := s.store.Output(ctx, filter.OutputFilter, q.After)
	// Output is stored before the exit is, so a job or task that had finished in the snapshot has all of its own here.
	finished := job.Exec == nil || snapshot.Cluster.Job(job.ID) == nil || filter.partFinished(job)
	page = client.Output{
		Chunks: make([]client.Chunk, len(stored.Chunks)), Cursor: stored.Cursor, Done: !stored.Full && (finished || !q.Follow),
		Several: filter.Index == nil && (job.Processes > 1 || job.Driver != nil) && (job.Exec == nil || !job.Exec.Once), Attached: job.Exec != nil && job.Exec.Attached,
		Tasks: filter.Task == nil && job.IsArray(), Elsewhere: filter.elsewhere(job),
	}
	for i, chunk := range stored.Chunks {
		page.Chunks[i] = client.Chunk{Serial: chunk.Serial, Index: chunk.Index, Stream: client.Stream(chunk.Stream), Offset: chunk.Offset, Data: chunk.Data}
		if chunk.Task != nil {
			page.Chunks[i].Task = *chunk.Task
		}
	}
	return page, snapshot, err
}
