package explain

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/tree"
	"github.com/berth/berth/nodepool/model"
)

// Steps are the commands of a remedy.
type Steps struct {
	Request         *model.Request // the job's whole request, as it is to be; for a planned job, always set
	Retry           *model.Request // another job's, as Job.Again gives it
	Retried         *model.Job     // that job
	Nodepool        *config.Nodepool
	Classes         []config.Class
	Teams           []config.Team
	User            *config.User
	Resume          []string
	Machines        []model.MachineSpec
	Release, Cancel []model.JobID
}

// Configures reports whether the steps change the configuration.
func (s *Steps) Configures() bool {
	return s.Nodepool != nil || len(s.Classes)+len(s.Teams) > 0 || s.User != nil
}

// NeedsAdmin reports whether the steps change the configuration or the machines.
func (s *Steps) NeedsAdmin() bool { return s.Configures() || len(s.Resume)+len(s.Machines) > 0 }

func (s Steps) then(more Steps) Steps {
	s.Request, s.Nodepool, s.User = cmp.Or(more.Request, s.Request), cmp.Or(more.Nodepool, s.Nodepool), cmp.Or(more.User, s.User)
	s.Retry, s.Retried = cmp.Or(more.Retry, s.Retry), cmp.Or(more.Retried, s.Retried)
	for _, class := range more.Classes {
		s.Classes = config.Put(s.Classes, class)
	}
	for _, team := range more.Teams {
		s.Teams = config.Put(s.Teams, team)
	}
	s.Resume, s.Machines = slices.Concat(s.Resume, more.Resume), slices.Concat(s.Machines, more.Machines)
	s.Release, s.Cancel = slices.Concat(s.Release, more.Release), slices.Concat(s.Cancel, more.Cancel)
	return s
}

// Apply gives all the commands, for someone, or none if one is refused. With a job of 0 it submits the request.
// It returns the job.
func (s *Steps) Apply(to *tree.State, job model.JobID, by string) (model.JobID, error) {
	err := to.Atomically(func() (err error) {
		if s.Configures() {
			err = s.configure(to)
		}
		if s.Request != nil && err == nil && job != 0 {
			err = to.Patch(job, *s.Request)
		} else if s.Request != nil && err == nil {
			_, err = to.Submit([]model.Request{*s.Request})
			job = to.Counters().Job
		}
		if s.Retry != nil && err == nil {
			to.Recall(s.Retried)
			_, err = to.Submit([]model.Request{*s.Retry})
		}
		for _, name := range s.Resume {
			err = cmp.Or(err, to.Resume(name, 0))
		}
		for _, other := range s.Release {
			to.End(other, model.EndReleased, by)
		}
		for _, other := range s.Cancel {
			to.End(other, model.EndCancelled, by)
		}
		return cmp.Or(err, to.PutMachines(s.Machines))
	})
	return job, err
}

func (s *Steps) configure(to *tree.State) error {
	document := to.Config().Document
	if s.Nodepool != nil {
		document.Nodepools = config.Put(document.Nodepools, *s.Nodepool)
	}
	for _, class := range s.Classes {
		document.Classes = config.Put(document.Classes, class)
	}
	for _, team := range s.Teams {
		document.Teams = config.Put(document.Teams, team)
	}
	if s.User != nil {
		document.Users = config.Put(document.Users, *s.User)
	}
	cfg, err := config.Resolve(document)
	if err != nil {
		return err
	}
	return to.SetConfig(cfg)
}
