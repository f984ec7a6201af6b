package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/bench/internal/load"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/nodepool/quantity"
)

// gang is a job of the simulated workload. Each of its processes fills a machine.
type gang struct {
	user, processes int
	at, runsFor     time.Duration
}

// simulation is what is checked of one run of berth simulate.
type simulation struct {
	Span     quantity.Duration `json:"span"`
	Finished int               `json:"finished"`
	Each     []struct {
		Wait quantity.Duration `json:"wait"`
	} `json:"each"`
}

func simulateGangs(r *run) error {
	if err := r.build(); err != nil {
		return err
	}
	machines := r.scaled(5832)
	gangs := r.gangs(r.scaled(5000), machines)
	command, err := r.simulateCommand(gangs, machines)
	if err != nil {
		return err
	}
	var output []byte
	var complaint bytes.Buffer
	command.Stderr = &complaint
	took := r.timed("simulate", func() { output, err = command.Output() })
	var answer struct {
		Runs [1]simulation `json:"runs"`
	}
	if err = cmp.Or(err, json.Unmarshal(output, &answer)); err != nil {
		return fmt.Errorf("%w: %s", err, &complaint)
	}
	r.record(report.Time("berth simulate", took).AtMost(5000), report.Time("its CPU time", command.ProcessState.UserTime()+command.ProcessState.SystemTime()))
	return answer.Runs[0].check(gangs, machines)
}

// gangs are 400 wide and an hour long on average, and keep four fifths of the machines busy.
func (r *run) gangs(count, machines int) (gangs []gang) {
	random := load.Random(r.Seed)
	var at time.Duration
	for range count {
		at += time.Duration(random.ExpFloat64()*315) * time.Second
		gangs = append(gangs, gang{
			user: random.IntN(50), processes: min(machines, 1+int(random.ExpFloat64()*400*r.Scale)),
			at: at, runsFor: time.Duration(60+random.IntN(7140)) * time.Second,
		})
	}
	return gangs
}

func (r *run) simulateCommand(gangs []gang, machines int) (*exec.Cmd, error) {
	const size = "resources: {memory: 16GiB, cpu: 8}"
	fleet, workload := []byte("machines:\n"), []byte("jobs:\n")
	for i := range machines {
		fleet = fmt.Appendf(fleet, "  - {name: node%d, %s}\n", i, size)
	}
	for _, g := range gangs {
		workload = fmt.Appendf(workload, "  - {user: user%d, processes: %d, %s, at: %s, runs_for: %s, time_limit: %s}\n", g.user, g.processes, size, g.at, g.runsFor, 2*g.runsFor)
	}
	fleetFile, workloadFile := filepath.Join(r.dir, "machines.yaml"), filepath.Join(r.dir, "gangs.yaml")
	command := exec.CommandContext(r.ctx, r.binary, "simulate", workloadFile, "--machines", fleetFile, "--each", "--json")
	if r.CPUProfile != "" {
		command.Env = append(os.Environ(), "BERTH_CPU_PROFILE="+r.profile("simulate"))
	}
	return command, cmp.Or(os.WriteFile(fleetFile, fleet, 0o600), os.WriteFile(workloadFile, workload, 0o600))
}

// check works out from the waits how many machines were in use at each time, and when the last gang ended.
func (s simulation) check(gangs []gang, machines int) error {
	if s.Finished != len(gangs) || len(s.Each) != len(gangs) {
		return fmt.Errorf("of %d gangs, %d finished and %d have a wait", len(gangs), s.Finished, len(s.Each))
	}
	rises := map[time.Duration]int{}
	for i, g := range gangs {
		start := g.at + time.Duration(s.Each[i].Wait)
		rises[start] += g.processes
		rises[start+g.runsFor] -= g.processes
	}
	times, used := slices.Sorted(maps.Keys(rises)), 0
	for _, at := range times {
		if used += rises[at]; used > machines {
			return fmt.Errorf("%d of %d machines were in use at %s", used, machines, at)
		}
	}
	if last := times[len(times)-1]; last != time.Duration(s.Span) {
		return fmt.Errorf("the last gang ended at %s, but the run took %s", last, s.Span)
	}
	return nil
}
