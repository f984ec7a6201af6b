package ops

import (
	"context"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/server/internal/loop"
)

// Signal sends a signal to a job's running commands, or to those of some of its tasks.
func (s *Service) Signal(ctx context.Context, caller Caller, id int64, request client.SignalRequest) (client.Job, error) {
	tasks, err := chosenTasks(request.Tasks)
	if err != nil {
		return client.Job{}, err
	}
	return s.changeJob(ctx, caller, id, true, func(tx *loop.Tx, job *nodepool.Job) error {
		return tx.Signal(job.ID, tasks, request.Signal, caller.Name)
	})
}

// Requeue stops a job, or some of its tasks, and has that wait again.
func (s *Service) Requeue(ctx context.Context, caller Caller, id int64, choice client.TaskChoice) (client.Job, error) {
	tasks, err := chosenTasks(choice.Tasks)
	if err != nil {
		return client.Job{}, err
	}
	return s.changeJob(ctx, caller, id, true, func(tx *loop.Tx, job *nodepool.Job) error { return tx.Requeue(job.ID, tasks, caller.Name) })
}

// ReleaseTasks is Release, for the tasks chosen.
func (s *Service) ReleaseTasks(ctx context.Context, caller Caller, id int64, choice client.TaskChoice) (client.Job, error) {
	return s.endTasks(ctx, caller, id, choice, nodepool.EndReleased)
}

// CancelTasks is Cancel, for the tasks chosen.
func (s *Service) CancelTasks(ctx context.Context, caller Caller, id int64, choice client.TaskChoice) (client.Job, error) {
	return s.endTasks(ctx, caller, id, choice, nodepool.EndCancelled)
}

func (s *Service) endTasks(ctx context.Context, caller Caller, id int64, choice client.TaskChoice, how nodepool.End) (client.Job, error) {
	tasks, err := chosenTasks(choice.Tasks)
	if err != nil {
		return client.Job{}, err
	} else if choice.Tasks == nil {
		return s.endJob(ctx, caller, id, how)
	}
	job, _, err := s.withJob(ctx, caller, id, true, func(tx *loop.Tx, job *nodepool.Job) error {
		if job.State.Ended() {
			return nil
		}
		return tx.EndTasks(job.ID, tasks, how, caller.Name)
	})
	return job, err
}

// chosenTasks is empty for nil, which stands for all. Empty text, as from an unset shell variable, does not.
func chosenTasks(text *string) (tasks nodepool.Array, err error) {
	if text == nil {
		return tasks, nil
	} else if tasks, err = model.ParseArray(*text); err != nil {
		return tasks, Invalid("tasks", "%v", err)
	}
	return tasks, nil
}
