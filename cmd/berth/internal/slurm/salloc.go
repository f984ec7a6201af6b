package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/model"
)

// salloc holds an idle job while a command runs here, in which srun starts the steps.
func (c *command) salloc(args []string) error {
	s := option.Settings{Export: new(option.Export)} // each srun brings its own environment
	if err := s.ReadVariables(option.Salloc, os.Getenv); err != nil {
		return err
	}
	words, err := c.readJobOptions(&s, option.Salloc, args, "[COMMAND [ARGUMENTS]]")
	if err != nil {
		return err
	} else if s.SignalShell {
		return errors.New("--signal=B: is not supported: salloc's command runs outside the job")
	} else if len(words) == 0 {
		words, s.Job.Name = []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")}, cmp.Or(s.Job.Name, "interactive")
	}
	s.Job.Name, s.Job.Idle = cmp.Or(s.Job.Name, nameOf(words)), true
	site, err := c.site()
	if err != nil {
		return err
	}
	request, err := s.Request(c.ctx, site)
	if err != nil {
		return err
	}
	c.warn(s.Notes)
	// From here on no signal may leave a job behind.
	waiting, stop := signal.NotifyContext(c.ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	job, err := c.api.Submit(c.ctx, withUmask(request))
	if err != nil {
		return fmt.Errorf("Job submit/allocate failed: %w", err) //nolint:staticcheck // Slurm's words
	}
	c.warn(job.Warnings)
	tell := c.say
	if s.Quiet {
		tell = func(string, ...any) {}
	}
	if job.State == model.Deferred {
		tell("Pending job allocation %d", job.ID)
		tell("job %d queued and waiting for resources: %s", job.ID, job.Deferral.Message)
		c.warnIfStuck(job)
	}
	job, err = await(waiting, c.api, job, func(job client.Job) bool { return job.State != model.Deferred })
	if err == nil && job.State == model.Running {
		if tell("Granted job allocation %d", job.ID); s.NoShell {
			return nil
		}
		err = c.runBeside(job, words, request.Workdir)
		tell("Relinquishing job allocation %d", job.ID)
	} else if err == nil || waiting.Err() != nil {
		c.say("Job allocation %d has been revoked.", job.ID)
		err = exitCode(1)
	}
	end := c.api.Release
	if err != nil { // only what has succeeded may say so
		end = c.api.Cancel
	}
	if _, failure := end(c.ctx, job.ID); failure != nil {
		return fmt.Errorf("%w\njob %d may still hold its nodes: end it with 'scancel %[2]d'", failure, job.ID)
	}
	return err
}

// runBeside runs a command on this machine, with the variables of an allocation.
func (c *command) runBeside(job client.Job, words []string, dir string) error {
	steps, err := os.CreateTemp("", "berth-steps-")
	if err != nil {
		return err
	}
	defer func() { _, _ = steps.Close(), os.Remove(steps.Name()) }()
	env := environment()
	env.leaveJob()
	env.enter(job, nil)
	env[ledgerVariable] = steps.Name()

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP) // those of the keyboard reach the command by themselves
	child := exec.Command(words[0], words[1:]...)
	child.Env, child.Dir, child.Stdin, child.Stdout, child.Stderr = env.list(), dir, os.Stdin, os.Stdout, os.Stderr
	if err := child.Start(); err != nil {
		return err
	}
	watching, stop := context.WithCancel(c.ctx)
	defer stop()
	go func() {
		if ended, err := await(watching, c.api, job, func(job client.Job) bool { return job.State.Ended() }); err == nil {
			c.say("Job allocation %d has been revoked: %s", job.ID, ended.Cause)
		}
	}()
	go func() {
		for range signals {
			_ = child.Process.Signal(syscall.SIGHUP) // an interactive shell ignores SIGTERM
		}
	}()
	_ = child.Wait() // its state says all
	return exitOf(child.ProcessState).err()
}
