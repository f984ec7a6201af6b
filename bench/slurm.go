package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/bench/internal/report"
)

//go:embed slurm-baseline.sh
var slurmScript []byte

// slurmFigures are the figures of Slurm that Berth's targets are multiples of.
type slurmFigures struct{ submit, allocate, latency, squeue, srun report.Peer }

// recordedSlurm stands in unless Slurm is measured in this run. Each is the best seen on two cores.
var recordedSlurm = slurmFigures{
	submit:   report.Peer{Name: "Slurm 22.05", Value: 906},
	allocate: report.Peer{Name: "Slurm 22.05", Value: 1357},
	latency:  report.Peer{Name: "Slurm 22.05", Value: 1.57},
	squeue:   report.Peer{Name: "Slurm 22.05", Value: 845},
	srun:     report.Peer{Name: "Slurm 22.05", Value: 26.9},
}

func measureSlurm(r *run) error {
	if _, err := exec.LookPath("slurmctld-wlm"); err != nil || os.Geteuid() != 0 {
		r.say("  not run: it needs root and Debian's Slurm packages, so figures recorded earlier stand in")
		return nil
	}
	path := filepath.Join(r.dir, "slurm-baseline.sh")
	if err := os.WriteFile(path, slurmScript, 0o600); err != nil {
		return err
	}
	script := exec.CommandContext(r.ctx, "bash", path)
	script.Cancel = func() error { return script.Process.Signal(syscall.SIGTERM) } // so that it stops its daemons
	script.WaitDelay = time.Minute
	var log bytes.Buffer
	script.Stderr = &log
	output, err := script.Output()
	if err != nil {
		return fmt.Errorf("%w: %s", err, &log)
	}
	if r.slurm, err = parseSlurm(output); err != nil {
		return err
	}
	r.record(
		report.Amount("REST submissions, neither durable nor decided", r.slurm.submit.Value, report.PerSecond),
		report.Amount("allocations from a backlog", r.slurm.allocate.Value, report.PerSecond),
		report.Amount("submit to allocated, median", r.slurm.latency.Value, report.Milliseconds),
		report.Amount("squeue of 100,000 jobs, median", r.slurm.squeue.Value, report.Milliseconds),
		report.Amount("srun true inside an allocation, median", r.slurm.srun.Value, report.Milliseconds),
	)
	return nil
}

func parseSlurm(output []byte) (slurmFigures, error) {
	type measure struct {
		PerSecond float64 `json:"per_s"`
		Median    float64 `json:"p50_ms"`
	}
	var line struct {
		Peer     string  `json:"peer"`
		Submit   measure `json:"submit_rest"`
		Allocate measure `json:"allocate"`
		Latency  measure `json:"latency_alloc"`
		Squeue   measure `json:"squeue"`
		Srun     measure `json:"srun"`
	}
	if json.Unmarshal(output, &line) != nil || line.Submit.PerSecond*line.Allocate.PerSecond*line.Latency.Median*line.Squeue.Median*line.Srun.Median == 0 {
		return recordedSlurm, fmt.Errorf("the script's output lacks a figure: %s", output)
	}
	peer := func(value float64) report.Peer { return report.Peer{Name: line.Peer, Value: value, SameRun: true} }
	return slurmFigures{peer(line.Submit.PerSecond), peer(line.Allocate.PerSecond), peer(line.Latency.Median), peer(line.Squeue.Median), peer(line.Srun.Median)}, nil
}
