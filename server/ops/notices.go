package ops

import (
	"context"
	"fmt"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/store"
)

// Notice returns what the notify command is told. Commands and environments may hold secrets, so mail never carries them.
func (s *Service) Notice(ctx context.Context, stored store.Notice) (client.Notice, error) {
	snapshot, err := s.loop.Snapshot()
	if err != nil {
		return client.Notice{}, err
	}
	// A commit's rows can be read a moment before its snapshot is published.
	told, err := s.loop.Await(ctx, &loop.Commit{Snapshot: snapshot}, func(s *loop.Snapshot) bool { return s.Cluster.Now() >= stored.At })
	if err != nil {
		return client.Notice{}, err
	}
	job, err := s.findJob(ctx, told.Cluster, stored.Jobs[0])
	if err != nil {
		return client.Notice{}, err
	}
	notice := client.Notice{
		ID: fmt.Sprintf("%d-%s-%d", job.ID, stored.Occasion, stored.At), Event: stored.Occasion, At: stored.At.UTC(), User: job.User,
		Job: viewJob(told.Cluster, Caller{Name: job.User, Role: client.RoleUser}, job), Deferral: viewDeferral(stored.Deferral),
	}
	request := job.Request
	request.SetExec(nil)
	notice.Job.Request, notice.Job.Redacted = viewRequest(request), job.Exec != nil
	for _, id := range stored.Jobs {
		notice.Jobs = append(notice.Jobs, int64(id))
	}
	return notice, nil
}

// warn adds to the answer to a submission or a patch what this server will not do of the request.
func (s *Service) warn(job *client.Job) {
	switch {
	case len(job.Notify) > 0 && !s.notifies:
		job.Warnings = append(job.Warnings, "this server sends no notices: an admin must give it a --notify-command")
	case len(job.Notify) == 0 && job.NotifyTo != "":
		job.Warnings = append(job.Warnings, "an address for notices is given, but none is asked for: say when with notify")
	}
}
