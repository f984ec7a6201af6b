package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/bench/internal/load"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/client"
)

func commandRows() []row {
	return []row{
		{"commands/list", "berth jobs and squeue with 100,000 jobs", listCommands},
		{"commands/srun", "srun true inside an allocation", srunInside},
		{"commands/simulate", "berth simulate with 5,000 gangs on 5,832 machines", simulateGangs},
	}
}

func listCommands(r *run) error {
	s, err := r.usualSite(load.Mixed, usualJobs)
	if err != nil {
		return err
	}
	for _, listing := range []struct {
		command string
		most    float64
	}{{"jobs", 400}, {"slurm squeue", r.slurm.squeue.Value / 4}} {
		samples, err := r.sample(11, func() (time.Duration, error) {
			start := time.Now()
			output, err := s.Command(r.ctx, strings.Fields(listing.command)...).Output()
			took := time.Since(start)
			if lines := bytes.Count(output, []byte("\n")); err == nil && lines != s.live+1 {
				err = fmt.Errorf("berth %s printed %d lines for %d jobs", listing.command, lines, s.live)
			}
			return took, err
		})
		if err != nil {
			return err
		}
		r.record(report.Time("berth "+listing.command+", median", samples.Percentile(50)).AtMost(listing.most).Beside(r.slurm.squeue))
	}
	return nil
}

// timeSteps is a script that prints the microseconds that each of $2 runs of srun takes.
const timeSteps = `for _ in $(seq "$2"); do start=$EPOCHREALTIME; "$1" slurm srun true || exit; end=$EPOCHREALTIME; echo $((${end/[.,]} - ${start/[.,]})); done`

func srunInside(r *run) error {
	server, owner, err := r.startAgents(1, 16)
	if err != nil {
		return err
	}
	token, err := server.Client.CreateToken(r.ctx, client.TokenRequest{Name: owner, Role: client.RoleUser})
	if err != nil {
		return err
	} else if err := os.Chmod(filepath.Dir(r.binary), 0o755); err != nil { // jobs run it too
		return err
	}
	// srun is a job of its own here, so the script runs on the node, as one of sbatch's does.
	for _, way := range [][2]string{{"srun", "on its own node"}, {"salloc", "from outside, through the server"}} {
		command := server.Command(r.ctx, "slurm", way[0], "bash", "-c", timeSteps, "bash", r.binary, strconv.Itoa(max(3, r.scaled(101))))
		var complaint bytes.Buffer
		command.Dir, command.Env, command.Stderr = "/", append(command.Env, "BERTH_TOKEN="+token.Secret), &complaint
		output, err := command.Output()
		var samples report.Samples
		for _, line := range strings.Fields(string(output)) {
			took, parseErr := time.ParseDuration(line + "us")
			samples, err = append(samples, took), cmp.Or(err, parseErr)
		}
		if err != nil {
			return fmt.Errorf("%w: %s", err, &complaint)
		}
		r.record(report.Time(way[1]+", median", samples.Percentile(50)).AtMost(r.slurm.srun.Value / 2).Beside(r.slurm.srun))
	}
	return nil
}
