package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/berth/berth/agent"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

type agentCmd struct {
	Name    string `env:"BERTH_AGENT_NAME" help:"The machine's name, which is also its token's. Default: the host name."`
	RunAs   string `env:"BERTH_AGENT_RUN_AS" placeholder:"ACCOUNT" help:"Run every job as this unprivileged account. Default: each as its own user."`
	DataDir string `env:"BERTH_AGENT_DATA_DIR" placeholder:"DIR" help:"Where to keep track of processes. Default: /var/lib/berth-agent/NAME for root, else ~/.local/state/berth-agent/NAME."`

	OutputBudget  quantity.Size `default:"10GiB" placeholder:"SIZE" help:"Keep at most this much of jobs' output in the data directory (default 10GiB)."`
	ReserveMemory quantity.Size `default:"1GiB" placeholder:"SIZE" help:"Keep this much of the measured memory for the system (default 1GiB)."`
	resourceFlags
	Label  []string `sep:"none" placeholder:"NAME=VALUE" help:"A label for constraints to match."`
	Port   []string `aliases:"ports" placeholder:"RANGE" help:"Ports to hand out, such as 8080,31000-32000."`
	Volume []string `sep:"none" placeholder:"PATH=SIZE" help:"A volume to hand out whole, such as /mnt/disk1=2TiB."`

	HealthCheck   string            `env:"BERTH_AGENT_HEALTH_CHECK" placeholder:"PROGRAM" help:"Run this now and then. While it fails the machine is drained, with its last line as the reason."`
	HealthEvery   quantity.Duration `default:"10s" placeholder:"DURATION" help:"The pause between health checks (default 10s)."`
	HealthTimeout quantity.Duration `default:"60s" placeholder:"DURATION" help:"A health check that takes longer has failed (default 60s)."`

	logFlags
}

func (*agentCmd) Help() string {
	return "It measures memory, CPUs and NVIDIA GPUs; the resource flags add to that or take its place. It connects to " +
		"BERTH_URL with BERTH_TOKEN, which may be a join token; or else as it did when it joined; or else to this account's own server. " +
		"Stopping it leaves jobs running, for the next agent to take up."
}

func (cmd *agentCmd) Run(ctx context.Context, g *Globals) (err error) {
	options := agent.Options{Name: strings.TrimSpace(cmd.Name), RunAs: strings.TrimSpace(cmd.RunAs), DataDir: cmd.DataDir, OutputBudget: int64(cmd.OutputBudget)}
	if options.OutputBudget < 1<<20 {
		return fail(exitUsage, "--output-budget must be at least 1MiB")
	}
	if options.Machine, err = cmd.machine(); err != nil {
		return err
	}
	if options.Check, err = cmd.check(); err != nil {
		return err
	}
	if options.Log, err = cmd.logger(zerolog.InfoLevel); err != nil {
		return fail(exitUsage, "%v", err)
	}
	if options.Name == "" {
		if options.Name, err = os.Hostname(); err != nil {
			return err
		}
	}
	if options.DataDir == "" {
		if options.DataDir, err = agent.DefaultDataDir(options.Name); err != nil {
			return err
		}
	}
	if options.Client, err = connectAgent(ctx, g, options); err != nil {
		return err
	}
	return agent.Run(ctx, options)
}

// connectAgent uses neither a person's login nor another agent's word.
func connectAgent(ctx context.Context, g *Globals, options agent.Options) (*client.Client, error) {
	access, err := g.statedAccess()
	if err != nil {
		return nil, err
	}
	if access.Token == "" {
		kept, err := agent.Enrolled(options.DataDir)
		if err == nil && kept.Reaches(access.URLs) {
			return client.New(overlay(access, kept).Options())
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		} else if own, found := ownServer(access); found {
			return client.New(own)
		}
		return nil, fail(exitDenied, "BERTH_TOKEN is not set, this machine has not joined, and this account has no server running at %s\n"+
			"Use the line that 'berth token create --role join' prints.", strings.Join(orDefault(access.URLs), ", "))
	}
	if access.URLs = orDefault(access.URLs); strings.HasPrefix(access.Token, client.JoinPrefix) {
		if access, err = agent.Enrol(ctx, options.Log, options.Name, options.DataDir, access); err != nil {
			return nil, err
		}
	}
	return client.New(access.Options())
}

func (cmd *agentCmd) check() (check agent.Check, err error) {
	check = agent.Check{Every: time.Duration(cmd.HealthEvery), Timeout: time.Duration(cmd.HealthTimeout)}
	if min(check.Every, check.Timeout) <= 0 {
		return check, fail(exitUsage, "--health-every and --health-timeout must be more than 0")
	} else if cmd.HealthCheck == "" {
		return check, nil
	} else if check.Program, err = exec.LookPath(cmd.HealthCheck); err != nil {
		return check, fail(exitUsage, "--health-check takes a program, with no arguments: %v", err)
	}
	return check, nil
}

func (cmd *agentCmd) machine() (machine agent.Machine, err error) {
	machine = agent.Machine{ReserveMemory: cmd.ReserveMemory, Ports: cmd.Port, Labels: make(map[string]string)}
	for _, label := range cmd.Label {
		name, value, _ := strings.Cut(label, "=")
		machine.Labels[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	for _, volume := range cmd.Volume {
		path, text, found := strings.Cut(volume, "=")
		if !found {
			return machine, fail(exitUsage, "--volume %s has no size: write it like /mnt/disk1=2TiB", volume)
		}
		size, err := quantity.ParseSize(text)
		if err != nil {
			return machine, fail(exitUsage, "--volume %s: %w", volume, err)
		}
		machine.Volumes = append(machine.Volumes, nodepool.Volume{Name: strings.TrimSpace(path), Size: size})
	}
	machine.Resources, err = cmd.over(nil)
	return machine, err
}
