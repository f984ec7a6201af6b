package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/bench/internal/load"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/bench/internal/service"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
)

// holdUp is the longest, in ms, that one request may hold up the others.
const holdUp = 100

// bystander does some work while another user submits and cancels one job over and over, and
// records how long that user was held up.
func (s *site) bystander(name string, work func() error) error {
	ctx, hangUp := context.WithCancel(s.ctx)
	defer hangUp()
	conn, err := s.Dial(ctx)
	if err != nil {
		return err
	}
	token, err := s.Client.CreateToken(ctx, client.TokenRequest{Name: "bystander", Role: client.RoleAdmin}) // it submits for a workload's user
	if err != nil {
		return err
	}
	request := load.WireJobs(s.workload.Jobs(s.Seed).Take(1))[0]
	request.Processes = 1
	submit := s.RequestWith(token.Secret, http.MethodPost, client.Prefix+"/jobs", request)
	var samples report.Samples
	turn := func() error {
		var job struct {
			ID int64 `json:"id"`
		}
		body, submitting, err := conn.Do(submit)
		if err := cmp.Or(err, json.Unmarshal(body, &job)); err != nil {
			return err
		}
		_, cancelling, err := conn.Do(s.RequestWith(token.Secret, http.MethodPost, client.Prefix+jobPath(job.ID, "/cancel"), nil))
		samples = append(samples, submitting, cancelling)
		return err
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	for {
		if err := turn(); err != nil {
			return errors.Join(err, <-done)
		}
		select {
		case err := <-done:
			if err == nil {
				s.record(report.Time(name+": others' p99", samples.Percentile(99)), report.Time(name+": others' longest", samples.Percentile(100)).AtMost(holdUp))
			}
			return err
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// disturb times some requests over so many connections and what follows them, and how long they hold up another user.
func (s *site) disturb(name string, connections int, then func() error, requests ...service.Request) error {
	return s.bystander(name, func() error {
		start := time.Now()
		_, _, err := s.Flood(s.ctx, connections, requests, "")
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
	return cmp.Or(s.disturb(name, 1, nil, s.api(http.MethodPost, "/jobs/cancel", everything)), s.check())
}

// settled waits until a job's pass is over.
func (s *site) settled(class string) func() error { return s.noneSays(class, nodepool.BeingScheduled) }

// longestSettling is far more than any row needs, so a longer wait is a job that is starving.
const longestSettling = 3 * time.Minute

// noneSays waits until no job of a class, or with "" of any, gives any of some reasons when asked for each in turn.
func (s *site) noneSays(class string, codes ...nodepool.Code) func() error {
	return func() error {
		for i, began := 0, time.Now(); i < len(codes); i++ {
			list, err := s.Client.Jobs(s.ctx, client.JobQuery{JobFilter: client.JobFilter{Class: class, Code: codes[i]}})
			if err != nil {
				return err
			} else if len(list.Jobs) > 0 && time.Since(began) > longestSettling {
				return fmt.Errorf("job %d still says %s after %v", list.Jobs[0].ID, codes[i], longestSettling)
			} else if len(list.Jobs) > 0 {
				time.Sleep(10 * time.Millisecond)
				i = -1
			}
		}
		return nil
	}
}

func sweeps(r *run) error {
	hasty := load.Uniform
	hasty.Config = "fair_share_tolerance: 0\n" + strings.Replace(hasty.Config, "FAIR_SHARE,", "FAIR_SHARE, preempt_grace: 2s,", 1) // shares end exactly level
	s, err := r.newSite(hasty, r.scaled(2000))
	for _, user := range []string{"first", "second"} {
		if err != nil {
			return err
		}
		sweep := s.jobs.Take(1)[0]
		sweep.User, sweep.Class, sweep.Processes = user, "normal", 32*len(s.machines)
		err = s.disturb("the "+user+" sweep", 1, s.settled("normal"), s.batchOf(sweep))
	}
	for _, processes := range []int{r.scaled(5000), r.scaled(50_000)} {
		gang := s.jobs.Take(1)[0]
		gang.Processes = processes
		err = cmp.Or(err, s.disturb(fmt.Sprintf("a gang that preempts %d", processes), 1, s.noneSays("fixed", nodepool.BeingScheduled, nodepool.AwaitingPreemption), s.batchOf(gang)))
	}
	return cmp.Or(err, s.cancelAll("cancelling them all"))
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
	if err := cmp.Or(s.disturb("submitting with 20 KB environments", 1, nil, batches...), s.cancelAll("cancelling those")); err != nil {
		return err
	}
	ported := s.jobs.Take(1)[0]
	ported.Class, ported.Processes, ported.Ports = "normal", r.scaled(nodepool.MaxProcesses), make([]int, 256)
	if err := cmp.Or(s.disturb("processes with 256 ports each", 1, s.settled("normal"), s.batchOf(ported)), s.cancelAll("cancelling them")); err != nil {
		return err
	}
	ported.Class, ported.Ports = "fixed", ported.Ports[:5] // all that a gang of them may have
	return cmp.Or(s.disturb("a gang of as many, with 5 each", 1, nil, s.batchOf(ported)), s.cancelAll("cancelling the gang"))
}

func floods(r *run) error {
	s, err := r.newSite(load.Uniform, 1)
	if err != nil {
		return err
	}
	if err := s.bystander("adding machines in one batch", func() error {
		_, err := s.addMachines(load.Uniform.Machines(r.scaled(usualMachines))[1:])
		return err
	}); err != nil {
		return err
	}
	for _, size := range []int{500, client.MaxBatch} {
		var batches []service.Request
		for batch := range slices.Chunk(s.jobs.Take(r.scaled(usualJobs)), size) {
			batches = append(batches, s.batchOf(batch...))
		}
		name := fmt.Sprintf("batches of %d over many connections", size)
		if err := cmp.Or(s.disturb(name, min(clients, len(batches)), nil, batches...), s.cancelAll("cancelling the "+name)); err != nil {
			return err
		}
	}
	gang := s.jobs.Take(1)[0]
	gang.Processes = r.scaled(nodepool.MaxProcesses)
	return cmp.Or(s.disturb("starting the widest gang", 1, nil, s.batchOf(gang)), s.cancelAll("cancelling it"))
}
