package main

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/bench/internal/load"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/bench/internal/service"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
)

// disturb times some requests, one after another, and how long they hold up another user.
func (s *site) disturb(name string, then func() error, requests ...service.Request) error {
	return s.bystander(name, func() error {
		start := time.Now()
		_, _, err := s.Flood(s.ctx, 1, requests, "")
		if err == nil && then != nil {
			err = then()
		}
		s.record(report.Time(name, time.Since(start)))
		return err
	})
}

func (s *site) batchOf(requests ...nodepool.Request) service.Request {
	s.live += len(requests)
	return s.api(http.MethodPost, "/jobs/batch", client.JobBatch{Jobs: load.WireJobs(requests)})
}

func (s *site) cancelAll(name string) error {
	s.live = 0
	everything := client.Selection{JobFilter: client.JobFilter{State: client.Live}}
	return cmp.Or(s.disturb(name, nil, s.api(http.MethodPost, "/jobs/cancel", everything)), s.check())
}

// settled waits until a job's pass is over.
func (s *site) settled(class string) func() error {
	return func() error {
		for {
			list, err := s.Client.Jobs(s.ctx, client.JobQuery{JobFilter: client.JobFilter{Class: class, Code: nodepool.BeingScheduled}})
			if err != nil || len(list.Jobs) == 0 {
				return err
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func sweeps(r *run) error {
	s, err := r.newSite(load.Uniform, r.scaled(2000))
	for _, user := range []string{"first", "second"} {
		if err != nil {
			return err
		}
		sweep := s.jobs.Take(1)[0]
		sweep.User, sweep.Class, sweep.Processes = user, "normal", 32*len(s.machines)
		err = s.disturb("the "+user+" sweep", s.settled("normal"), s.batchOf(sweep))
	}
	return cmp.Or(err, s.cancelAll("cancelling both"))
}

func heavyJobs(r *run) error {
	s, err := r.newSite(load.Uniform, 1)
	if err != nil {
		return err
	}
	machines := load.Uniform.Machines(r.scaled(usualMachines))[1:]
	for i := range machines {
		machines[i].Ports = []model.PortRange{{First: 20_000, Last: 30_000}}
	}
	if _, err := s.addMachines(machines); err != nil {
		return err
	}
	var batches []service.Request
	for batch := range slices.Chunk(s.jobs.Take(r.scaled(20_000)), 1000) {
		for i := range batch {
			batch[i].SetExec(&nodepool.Exec{Command: []string{"true"}, Env: map[string]string{"TEXT": strings.Repeat(rand.Text(), 800)}})
		}
		batches = append(batches, s.batchOf(batch...))
	}
	if err := cmp.Or(s.disturb("submitting with 20 KB environments", nil, batches...), s.cancelAll("cancelling those")); err != nil {
		return err
	}
	ported := s.jobs.Take(1)[0]
	ported.Class, ported.Processes, ported.Ports = "normal", r.scaled(nodepool.MaxProcesses), make([]int, 256)
	return cmp.Or(s.disturb("processes with 256 ports each", s.settled("normal"), s.batchOf(ported)), s.cancelAll("cancelling them"))
}
