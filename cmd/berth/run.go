package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/cmd/berth/internal/terminal"
	"github.com/berth/berth/nodepool"
)

// quietStart spares a job that starts and ends at once the cost of being watched for reasons.
const quietStart = time.Second

type runCmd struct {
	requestSources
	Stdin bool `help:"Give the command this one's standard input."`
	PTY   bool `name:"pty" help:"Give the command a terminal, as for a shell. Ctrl-C and Ctrl-Z then go to that."`
	commandArgs
}

func (*runCmd) Help() string {
	return "It exits with the command's own code, and Ctrl-C cancels the job. The command starts in the present directory, " +
		"with the present PATH, locale, time zone and umask, unless --workdir and --env say otherwise. Example:\n\n" +
		"\tberth run --memory 8GiB -- python train.py"
}

func (cmd *runCmd) Run(ctx context.Context, g *Globals) error {
	request, err := cmd.requestHere(ctx)
	if err != nil {
		return err
	}
	c, err := g.connect()
	if err != nil {
		return err
	}
	return runJob(ctx, c, request)
}

// runJob submits a request, and stays with its job as if that were a program run here.
func runJob(ctx context.Context, c *client.Client, request client.Request) error {
	follow := attend
	if request.Attached = true; request.Stdin || request.PTY {
		follow = attendWithInput
	}
	if request.PTY {
		request.Env = terminal.WithType(request.Env)
	}
	// Ctrl-C must not cut a submission short, or there could be a job that nobody cancels.
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	job, err := c.Submit(lasting, request)
	if err != nil {
		return err
	}
	noteWarnings(job)
	// Jobs outlast an outage, so following one does too.
	patient := c.RetryingFor(365 * 24 * time.Hour)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed pipe, as after "| head", then fails a write
	attended := make(chan error, 1)
	go func() { attended <- follow(lasting, patient, job) }()

	select {
	case err := <-attended:
		_, incomplete := errors.AsType[*client.MissingOutput](err)
		if cut, ok := errors.AsType[inputFailure](err); ok {
			defer func() { _ = report(ctx, cancelRun(lasting, c, job.ID)) }()
			return exitCode(report(ctx, entryVerdict("", client.EntryExit{}, cut.error)))
		} else if errors.Is(err, syscall.EPIPE) {
			return cmp.Or[error](cancelRun(lasting, c, job.ID), exitCode(128+int(syscall.SIGPIPE)))
		} else if err != nil && !incomplete {
			return fmt.Errorf("%w\nJob %d may still be running: see 'berth job %[2]d'", err, job.ID)
		}
		finished, failure := patient.Job(ctx, job.ID)
		if failure != nil {
			return failure
		}
		return cmp.Or(verdict(finished), err)
	case <-ctx.Done():
		if err := cancelRun(lasting, c, job.ID); err != nil {
			return err
		}
		// It waits for what the job prints as it stops; a second Ctrl-C does not.
		if err := <-attended; err != nil && !errors.As(err, new(inputFailure)) {
			return err
		}
		return exitCode(exitInterrupted)
	}
}

func (cmd *runCmd) requestHere(ctx context.Context) (client.Request, error) {
	request, err := cmd.request(ctx, cmd.commandArgs)
	if err != nil {
		return request, err
	}
	if !runsSomething(request) {
		return request, fail(exitUsage, "give a command, as in 'berth run -- hostname', or --script; 'berth submit' makes a plain allocation")
	}
	request.Stdin, request.PTY = request.Stdin || cmd.Stdin, request.PTY || cmd.PTY
	return request, nil
}

// attend prints a job's output, and why it waits whenever it does, until its last process has gone.
func attend(ctx context.Context, c *client.Client, job client.Job) error {
	var narrator sync.WaitGroup
	defer narrator.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	narrator.Go(func() {
		if job.Deferral == nil {
			select {
			case <-time.After(quietStart):
			case <-ctx.Done():
				return
			}
		}
		if job.Deferral != nil && job.Deferral.ActionBy != nil {
			noteStuck(job.ID)
		}
		// It has no bar, which the output would tear.
		a := awaited{job: job}
		_ = a.follow(ctx, c, render.NewTaskBar(render.Screen{}), a.ended) // whatever stops it stops the output too, which reports it
	})
	return printLogs(ctx, c, job.ID, client.LogQuery{Follow: true}, true)
}

func noteStuck(id int64) {
	note("job %d will not start by waiting: 'berth why %[1]d' shows what would start it", id)
}

func cancelRun(ctx context.Context, c *client.Client, id int64) error {
	job, err := c.Cancel(ctx, id)
	if err != nil {
		return fmt.Errorf("%w\nJob %d may still be running: end it with 'berth cancel %[2]d'", err, id)
	}
	note("%s", render.Status(job))
	return nil
}

func verdict(job client.Job) error {
	if job.State == nodepool.Succeeded {
		return nil
	}
	note("%s", render.Status(job))
	if job.ExitCode != nil && *job.ExitCode != 0 {
		return exitCode(*job.ExitCode)
	}
	return exitCode(exitJobFailed)
}
