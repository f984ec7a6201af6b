package ops

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/loop"
	"github.com/berth/berth/store"
)

// Logs writes a job's output as text. Nothing is written before the caller has been checked.
func (s *Service) Logs(ctx context.Context, caller Caller, id int64, q client.LogQuery, w io.Writer) error {
	first := true
	return client.WriteLogs(w, q, func(next client.OutputQuery) (client.Output, error) {
		// The first page does not wait, so that an answer begins at once.
		next.Follow, first = q.Follow && !first, false
		page, err := s.Output(ctx, caller, id, next)
		page.Done = page.Done && next.Follow == q.Follow
		return page, err
	})
}

// Output returns a page of a job's output. With Follow it waits a while for there to be any.
func (s *Service) Output(ctx context.Context, caller Caller, id int64, q client.OutputQuery) (client.Output, error) {
	filter := store.OutputFilter{Job: nodepool.JobID(id)}
	if q.Process == "driver" {
		filter.Index = new(int32(nodepool.DriverIndex))
	} else if index, err := strconv.ParseUint(q.Process, 10, 31); err == nil {
		filter.Index = new(int32(index))
	} else if q.Process != "" {
		return client.Output{}, Invalid("process", "must be an index, from 0, or driver, not %s", prose.Quote(q.Process))
	}
	held, cancel := context.WithTimeout(ctx, client.MaxHold)
	defer cancel()
	for {
		news, stop := s.agents.Follow(filter.Job) // before anything is read, so that nothing falls between
		page, snapshot, err := s.readOutput(ctx, caller, filter, q)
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

func (s *Service) readOutput(ctx context.Context, caller Caller, filter store.OutputFilter, q client.OutputQuery) (page client.Output, snapshot *loop.Snapshot, err error) {
	if snapshot, err = s.Snapshot(caller); err != nil {
		return page, nil, err
	}
	job, err := s.findJob(ctx, snapshot.Cluster, filter.Job)
	if err != nil {
		return page, nil, err
	}
	if !caller.ActsFor(job.User) {
		return page, nil, Refuse(http.StatusForbidden, "job %d belongs to %s: only they or an admin may see its output", job.ID, job.User)
	}
	if q.Tail > 0 {
		from, err := s.store.OutputTail(ctx, filter, q.Tail)
		if err != nil {
			return page, nil, err
		}
		q.After = max(q.After, from)
	}
	stored, err := s.store.Output(ctx, filter, q.After)
	// Output is stored before the exit is, so a job that had left the snapshot has all of its own here.
	finished := job.Exec == nil || snapshot.Cluster.Job(job.ID) == nil
	page = client.Output{
		Chunks: make([]client.Chunk, len(stored.Chunks)), Cursor: stored.Cursor, Done: !stored.Full && (finished || !q.Follow),
		Several: filter.Index == nil && (job.Shape.Processes > 1 || job.Driver != nil),
	}
	for i, chunk := range stored.Chunks {
		page.Chunks[i] = client.Chunk(chunk)
	}
	return page, snapshot, err
}
