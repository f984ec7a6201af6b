package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"syscall"
	"time"

	"github.com/berth/berth/bench/internal/load"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/bench/internal/service"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

const (
	slurmMachines = 1000 // the size at which Slurm is measured
	clients       = 32
	isRunning     = `"state":"running"`
)

func serviceRows() []row {
	return []row{
		{"slurm", "Slurm on this machine, where it is installed; about two minutes", measureSlurm},
		{"service/submit", "single REST submissions, 32 clients, 1,000 machines", singleSubmissions},
		{"service/distant", "single submissions, 256 clients, with the database near and 5 ms away", distantDatabase},
		{"service/latency", "submit to allocated, on an idle cluster", submitLatency},
		{"service/bulk", "batches submitted, placed and committed", bulkSubmissions},
		{"service/memory", "the server's memory with 100,000 waiting, without Postgres", serverMemory},
		{"service/restart", "restart to ready with 100,000 live jobs", restartToReady},
		{"service/explain", "explanations and plans at 10,000 machines and 100,000 jobs", explanations},
		{"service/openb", "a production GPU cluster's trace, through REST and kill -9", openB},
	}
}

func singleSubmissions(r *run) error {
	s, err := r.newSite(load.Uniform, r.scaled(slurmMachines))
	if err != nil {
		return err
	}
	if _, _, err := s.Flood(r.ctx, clients, s.singles(len(s.machines)), isRunning); err != nil { // warm-up
		return err
	}
	samples, took, err := s.Flood(r.ctx, clients, s.singles(30*len(s.machines)), isRunning)
	if err != nil {
		return err
	}
	if r.CPUProfile != "" {
		s.Stop(syscall.SIGTERM) // or its profile is lost
	}
	s.Stop(syscall.SIGKILL) // at once, so that the audit proves them durable
	r.record(report.Rate("submissions, durable and decided", len(samples), took).AtLeast(12 * r.slurm.submit.Value).Beside(r.slurm.submit))
	r.recordTail("latency", samples, 0)
	if _, err := s.Restart(r.ctx); err != nil {
		return err
	}
	return s.check()
}

func submitLatency(r *run) error {
	s, err := r.newSite(load.Uniform, r.scaled(slurmMachines))
	if err != nil {
		return err
	}
	samples, err := s.repeat(500, func() service.Request {
		time.Sleep(5 * time.Millisecond) // as for Slurm
		return s.singles(1)[0]
	}, isRunning)
	if err != nil {
		return err
	}
	r.record(report.Time("median", samples.Percentile(50)).AtMost(r.slurm.latency.Value/2.5).Beside(r.slurm.latency), report.Time("p99", samples.Percentile(99)))
	return s.check()
}

func bulkSubmissions(r *run) error {
	s, err := r.newSite(load.Uniform, r.scaled(slurmMachines))
	if err != nil {
		return err
	}
	took, err := s.submit(s.jobs.Take(30 * len(s.machines)))
	if err != nil {
		return err
	}
	r.record(report.Rate("jobs placed and committed", s.live, took).AtLeast(50 * r.slurm.allocate.Value).Beside(r.slurm.allocate))
	found, err := s.census()
	if err == nil && found.Waiting() > 0 {
		err = fmt.Errorf("%d jobs were not placed", found.Waiting())
	}
	return err
}

func serverMemory(r *run) error {
	s, err := r.newSite(load.Mixed, r.scaled(slurmMachines))
	if err != nil {
		return err
	}
	if err := s.fillBacklog(r.scaled(usualJobs)); err != nil {
		return err
	}
	megabytes, err := s.Megabytes()
	if err != nil {
		return err
	}
	r.record(report.Amount("resident, straight after the last batch", megabytes, report.Megabytes).AtMost(150).Beside(report.Peer{Name: "slurmctld 22.05", Value: 307}))
	return cmp.Or(s.check(), s.recordMemory("resident, after listing them all", 150))
}

func restartToReady(r *run) error {
	s, err := r.usualSite(load.Mixed, usualJobs)
	if err != nil {
		return err
	}
	before, err := s.census()
	if err != nil {
		return err
	}
	for _, stop := range []struct {
		name   string
		signal syscall.Signal
	}{{"after kill -9", syscall.SIGKILL}, {"after a clean stop", syscall.SIGTERM}} {
		took, err := s.restart(stop.signal, before)
		if err != nil {
			return err
		}
		r.record(report.Time(stop.name+", with Postgres's own start", took).AtMost(2000))
	}
	return nil
}

// explain times the explanations of waiting jobs chosen at random.
func (s *site) explain(n int, waiting []int64) error {
	if len(waiting) == 0 {
		return errors.New("no job waits")
	}
	random := load.Random(s.Seed)
	samples, err := s.repeat(n, func() service.Request {
		return s.api(http.MethodGet, jobPath(waiting[random.IntN(len(waiting))], "/explanation"), nil)
	}, `"funnel"`)
	if err == nil {
		s.recordTail("explanation with remedies", samples, 100)
	}
	return err
}

// configChanges are documents that differ from load.Mixed's in ways that touch every job.
var configChanges = []struct{ name, document string }{
	{"an allotment", "allotment: 8TiB\n" + load.Mixed.Config},
	{"another quantum", load.OnePool("2GiB")},
}

func explanations(r *run) error {
	s, err := r.usualSite(load.Mixed, usualJobs)
	if err != nil {
		return err
	}
	found, err := s.census()
	if err != nil {
		return err
	}
	if err := s.bystander("during explanations", func() error { return s.explain(1000, found.waiting) }); err != nil {
		return err
	}
	err = s.bystander("during plans", func() error {
		for _, change := range configChanges {
			samples, err := s.repeat(5, func() service.Request { return s.api(http.MethodPost, "/config/plan", []byte(change.document)) }, `"action"`)
			if err != nil {
				return err
			}
			r.record(report.Time("plan for "+change.name+", longest", samples.Percentile(100)).AtMost(1000))
		}
		return nil
	})
	return cmp.Or(err, s.check())
}

func openB(r *run) error {
	if r.OpenB == "" {
		r.say("  not run: give the trace's directory with --openb")
		return nil
	}
	machines, err := load.OpenBMachines(r.OpenB)
	if err != nil {
		return err
	}
	tasks, err := load.OpenBTasks(r.OpenB, "gpuspec33")
	if err != nil {
		return err
	}
	load.RoundUpGPUs(tasks)
	s, err := r.newSite(load.Mixed, 0)
	if err != nil {
		return err
	}
	adding, err := s.addMachines(machines)
	if err != nil {
		return err
	}
	submitting, err := s.submit(tasks)
	if err != nil {
		return err
	}
	found, err := s.census()
	if err != nil {
		return err
	}
	r.record(
		report.Time(fmt.Sprintf("%d machines and %d tasks sent and decided", len(machines), len(tasks)), adding+submitting).AtMost(2000),
		report.Amount("GPUs allocated", 100*found.Used(quantity.GPU), report.Percent).AtLeast(97.3).Beside(report.Peer{Name: "first fit", Value: 99.3}),
		report.Amount("waiting, each reason checked", float64(found.Waiting()), report.Jobs),
	)
	if err := found.CheckReasons(len(tasks)); err != nil {
		return err
	}
	never, err := s.Client.Jobs(r.ctx, client.JobQuery{JobFilter: client.JobFilter{Code: nodepool.NoHostLargeEnough}})
	if err != nil {
		return err
	}
	for _, job := range never.Jobs {
		r.say("  %s never fits: %s", job.Name, job.Deferral.Message)
	}
	_, err = s.restart(syscall.SIGKILL, found)
	return err
}
