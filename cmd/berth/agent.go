package main

import (
	"context"
	"os"
	"strings"

	"github.com/rs/zerolog"

	"github.com/berth/berth/agent"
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

	logFlags
}

func (*agentCmd) Help() string {
	return "It measures memory, CPUs and NVIDIA GPUs; the resource flags add to that or take its place. It connects to " +
		"BERTH_URL with BERTH_TOKEN, or else to this account's own server. Stopping it leaves jobs running, for the next agent to take up."
}

func (cmd *agentCmd) Run(ctx context.Context, g *Globals) (err error) {
	options := agent.Options{Name: strings.TrimSpace(cmd.Name), RunAs: strings.TrimSpace(cmd.RunAs), DataDir: cmd.DataDir, OutputBudget: int64(cmd.OutputBudget)}
	if options.OutputBudget < 1<<20 {
		return fail(exitUsage, "--output-budget must be at least 1MiB")
	}
	if options.Machine, err = cmd.machine(); err != nil {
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
	if options.Client, err = g.connect(); err != nil {
		return err
	}
	return agent.Run(ctx, options)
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
