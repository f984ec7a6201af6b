package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/cmd/berth/internal/terminal"
)

// reconnectPause is between tries to reach a command whose machine's agent is away.
const reconnectPause = 250 * time.Millisecond

// attendWithInput is attend for a job whose command waits for this program's input or terminal.
func attendWithInput(ctx context.Context, c *client.Client, job client.Job) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	supplied := make(chan error, 1)
	go func() {
		err := supplyInput(ctx, c, job)
		if supplied <- err; err != nil {
			cancel()
		}
	}()
	var err error
	if job.PTY { // other processes' output would tear the screen, so it comes afterwards
		err = <-supplied
		supplied <- err
	}
	if err == nil {
		err = printLogs(ctx, c, job.ID, client.LogQuery{Follow: true}, true)
	}
	select {
	case failure := <-supplied:
		if failure != nil {
			return inputFailure{failure}
		}
	default:
	}
	return err
}

// inputFailure leaves a job that nothing can give the rest of its input.
type inputFailure struct{ error }

// supplyInput waits for process 0, and starts its command. One that could not start has read nothing, so it follows
// the job to the next machine.
func supplyInput(ctx context.Context, c *client.Client, job client.Job) error {
	a, tried := awaited{job: job}, int32(0)
	first := func() int {
		return slices.IndexFunc(a.job.Allocations, func(p client.Allocation) bool { return p.Index == 0 && p.StopBy == nil && p.Serial != tried })
	}
	if job.Deferral != nil && job.Deferral.ActionBy != nil {
		noteStuck(job.ID)
	}
	for {
		if first() < 0 {
			if err := a.follow(ctx, c, render.NewTaskBar(render.Screen{}), func() bool { return a.job.State.Ended() || first() >= 0 }); err != nil || a.job.State.Ended() {
				return err
			}
		}
		switch exit, err := startOwn(ctx, c, job); {
		case client.StatusOf(err) == http.StatusConflict && !errors.As(err, new(*client.BrokenStream)):
			time.Sleep(reconnectPause)
			a.job.Allocations = nil
		case err != nil && !job.PTY && hasEnded(ctx, c, job.ID): // as it may have while the server was away; its logs have all its output
			return nil
		case err != nil:
			return err
		case exit.Unstarted:
			tried = a.job.Allocations[first()].Serial
		case exit.Interrupted:
			return afterInterruption(ctx, c, job.ID)
		default:
			return nil
		}
	}
}

func hasEnded(ctx context.Context, c *client.Client, id int64) bool {
	job, err := c.RetryingFor(-1).Job(ctx, id)
	return err == nil && job.State.Ended()
}

func startOwn(ctx context.Context, c *client.Client, job client.Job) (client.EntryExit, error) {
	e := client.Exec{Job: job.ID, Own: true, Stdin: os.Stdin, Away: terminal.NoteAbsence}
	if job.PTY {
		return terminal.Run(ctx, c, e)
	}
	session, err := c.Exec(ctx, e)
	if err != nil {
		return client.EntryExit{}, err
	}
	return session.Wait()
}

// afterInterruption fails if the job is to run again, as after 'berth requeue'.
func afterInterruption(ctx context.Context, c *client.Client, id int64) error {
	a := awaited{job: client.Job{ID: id}}
	stopping := func(p client.Allocation) bool { return p.StopBy != nil }
	err := a.follow(ctx, c, render.NewTaskBar(render.Screen{}), func() bool { return a.job.State.Ended() || !slices.ContainsFunc(a.job.Allocations, stopping) })
	if a.job.State.Ended() {
		return err
	}
	return cmp.Or(err, errors.New("the job was stopped to run again, but its input cannot be read a second time"))
}
