// Package slurm is Slurm's commands, as clients of the public API. A partition is a class, an account is a team,
// and each node of a job is one of its processes.
package slurm

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
)

// Host is what the commands share with the rest of the command line.
type Host struct {
	Version string
	Connect func() (*client.Client, error)
	// Advise returns what to do about an error, or "".
	Advise func(error) string
	// Attend submits an attached job and follows it as berth run does, and returns the code to exit with.
	Attend func(*client.Client, client.Request) int
}

// command is one run of one of them.
type command struct {
	Host
	name string
	ctx  context.Context
	out  *bufio.Writer
	help func() // of the options that were being read
	api  *client.Client
}

var commands = map[string]func(*command, []string) error{
	"sbatch": (*command).sbatch, "srun": (*command).srun, "salloc": (*command).salloc,
	"squeue": (*command).squeue, "scancel": (*command).scancel, "sacct": (*command).sacct,
	"sinfo": (*command).sinfo, "scontrol": (*command).scontrol, "sacctmgr": (*command).sacctmgr,
}

// Names lists the commands.
func Names() []string { return slices.Sorted(maps.Keys(commands)) }

// Main runs a command, or what a job runs under option.BatchWord or option.StepWord. It reports false for any other name.
func Main(host Host, name string, args []string) (code int, known bool) {
	run := commands[name]
	switch name {
	case option.BatchWord:
		name, run = "sbatch", (*command).launchScript
	case option.StepWord:
		name, run = "srun", (*command).launchStep
	}
	if run == nil {
		return 0, false
	}
	c := &command{Host: host, name: name, ctx: context.Background(), out: bufio.NewWriterSize(os.Stdout, 64<<10)}
	code = c.report(run(c, args))
	if err := c.out.Flush(); err != nil {
		return c.report(err), true
	}
	return code, true
}

// exitCode ends a command with that code and prints nothing more.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func (c *command) report(err error) int {
	if code, plain := errors.AsType[exitCode](err); plain || err == nil {
		return int(code)
	}
	if asked, _ := errors.AsType[option.Asked](err); asked == "help" {
		c.help()
		return 0
	} else if asked == "version" {
		c.line("slurm 22.05.0 (the commands of berth %s)", c.Version) // tools read the number
		return 0
	}
	c.complain(err)
	if _, misuse := errors.AsType[option.Misuse](err); misuse {
		render.Line(os.Stderr, `Try "%s --help" for more information`, c.name)
		if c.name == "sbatch" || c.name == "srun" || c.name == "salloc" {
			return 255
		}
	}
	return 1
}

func (c *command) complain(err error) {
	for line := range strings.Lines(err.Error() + "\n" + c.Advise(err)) {
		c.say("error: %s", strings.TrimSuffix(line, "\n"))
	}
}

// say prints a line on standard error.
func (c *command) say(format string, args ...any) {
	render.Line(os.Stderr, c.name+": "+format, args...)
}

// line prints one on standard output.
func (c *command) line(format string, args ...any) { render.Line(c.out, format, args...) }

// connect makes the client when it is first needed, so that --help and a step on its own node need no server.
func (c *command) connect() (_ *client.Client, err error) {
	if c.api == nil {
		c.api, err = c.Connect()
	}
	return c.api, err
}

func (c *command) site() (*option.Site, error) {
	api, err := c.connect()
	if err != nil {
		return nil, err
	}
	return option.SiteOf(c.ctx, api)
}

// me returns the caller's name in the cluster.
func (c *command) me() (string, error) {
	api, err := c.connect()
	if err != nil {
		return "", err
	}
	identity, err := api.WhoAmI(c.ctx)
	return identity.Name, err
}
