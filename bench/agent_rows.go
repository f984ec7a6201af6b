package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/bench/internal/service"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

func agentRows() []row {
	return []row{
		{"agent/run", "berth run -- true, from the command's start to its exit", runLatency},
		{"agent/short-jobs", "two agents running short jobs", shortJobs},
		{"agent/heartbeats", "the server's CPU with 10,000 idle agents; about a minute", heartbeats},
	}
}

// startAgents starts a server and real agents with room for so many jobs each, and returns the user whose jobs they run.
func (r *run) startAgents(n, slots int) (*service.Server, string, error) {
	server, err := r.startServer()
	if err != nil {
		return nil, "", err
	}
	own, err := user.Current()
	if err != nil {
		return nil, "", err
	}
	for i := range n {
		name := "node" + strconv.Itoa(i)
		dir, err := os.MkdirTemp(r.Dir, "berth-bench-agent-")
		if err != nil {
			return nil, "", err
		}
		agent := server.Command(r.ctx, "agent", "--name", name, "--data-dir", filepath.Join(dir, name), "--memory", fmt.Sprint(slots, "GiB"), "--cpu", strconv.Itoa(slots))
		if os.Geteuid() == 0 {
			agent.Args = append(agent.Args, "--run-as", "nobody")
		}
		if r.CPUProfile != "" {
			agent.Env = append(agent.Env, "BERTH_CPU_PROFILE="+r.profile(name))
		}
		if err := agent.Start(); err != nil {
			return nil, "", err
		}
		r.cleanups = append(r.cleanups, func() {
			_ = agent.Process.Signal(syscall.SIGTERM)
			_ = agent.Wait()
			_ = os.RemoveAll(dir)
		})
	}
	return server, own.Username, r.poll(func() (bool, error) {
		list, err := server.Client.Machines(r.ctx, client.MachineQuery{})
		return len(list.Machines) == n, err
	})
}

func (r *run) poll(done func() (bool, error)) error {
	for deadline := time.Now().Add(service.Patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
	}
	return errors.New("gave up waiting")
}

func runLatency(r *run) error {
	server, owner, err := r.startAgents(1, 16)
	if err != nil {
		return err
	}
	samples, err := r.sample(100, func() (time.Duration, error) {
		command := server.Command(r.ctx, "run", "--user", owner, "--workdir", "/", "--", "true")
		start := time.Now()
		if output, err := command.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("%w: %s", err, output)
		}
		return time.Since(start), nil
	})
	if err != nil {
		return err
	}
	slurm := report.Peer{Name: "Slurm 22.05, only to allocate a batch job", Value: 415}
	r.record(report.Time("median", samples.Percentile(50)).AtMost(50).Beside(slurm), report.Time("p99", samples.Percentile(99)))
	return expectSucceeded(r.ctx, server.Client, len(samples))
}

func shortJobs(r *run) error {
	server, owner, err := r.startAgents(2, 16)
	if err != nil {
		return err
	}
	requests := make([]client.Request, min(r.scaled(3000), client.MaxBatch))
	for i := range requests {
		requests[i] = client.Request{User: owner, Command: []string{"echo", "job", strconv.Itoa(i)}}
	}
	start := time.Now()
	jobs, err := server.Client.SubmitBatch(r.ctx, requests)
	if err != nil {
		return err
	}
	err = r.poll(func() (bool, error) {
		live, err := server.Client.Jobs(r.ctx, client.JobQuery{JobFilter: client.JobFilter{State: client.Live}, Page: client.Page{Limit: 1}})
		return len(live.Jobs) == 0, err
	})
	if err != nil {
		return err
	}
	r.record(report.Rate("jobs run, with output and exit stored", len(jobs), time.Since(start)).AtLeast(200))
	for i, job := range jobs {
		var output bytes.Buffer
		if err := server.Client.Logs(r.ctx, job.ID, client.LogQuery{}, &output); err != nil {
			return err
		}
		if output.String() != fmt.Sprintln("job", i) {
			return fmt.Errorf("job %d printed %q", job.ID, &output)
		}
	}
	return expectSucceeded(r.ctx, server.Client, len(jobs))
}

func expectSucceeded(ctx context.Context, c *client.Client, want int) error {
	jobs, err := c.AllJobs(ctx, client.JobQuery{JobFilter: client.JobFilter{State: nodepool.Succeeded}})
	if err == nil && len(jobs) != want {
		err = fmt.Errorf("%d of %d jobs succeeded", len(jobs), want)
	}
	return err
}

func heartbeats(r *run) error {
	server, err := r.startServer()
	if err != nil {
		return err
	}
	process, err := server.Process()
	if err != nil {
		return err
	}
	ctx, hangUp := context.WithCancel(r.ctx)
	defer hangUp()
	group, ctx := errgroup.WithContext(ctx)
	agents := r.scaled(usualMachines)
	var joined, beats atomic.Int64
	for i := range agents {
		group.Go(func() error {
			time.Sleep(client.MaxHold * time.Duration(i) / time.Duration(agents)) // out of step, which costs more than in step
			return simulateAgent(ctx, server, "node"+strconv.Itoa(i), &joined, &beats)
		})
	}
	if r.poll(func() (bool, error) { return joined.Load() == int64(agents), ctx.Err() }) != nil {
		hangUp()
		return group.Wait()
	}

	const rounds = 2
	before, beforeErr := process.Times()
	start, earlier := time.Now(), beats.Load()
	select {
	case <-time.After(rounds * client.MaxHold):
	case <-ctx.Done():
		return group.Wait()
	}
	after, afterErr := process.Times()
	took, answered := time.Since(start), int(beats.Load()-earlier)
	megabytes, memoryErr := server.Megabytes()
	down, downErr := server.Client.Machines(ctx, client.MachineQuery{State: nodepool.Down})
	if err := errors.Join(beforeErr, afterErr, memoryErr, downErr); err != nil {
		return err
	}
	if len(down.Machines) > 0 || answered < (rounds-1)*agents {
		return fmt.Errorf("%d machines are down, and %d heartbeats were answered", len(down.Machines), answered)
	}
	busy := after.User + after.System - before.User - before.System
	r.record(
		report.Amount("of one core", 100*busy/took.Seconds(), report.Percent).AtMost(15),
		report.Rate("heartbeats", answered, took),
		report.Amount("server memory", megabytes, report.Megabytes),
	)
	return nil
}

// simulateAgent speaks the agent's protocol for a machine with nothing to run.
func simulateAgent(ctx context.Context, server *service.Server, name string, joined, beats *atomic.Int64) error {
	conn, err := server.Dial(ctx)
	if err != nil {
		return err
	}
	path := client.Prefix + "/machines/" + name + "/agent"
	size := quantity.List{}.With(quantity.Memory, 64<<30).With(quantity.CPU, 16_000)
	if _, _, err := conn.Do(server.Request(http.MethodPut, path, client.Join{Instance: name, Session: name, Resources: size})); err != nil {
		return err
	}
	joined.Add(1)
	for beat := (client.Heartbeat{Instance: name, Session: name}); ; beats.Add(1) {
		var orders client.Orders
		answer, _, err := conn.Do(server.Request(http.MethodPost, path+"/heartbeat", beat, "Idempotency-Key: "+name))
		if err == nil {
			err = json.Unmarshal(answer, &orders)
		}
		if err != nil {
			return err
		}
		beat.Leader = orders.Leader
	}
}
