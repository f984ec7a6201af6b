package main

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/bench/internal/load"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/bench/internal/service"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

func wideRows() []row {
	var rows []row
	for _, workload := range slices.Concat([]load.Workload{load.Mixed, load.Distinct, load.FairShare}, load.Awkward) {
		rows = append(rows, row{"wide/" + workload.Name, "through REST: batches, explanations, churn with a deep backlog, then new configurations", wide(workload)})
	}
	return append(rows,
		row{"wide/disruption", "configuration changes, a drain of 1,000 machines and a mass cancel, under load", disruption},
		row{"wide/sweeps", "a second user's 64,000 fair-share processes on a cluster that the first has filled, then gangs that preempt them", sweeps},
		row{"wide/heavy", "submitting and cancelling jobs with large environments, and with many ports", heavyJobs},
		row{"wide/floods", "a batch of 10,000 machines, batches of jobs over many connections, and a gang of 100,000 processes", floods},
		row{"wide/finished", "lists, history and start-up with 2,000,000 finished jobs, and with few", manyFinished},
		row{"wide/ten-times", "100,000 machines and 1,000,000 jobs, against a tenth of that", serviceTenTimes},
	)
}

func wide(workload load.Workload) func(*run) error {
	return func(r *run) error {
		s, err := r.newSite(workload, r.scaled(usualMachines))
		if err != nil {
			return err
		}
		requests := s.jobs.Take(r.scaled(usualJobs))
		err = s.bystander("during batches", func() error {
			took, err := s.submit(requests)
			if err == nil {
				r.record(report.Rate("jobs submitted in batches", len(requests), took))
			}
			return err
		})
		if err := cmp.Or(err, s.recordMemory("resident memory", 0)); err != nil {
			return err
		}
		found, err := s.census()
		if err != nil {
			return err
		}
		if err := s.explain(300, found.waiting); err != nil {
			return err
		}
		return cmp.Or(s.churn(found.running), s.check(), s.restructure())
	}
}

// restructure makes the changes to the configuration that bear on most work.
func (s *site) restructure() error {
	document := strings.Replace(s.workload.Config, "quantum: 1", "quantum: 2", 1)
	err := s.disturb("setting another quantum", 1, s.settled(""), s.api(http.MethodPut, "/config", []byte(document)))
	if !strings.Contains(document, "\nteams:\n") {
		document += "teams:\n"
	}
	document += "  - {name: newcomers, weight: 100}\n"
	err = cmp.Or(err, s.disturb("adding a team", 1, s.settled(""), s.api(http.MethodPut, "/config", []byte(document))))
	team := regexp.MustCompile(`name: \w+, weight: \d+`).FindString(document) // the first, which has work unless it is the only one
	name, _, _ := strings.Cut(team, ",")
	err = cmp.Or(err, s.disturb("changing a team's weight", 1, s.settled(""), s.api(http.MethodPut, "/config", []byte(strings.Replace(document, team, name+", weight: 200", 1)))))
	document = strings.Replace(document, team, name+", parent: elders", 1) + "  - {name: elders}\n"
	err = cmp.Or(err, s.disturb("giving it a parent", 1, s.settled(""), s.api(http.MethodPut, "/config", []byte(document))))
	document = strings.Replace(document, "classes:\n", "  - {name: annex, host_pattern: 'node.*00'}\nclasses:\n", 1)
	err = cmp.Or(err, s.disturb("moving machines to a new nodepool", 1, s.settled(""), s.api(http.MethodPut, "/config", []byte(document))))
	if !strings.Contains(document, "user_limit") {
		err = cmp.Or(err, s.disturb("setting a first limit on users", 1, nil, s.api(http.MethodPut, "/config", []byte("user_limit: {jobs: 5000}\n"+document))))
	}
	return err
}

// churn releases running jobs at random, and submits a new job for each.
func (s *site) churn(running []int64) error {
	load.Random(s.Seed).Shuffle(len(running), func(i, j int) { running[i], running[j] = running[j], running[i] })
	running = running[:min(len(running), s.scaled(5000))]
	var requests []service.Request
	for i, submit := range s.singles(len(running)) {
		requests = append(requests, s.api(http.MethodPost, jobPath(running[i], "/release"), nil), submit)
	}
	s.live -= len(running)
	samples, took, err := s.Flood(s.ctx, clients, requests, `"state"`)
	if err == nil {
		rate := report.Rate("churn: releases and submissions", len(requests), took)
		if s.workload.Name == load.ManyClasses.Name {
			rate = rate.AtLeast(3000)
		}
		s.record(rate)
		s.recordTail("churn: latency", samples, holdUp)
	}
	return err
}

