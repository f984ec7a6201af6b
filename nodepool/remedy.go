package nodepool

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/config"
)

// Remedy is a change that the scheduler has been seen to answer by starting a job, or by leaving it
// nothing to do but wait.
type Remedy struct {
	Kind      string
	Text      string
	ActionBy  Actor
	StartsNow bool
	Steps
}

// Steps are the commands of a remedy. They were tried in the order of the fields, with a pass after
// the request, after each class, user and resumed machine, after the machines, and after the endings.
type Steps struct {
	Request  *Request // the job's whole request, as it is to be; for a planned job, always set
	Nodepool *config.Nodepool
	Classes  []config.Class
	User     *config.User
	Resume   []string
	Machines []MachineSpec
	End      []JobID
	EndAs    End // released or cancelled

	reframes bool // its change of configuration is not one that retune can make
}

func (s *Steps) configures() bool { return s.Nodepool != nil || len(s.Classes) > 0 || s.User != nil }

// fix is one change that may help. Its text is an instruction without a capital or a full stop.
type fix struct {
	kind, text string
	Steps
}

// draft is some fixes taken together.
type draft struct {
	kind  string // the first fix's
	texts []string
	Steps
}

// with adds a fix that was worked out on the state which the draft leads to.
func (d draft) with(f fix) draft {
	d.kind, d.texts = cmp.Or(d.kind, f.kind), append(slices.Clip(d.texts), f.text)
	d.Request, d.Nodepool, d.User = cmp.Or(f.Request, d.Request), cmp.Or(f.Nodepool, d.Nodepool), cmp.Or(f.User, d.User)
	for _, class := range f.Classes {
		d.Classes = config.Put(d.Classes, class)
	}
	d.Resume, d.Machines = slices.Concat(d.Resume, f.Resume), slices.Concat(d.Machines, f.Machines)
	d.End, d.EndAs = slices.Concat(d.End, f.End), cmp.Or(f.EndAs, d.EndAs)
	d.reframes = d.reframes || f.reframes
	return d
}

// The bounds of the search for remedies.
const (
	mostTrials  = 24
	mostFixes   = 4      // in one remedy
	longBacklog = 10_000 // cohorts
)

// search tries drafts on forks.
type search struct {
	q      *inquiry
	base   *Cluster
	trials int
	tried  map[string]bool
	found  []Remedy
}

func (q *inquiry) remedies(base *Cluster, ahead int) []Remedy {
	s := &search{q: q, base: base, tried: map[string]bool{}}
	var start draft
	if s.planned() {
		start.Request = &q.job.Request
	}
	for _, f := range slices.Concat(q.requestFixes(), q.classFixes(), q.releaseFixes(ahead), q.adminFixes()) {
		s.attempt(start.with(f), q.first)
	}
	slices.SortStableFunc(s.found, func(a, b Remedy) int { return compareBools(a.ActionBy == Admin, b.ActionBy == Admin) })
	return s.found
}

// planned reports whether the job is yet to be submitted.
func (s *search) planned() bool { return s.base != s.q.c }

// attempt offers a draft if it works. If it only uncovers another obstacle, fixes for that are added.
func (s *search) attempt(d draft, before reason) bool {
	key := strings.Join(slices.Sorted(slices.Values(d.texts)), "\n")
	if worked, tried := s.tried[key]; tried || s.trials == mostTrials || s.tooDear(&d.Steps) {
		return worked
	}
	s.trials++
	s.tried[key] = s.pursue(d, before)
	return s.tried[key]
}

func (c *Cluster) backlogged() bool { return c.cohorts.Len() >= longBacklog }

// tooDear reports whether a trial would go through the whole of a long backlog, and can be done
// without: the job has another way out, or needs none.
func (s *search) tooDear(steps *Steps) bool {
	c := s.q.c
	if !c.backlogged() {
		return false
	}
	if len(steps.Machines) > 0 && slices.ContainsFunc(c.fair, func(rules *config.Rules) bool { return c.class(rules.Index).jobs > 0 }) {
		// A new machine changes every dominant share.
		return len(s.found) > 0 || s.q.first.actor() == Nobody
	}
	return len(s.found) > 0 && steps.reframes
}

