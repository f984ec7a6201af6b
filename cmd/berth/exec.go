package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/terminal"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
)

type execCmd struct {
	Job     jobRef   `arg:"" name:"id" help:"Your job, or one of its tasks, such as 41_7."`
	Process string   `short:"p" xor:"all" placeholder:"INDEX" help:"The process to run beside, or the driver. Default: 0."`
	PTY     bool     `name:"pty" xor:"pty" help:"Give it a terminal, as for a shell."`
	All     bool     `xor:"all,pty" help:"Run it beside each process. Each gets all the input, and its lines are labelled."`
	Env     []string `short:"e" sep:"none" placeholder:"NAME[=VALUE]" help:"A further environment variable; with no value, the one it has here."`
	Workdir string   `placeholder:"DIR" help:"The directory to run in. Default: the job's."`
	Command []string `arg:"" optional:"" passthrough:"partial" help:"The program and its arguments, after --. No shell is involved."`
}

func (*execCmd) Help() string {
	return "The command has the account, environment, limits and GPUs of the process that it is beside, and ends with that at the latest. " +
		"It gets this command's input and its first Ctrl-C, and gives it its exit code. Examples:\n\n" +
		"\tberth exec 41 -- nvidia-smi\n\tberth exec 41 -p 2 --pty -- bash"
}

func (cmd *execCmd) Run(ctx context.Context, g *Globals) error {
	e, err := cmd.exec()
	if err != nil {
		return err
	}
	c, err := g.connect()
	if err != nil {
		return err
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed pipe, as after "| head", then fails a write
	if cmd.PTY {
		exit, err := terminal.Run(ctx, c, e)
		return entryVerdict("the command", exit, err)
	}
	stdout, closeStdout := screened(os.Stdout)
	stderr, closeStderr := screened(os.Stderr)
	defer closeStdout()
	defer closeStderr()
	if e.Stdin, e.Stdout, e.Stderr = os.Stdin, stdout, stderr; cmd.All {
		return execEverywhere(ctx, c, cmd.Job, e)
	}
	e.Away = terminal.NoteAbsence
	exit, err := execPassingSignal(ctx, c, e)
	return entryVerdict("the command", exit, err)
}

func (cmd *execCmd) exec() (e client.Exec, err error) {
	e.Job, e.Workdir = cmd.Job.ID, cmd.Workdir
	if e.Command, _ = (commandArgs{cmd.Command}).words(true); len(e.Command) == 0 {
		return e, fail(exitUsage, "give a command, as in 'berth exec %s -- hostname' or 'berth exec %[1]s --pty -- bash'", cmd.Job)
	}
	if task, err := strconv.ParseInt(cmd.Job.Tasks, 10, 32); err == nil {
		e.Task = new(int32(task))
	} else if cmd.Job.Tasks != "" && !cmd.All {
		return e, fail(exitUsage, "%s names several tasks: name one, or add --all", cmd.Job)
	}
	if index, err := strconv.ParseUint(cmd.Process, 10, 31); err == nil {
		e.Process = int32(index)
	} else if cmd.Process == "driver" {
		e.Process = nodepool.DriverIndex
	} else if cmd.Process != "" {
		return e, fail(exitUsage, "--process must be an index, from 0, or driver, not %s", prose.Quote(cmd.Process))
	}
	e.Env, err = withVariables(nil, cmd.Env)
	return e, err
}

// execPassingSignal gives the command the first Ctrl-C or SIGTERM. A second ends this program, and so kills it.
func execPassingSignal(ctx context.Context, c *client.Client, e client.Exec) (client.EntryExit, error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	defer signal.Stop(signals)
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	connected := context.AfterFunc(ctx, stop)
	session, err := c.Exec(lasting, e)
	if connected(); err != nil {
		return client.EntryExit{}, err
	}
	go func() {
		select {
		case first := <-signals:
			signal.Stop(signals)
			_ = session.Signal(strings.TrimPrefix(unix.SignalName(first.(syscall.Signal)), "SIG")) // both can be sent
		case <-lasting.Done():
		}
	}()
	return session.Wait()
}

// entryVerdict says what an entry's exit code does not, and gives the code to exit with.
func entryVerdict(subject string, exit client.EntryExit, err error) error {
	_, broken := errors.AsType[*client.BrokenStream](err)
	switch {
	case errors.Is(err, syscall.EPIPE) && !broken:
		return exitCode(128 + int(syscall.SIGPIPE))
	case broken && !errors.Is(err, context.Canceled):
		return failure{err, exitUnavailable}
	case err != nil:
		return err
	case exit.Cause != "":
		note("berth: %s %s", subject, exit.Cause)
	case exit.Interrupted:
		note("berth: %s was stopped with the job's process", subject)
	}
	if exit.Code != 0 {
		return exitCode(exit.Code)
	} else if exit.Interrupted {
		return exitCode(exitJobFailed)
	}
	return nil
}
