package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/slurm"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
)

type slurmCmd struct {
	Install slurmInstallCmd `cmd:"" help:"Link sbatch, srun, squeue and the rest in a directory to this program."`
}

func (*slurmCmd) Help() string {
	return "With no links, 'berth slurm COMMAND' runs any of " + strings.Join(slurm.Names(), ", ") + "."
}

type slurmInstallCmd struct {
	Dir string `arg:"" help:"A directory on the PATH, such as /usr/local/bin."`
}

func (cmd *slurmInstallCmd) Run() error {
	program, err := os.Executable()
	if err == nil {
		err = slurm.Install(cmd.Dir, program)
	}
	if err == nil {
		note("linked %s in %s to %s, which must have that path on every machine", strings.Join(slurm.Names(), ", "), cmd.Dir, program)
	}
	return err
}

// runSlurm runs one of Slurm's commands if the program has that name, or was given it. Those handle signals as Slurm's do.
func runSlurm(program string, args []string) (code int, ran bool) {
	host := slurm.Host{
		Version: versionText(),
		Connect: (&Globals{URL: []string{os.Getenv("BERTH_URL")}, CACert: os.Getenv("BERTH_CA_CERT")}).connect,
		Advise: func(err error) string {
			_, advice := diagnose(err)
			return strings.NewReplacer("--url or ", "", "--ca-cert or ", "").Replace(advice)
		},
		Attend: func(c *client.Client, request client.Request) int {
			ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			context.AfterFunc(ctx, stop) // a second signal ends the process at once
			return report(ctx, runJob(ctx, c, request))
		},
	}
	if len(args) > 0 && (args[0] == option.BatchWord || args[0] == option.StepWord) {
		return slurm.Main(host, args[0], args[1:])
	} else if name := filepath.Base(program); slices.Contains(slurm.Names(), name) || len(args) < 2 || args[0] != "slurm" {
		return slurm.Main(host, name, args)
	}
	return slurm.Main(host, args[1], args[2:])
}