func (s *search) pursue(d draft, before reason) bool {
	after, err := s.base.try(s.q.job.ID, &d.Steps)
	if err != nil {
		return false
	}
	job := after.Job(s.q.job.ID)
	if job == nil || job.State.Ended() {
		return false
	}
	if s.q.served(job) {
		s.offer(d, true, "")
		return true
	}
	next := after.inquire(job)
	if next.first.actor() == Nobody {
		if rest, gained := s.gain(d, next); gained {
			s.offer(d, false, rest)
			return true
		}
		if next.first.about == "" {
			return false
		}
	}
	if len(d.texts) == mostFixes || sameObstacle(next.first, before) {
		return false
	}
	fixes := next.adminFixes()
	if next.first.actor() == User {
		// A machine that was sized for the request would be too large for a smaller one.
		oversized := func(f fix) bool { return len(d.Machines) > 0 && f.kind == "smaller_request" }
		fixes = append(slices.DeleteFunc(next.requestFixes(), oversized), fixes...)
	}
	return slices.ContainsFunc(fixes, func(f fix) bool { return s.attempt(d.with(f), next.first) })
}

func sameObstacle(a, b reason) bool {
	return a.code == b.code && a.about == b.about && a.resource == b.resource && a.driver == b.driver && a.form == b.form && a.name == b.name
}

// served reports whether the job, as it is on another state, has started, grown or stopped wanting more.
func (q *inquiry) served(job *Job) bool {
	return job.State == Running && (job.Cohort == 0 || job.held-job.stopping > q.job.held-q.job.stopping)
}

// gain reports whether a job that still waits is better off, and what it waits for then.
func (s *search) gain(d draft, next *inquiry) (rest string, gained bool) {
	was, now := s.q.first, next.first
	switch {
	case now.code == AwaitingPreemption:
		return "The job then starts when the work that it preempts has stopped.", was.code != AwaitingPreemption
	case d.EndAs == EndCancelled:
		return "The job starts when they have stopped.", s.q.servedOnceStopped(next.c, d.End)
	case was.actor() != Nobody:
		return "", true
	}
	return "The job then waits for room.", d.configures() && was.about != "" && now.about == ""
}

// servedOnceStopped reports whether the job gets the room that some cancelled commands are leaving.
func (q *inquiry) servedOnceStopped(c *Cluster, cancelled []JobID) bool {
	fork := c.Fork()
	for _, id := range cancelled {
		if job := c.Job(id); job != nil {
			for _, p := range job.Processes {
				fork.Exited(id, p.Serial, killed)
			}
		}
	}
	fork.Pass()
	return q.served(fork.Job(q.job.ID))
}

// killed is how a process that was told to stop is taken to end.
var killed = Exit{Kind: ExitInterrupted, Code: 143}

func (s *search) offer(d draft, startsNow bool, rest string) {
	text := strings.Join(d.texts, ", and ")
	r := Remedy{Kind: d.kind, Text: strings.TrimSpace(strings.ToUpper(text[:1]) + text[1:] + ". " + rest), ActionBy: User, StartsNow: startsNow, Steps: d.Steps}
	if d.configures() || len(d.Resume)+len(d.Machines) > 0 {
		r.ActionBy = Admin
	}
	s.found = append(s.found, r)
}

// try returns the snapshot that some steps lead to. If the job is not there, it is submitted.
func (c *Cluster) try(id JobID, steps *Steps) (*Cluster, error) {
	fork := c.Fork()
	var commands []func() error
	if steps.Request != nil {
		commands = append(commands, func() (err error) {
			if c.Job(id) != nil {
				return fork.Patch(id, *steps.Request)
			}
			_, err = fork.Submit([]Request{*steps.Request})
			return err
		})
	}
	configure := func(edit func(*config.Document)) {
		commands = append(commands, func() error {
			document := fork.cfg.Document
			edit(&document)
			cfg, err := config.Resolve(document)
			if err != nil {
				return err
			}
			return fork.SetConfig(cfg)
		})
	}
	if steps.Nodepool != nil {
		configure(func(d *config.Document) { d.Nodepools = config.Put(d.Nodepools, *steps.Nodepool) })
	}
	for _, class := range steps.Classes {
		configure(func(d *config.Document) { d.Classes = config.Put(d.Classes, class) })
	}
	if steps.User != nil {
		configure(func(d *config.Document) { d.Users = config.Put(d.Users, *steps.User) })
	}
	for _, name := range steps.Resume {
		commands = append(commands, func() error { return fork.Resume(name, 0) })
	}
	if len(steps.Machines) > 0 {
		commands = append(commands, func() error { return fork.PutMachines(steps.Machines) })
	}
	if len(steps.End) > 0 {
		commands = append(commands, func() error {
			for _, other := range steps.End {
				fork.End(other, steps.EndAs, "a remedy")
			}
			return nil
		})
	}
	for _, command := range commands {
		if err := command(); err != nil {
			return nil, err
		}
		fork.Pass()
	}
	after, _ := fork.Commit()
	return after, nil
}
