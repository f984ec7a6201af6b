package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/berth/berth/bench/internal/load"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/bench/internal/service"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

// site is a running server with a workload's configuration and machines.
type site struct {
	*run
	*service.Server
	workload load.Workload
	machines []nodepool.MachineSpec
	jobs     *load.Jobs
	live     int // how many jobs should be live
}

// startServer starts an empty server, which is removed when the row ends.
func (r *run) startServer(flags ...string) (*service.Server, error) {
	if err := r.build(); err != nil {
		return nil, err
	}
	server, err := service.Start(r.ctx, r.binary, r.Dir, func() string {
		if r.CPUProfile == "" {
			return ""
		}
		r.servers++
		return r.profile("server" + strconv.Itoa(r.servers))
	}, flags...)
	if err == nil {
		r.cleanups = append(r.cleanups, server.Remove)
	}
	return server, err
}

func (r *run) newSite(workload load.Workload, machines int, flags ...string) (*site, error) {
	server, err := r.startServer(flags...)
	if err != nil {
		return nil, err
	}
	s := &site{run: r, Server: server, workload: workload, jobs: workload.Jobs(r.Seed)}
	if _, err := s.Client.PutConfig(r.ctx, []byte(workload.Config), 0); err != nil {
		return nil, err
	}
	_, err = s.addMachines(workload.Machines(machines))
	return s, err
}

// usualSite has 10,000 machines and so many jobs, both scaled.
func (r *run) usualSite(workload load.Workload, jobs int) (*site, error) {
	s, err := r.newSite(workload, r.scaled(usualMachines))
	if err == nil {
		_, err = s.submit(s.jobs.Take(r.scaled(jobs)))
	}
	return s, err
}

// api encodes a request for a path under the API's prefix.
func (s *site) api(method, path string, body any) service.Request {
	return s.Request(method, client.Prefix+path, body)
}

func (s *site) addMachines(specs []nodepool.MachineSpec) (time.Duration, error) {
	var batches []service.Request
	for batch := range slices.Chunk(load.WireMachines(specs), client.MaxBatch) {
		batches = append(batches, s.api(http.MethodPost, "/machines/batch", client.MachineBatch{Machines: batch}))
	}
	s.machines = append(s.machines, specs...)
	_, took, err := s.Flood(s.ctx, 1, batches, "")
	return took, err
}

// submit sends jobs in the largest batches, one after another.
func (s *site) submit(requests []nodepool.Request) (time.Duration, error) {
	var batches []service.Request
	for batch := range slices.Chunk(requests, client.MaxBatch) {
		batches = append(batches, s.api(http.MethodPost, "/jobs/batch", client.JobBatch{Jobs: load.WireJobs(batch)}))
	}
	s.live += len(requests)
	_, took, err := s.Flood(s.ctx, 1, batches, "")
	return took, err
}

// singles encodes the next n jobs as one request each, and counts them as live.
func (s *site) singles(n int) []service.Request {
	requests := make([]service.Request, n)
	for i, request := range load.WireJobs(s.jobs.Take(n)) {
		requests[i] = s.api(http.MethodPost, "/jobs", request)
	}
	s.live += n
	return requests
}

// fillBacklog submits jobs until at least so many wait.
func (s *site) fillBacklog(waiting int) error {
	for {
		deferrals, err := s.Client.Deferrals(s.ctx)
		if err != nil || deferrals.Jobs >= waiting {
			return err
		}
		missing := waiting - deferrals.Jobs
		if _, err := s.submit(s.jobs.Take(missing + missing/100 + 10)); err != nil {
			return err
		}
	}
}

// repeat times n requests (scaled), one at a time.
func (s *site) repeat(n int, next func() service.Request, want string) (report.Samples, error) {
	ctx, hangUp := context.WithCancel(s.ctx)
	defer hangUp()
	conn, err := s.Dial(ctx)
	if err != nil {
		return nil, err
	}
	return s.sample(n, func() (time.Duration, error) {
		body, took, err := conn.Do(next())
		if err == nil && !bytes.Contains(body, []byte(want)) {
			err = fmt.Errorf("an answer lacks %s: %.300s", want, body)
		}
		return took, err
	})
}

func jobPath(id int64, rest string) string { return "/jobs/" + strconv.FormatInt(id, 10) + rest }

// restart stops the server with a signal, starts it again, and fails unless its state is the same.
func (s *site) restart(signal syscall.Signal, before *census) (time.Duration, error) {
	s.Stop(signal)
	took, err := s.Restart(s.ctx)
	if err != nil {
		return 0, err
	}
	after, err := s.census()
	if err == nil && after.digest != before.digest {
		err = fmt.Errorf("jobs or machines differ after the server was %s and restarted", signal)
	}
	return took, err
}

func (s *site) recordMemory(name string, target float64) error {
	megabytes, err := s.Megabytes()
	if err == nil {
		s.record(report.Amount(name, megabytes, report.Megabytes).AtMost(target))
	}
	return err
}

// build makes the binary of berth, unless an earlier row has.
func (s *suite) build() (err error) {
	if s.binary == "" {
		s.binary, err = service.Build(s.ctx, s.dir)
	}
	return err
}
