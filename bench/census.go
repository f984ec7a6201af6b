package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/bench/internal/audit"
	"github.com/berth/berth/bench/internal/service"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

// census is a server's live state, as read through the API and audited.
type census struct {
	*audit.Ledger
	running, waiting []int64
	digest           [sha256.Size]byte
}

// census reads every live job and machine, and fails if the audit does. The pages are not one
// snapshot, so it reads again if a timer, such as the end of a grace period, fired meanwhile.
func (s *site) census() (*census, error) {
	for start := time.Now(); time.Since(start) < service.Patience; {
		before, err := s.lastEvent()
		if err != nil {
			return nil, err
		}
		found, verdict := s.readAll()
		after, err := s.lastEvent()
		if err != nil || after == before {
			return found, cmp.Or(err, verdict)
		}
	}
	return nil, errors.New("the cluster does not settle")
}

func (s *site) lastEvent() (string, error) {
	stream, err := s.Client.Open(s.ctx, client.Call{Method: http.MethodGet, Path: client.Prefix + "/events"})
	if err != nil {
		return "", err
	}
	return stream.Header.Get(client.PositionHeader), stream.Body.Close()
}

func (s *site) readAll() (*census, error) {
	c, digest := &census{Ledger: audit.New(s.machines)}, sha256.New()
	for page, more := (client.Page{Limit: client.MaxPage}), true; more; more = page.Cursor != "" {
		list, err := s.Client.Jobs(s.ctx, client.JobQuery{JobFilter: client.JobFilter{State: client.Live}, Page: page})
		if err := cmp.Or(err, json.MarshalWrite(digest, list.Jobs, json.Deterministic(true))); err != nil {
			return nil, err
		}
		for _, job := range list.Jobs {
			if err := c.add(job); err != nil {
				return nil, err
			}
		}
		page.Cursor = list.NextCursor
	}
	for page, more := (client.Page{Limit: client.MaxPage}), true; more; more = page.Cursor != "" {
		list, err := s.Client.Machines(s.ctx, client.MachineQuery{Page: page})
		if err := cmp.Or(err, json.MarshalWrite(digest, list.Machines, json.Deterministic(true))); err != nil {
			return nil, err
		}
		page.Cursor = list.NextCursor
	}
	digest.Sum(c.digest[:0])
	return c, c.Expect(s.live)
}

func (c *census) add(job client.Job) error {
	entry := audit.Job{ID: job.ID, Wants: job.Processes, Each: job.Effective, Constraints: job.Constraints}
	if job.Deferral != nil && job.Deferral.Message != "" {
		entry.Code = job.Deferral.Code
	}
	for _, allocation := range job.Allocations {
		entry.Holds = append(entry.Holds, audit.Grant{Machine: allocation.Machine, Resources: allocation.Resources, GPUs: allocation.GPUs, Stopping: allocation.StopBy != nil})
	}
	if job.State == nodepool.Running {
		c.running = append(c.running, job.ID)
	} else {
		c.waiting = append(c.waiting, job.ID)
	}
	return c.Add(entry)
}

func (s *site) check() error {
	c, err := s.census()
	if err != nil {
		return err
	}
	return s.checkLedger(c.Ledger, s.workload)
}