func disruption(r *run) error {
	s, err := r.usualSite(load.Mixed, usualJobs)
	if err != nil {
		return err
	}
	step := func(name string, requests ...service.Request) error {
		return s.disturb(name, min(clients, len(requests)), nil, requests...)
	}
	for _, change := range configChanges {
		if err := step("setting "+change.name, s.api(http.MethodPut, "/config", []byte(change.document))); err != nil {
			return err
		}
	}
	if err := step("restoring the configuration", s.api(http.MethodPut, "/config", []byte(load.Mixed.Config))); err != nil {
		return err
	}
	for _, action := range []string{"drain", "resume"} {
		var requests []service.Request
		for _, machine := range s.machines[:min(len(s.machines), r.scaled(1000))] {
			requests = append(requests, s.api(http.MethodPost, "/machines/"+machine.Name+"/"+action, nil))
		}
		if err := step(fmt.Sprintf("%s of %d machines", action, len(requests)), requests...); err != nil {
			return err
		}
	}
	if err := s.check(); err != nil {
		return err
	}
	return s.cancelAll("cancelling every job")
}

func manyFinished(r *run) error {
	s, err := r.newSite(load.Uniform, r.scaled(slurmMachines))
	if err != nil {
		return err
	}
	finished := 0
	for _, total := range []int{r.scaled(2000), r.scaled(2_000_000)} {
		start, before := time.Now(), finished
		for finished < total {
			batch := min(total-finished, client.MaxBatch)
			if _, err := s.submit(s.jobs.Take(batch)); err != nil {
				return err
			}
			ended, err := s.Client.ReleaseJobs(r.ctx, client.Selection{JobFilter: client.JobFilter{State: client.Live}})
			if err != nil {
				return err
			}
			s.live -= ended.Count
			finished += batch
		}
		label := fmt.Sprintf("%d finished: ", total)
		r.record(report.Rate(label+"submitted and released", total-before, time.Since(start)))
		if err := s.timePast(label, int64(total)); err != nil {
			return err
		}
	}
	return s.check()
}

// timePast times start-up, and the reads of a database with so many finished jobs.
func (s *site) timePast(label string, finished int64) error {
	s.Stop(syscall.SIGTERM)
	took, err := s.Restart(s.ctx)
	if err != nil {
		return err
	}
	s.record(report.Time(label+"restart to ready", took).AtMost(2000))
	const done, none = `"state":"` + string(nodepool.Succeeded), `"jobs":[]`
	for _, read := range []struct{ path, want string }{
		{"/jobs", done},
		{"/jobs?descending=true", done},
		{"/jobs?descending=true&state=succeeded&class=fixed", done},
		{"/jobs?descending=true&user=user7", `"jobs"`},
		{"/jobs?state=failed", none},
		{"/jobs?class=normal", none},
		{"/jobs?name=no-such-name", none},
		{"/jobs?name=x", none},
		{"/jobs?descending=true&name=job", done},
		{"/jobs?name=job&state=failed", none},
		{fmt.Sprint("/jobs?name=JOB-", finished-1), done},
		{"/jobs?name=1999", `"jobs"`},
		{jobPath(1+finished/2, ""), done},
		{jobPath(1+finished/2, "/history"), done},
		{"/usage", `"fixed"`},
	} {
		samples, err := s.repeat(50, func() service.Request { return s.api(http.MethodGet, read.path, nil) }, read.want)
		if err != nil {
			return fmt.Errorf("%s: %w", read.path, err)
		}
		s.record(report.Time(label+read.path+", p99", samples.Percentile(99)).AtMost(100))
	}
	return nil
}

func serviceTenTimes(r *run) error {
	var loading, starting, memory [2]float64
	for i, size := range sizes {
		s, err := r.newSite(load.Mixed, size.times*r.scaled(usualMachines))
		if err != nil {
			return err
		}
		took, err := s.submit(s.jobs.Take(size.times * r.scaled(usualJobs)))
		if err != nil {
			return err
		}
		if memory[i], err = s.Megabytes(); err != nil {
			return err
		}
		s.Stop(syscall.SIGTERM)
		ready, err := s.Restart(r.ctx)
		if err != nil {
			return err
		}
		loading[i], starting[i] = took.Seconds(), ready.Seconds()
		r.record(report.Time(size.name+": all jobs submitted", took), report.Amount(size.name+": resident memory", memory[i], report.Megabytes),
			report.Time(size.name+": restart to ready", ready))
		if err := s.check(); err != nil {
			return err
		}
		s.Remove()
	}
	r.record(growth("time to submit", loading), growth("time to restart", starting), growth("memory", memory))
	return nil
}
