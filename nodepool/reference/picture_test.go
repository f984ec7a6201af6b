package reference

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// resources are all that scripts use, in the order in which a deferral names them.
var resources = [...]string{quantity.Memory, quantity.CPU, quantity.Disk, quantity.GPU, "licence"}

const memory, disk = 0, 2

type amounts [len(resources)]int64

func amountsOf(list quantity.List) (a amounts) {
	for _, amount := range list {
		a[slices.Index(resources[:], amount.Name)] = amount.Value
	}
	return a
}

func (a amounts) plus(b amounts, times int) amounts {
	for i := range a {
		a[i] += b[i] * int64(times)
	}
	return a
}

func (a amounts) covers(b amounts) bool {
	for i := range a {
		if a[i] < b[i] {
			return false
		}
	}
	return true
}

func (a amounts) with(volumes []nodepool.Volume) amounts {
	for _, v := range volumes {
		a[disk] += int64(v.Size)
	}
	return a
}

// picture is a copy of all that a cluster shows, sharing nothing that the scheduler may write.
type picture struct {
	now       nodepool.Time
	cfg       *config.Resolved
	machines  []*machine
	jobs      []*job
	processes []*process
	holds     []nodepool.Hold
	bouts     []nodepool.Bout
	uses      []nodepool.PastUse
	atRest    bool
}

type machine struct {
	*nodepool.Machine
	pool      *config.Pool
	online    bool
	size      amounts // as declared
	capacity  amounts // in whole shares
	heldFor   nodepool.JobID
	free      quantity.List
	processes []*process
}

type job struct {
	*nodepool.Job
	rules     *config.Rules
	deferral  *nodepool.Deferral
	processes []*process
	avoided   []string

	upcoming   *job   // what its next step is for: itself, or one of an array's tasks
	tasks      []*job // those that have begun: see asJob
	hasFresh   bool   // a task that has not begun could
	allBlocked bool   // all the tasks that it wants wait for those of another array
}

type process struct {
	*nodepool.Process
	job     *job
	unit    *job // its task, or again its job
	machine *machine
	size    amounts
}

func (p *process) charge() amounts { return p.size.with(p.Volumes) }
func (p *process) driver() bool    { return p.Index == nodepool.DriverIndex }
func (p *process) yields() bool    { return p.job.fair() && !p.driver() }
func (p *process) stopping() bool  { return p.Phase == nodepool.Stopping }
func (p *process) promised() bool  { return p.Phase == nodepool.Promised }
func (p *process) active() bool    { return p.Phase == nodepool.Active }
func (p *process) String() string {
	return fmt.Sprintf("%s's process %d on %s", p.owner(), p.Index, p.Machine)
}

// owner names the process's job or task as commands do.
func (p *process) owner() string {
	if p.job.IsArray() {
		return fmt.Sprintf("%s_%d", p.job.Name, p.job.Batch.Array.Index(p.Task))
	}
	return p.job.Name
}

// revived returns the process as it was before it was told to stop.
func (p process) revived() *process {
	p.Process = new(*p.Process)
	p.Phase = nodepool.Active
	return &p
}

func (j *job) fair() bool { return j.Policy == config.FairShare }

// exported copies what a store would keep of a record.
func exported[T any](record *T) *T {
	kept := new(T)
	from, to := reflect.ValueOf(record).Elem(), reflect.ValueOf(kept).Elem()
	for i := range to.NumField() {
		if field := to.Field(i); field.CanSet() {
			field.Set(from.Field(i))
		}
	}
	return kept
}

func copyIndices(set nodepool.Indices) (kept nodepool.Indices) {
	for first, last := range set.Ranges() {
		kept.Add(nil, first, last)
	}
	return kept
}

func copyProgress(p *nodepool.Progress) *nodepool.Progress {
	if p == nil {
		return nil
	}
	kept := new(*p)
	kept.Failed, kept.Blocked = slices.Clone(p.Failed), slices.Clone(p.Blocked)
	for set := range kept.Sets {
		*set = copyIndices(*set)
	}
	for _, counts := range []*nodepool.Counts{&kept.Failures, &kept.Reruns} {
		*counts = slices.Clone(*counts)
		for i, set := range *counts {
			(*counts)[i] = copyIndices(set)
		}
	}
	return kept
}

// copyJob builds a job as a store would load it.
func copyJob(j *nodepool.Job) *nodepool.Job {
	kept := exported(j)
	kept.Task = *exported(&j.Task)
	if kept.Shape, kept.Progress = new(*j.Shape), copyProgress(j.Progress); j.Conditions != nil {
		kept.Conditions = &nodepool.Conditions{Met: copyIndices(j.Conditions.Met), Broken: copyIndices(j.Conditions.Broken)}
	}
	for t := range j.TasksFrom(0) {
		task := kept.EditTask(nil, t.Position)
		task.StartedAt, task.Progress, task.Outcome = t.StartedAt, copyProgress(t.Progress), t.Outcome
	}
	for _, p := range j.List() {
		kept.Put(nil, exported(p))
	}
	return kept
}

// pictureOf leaves out the promises of some jobs.
func pictureOf(c *nodepool.Cluster, voided ...nodepool.JobID) *picture {
	p := &picture{now: c.Now(), cfg: c.Config(), holds: c.Holds(), bouts: c.Bouts(), uses: c.Uses(), atRest: c.AtRest()}
	slices.SortFunc(p.uses, func(a, b nodepool.PastUse) int {
		return cmp.Or(cmp.Compare(a.Since, b.Since), cmp.Compare(a.Nodepool, b.Nodepool), cmp.Compare(a.Team, b.Team))
	})
	named := map[string]*machine{}
	for view := range c.Machines("") {
		m := &machine{Machine: new(*view.Machine), pool: p.cfg.PoolOf(view.Name, view.Labels), heldFor: view.HeldFor, free: view.Free()}
		m.online, m.size = m.State(p.now) == nodepool.Online, amountsOf(m.Resources)
		m.capacity = m.size
		m.capacity[memory] -= m.size[memory] % m.pool.Quantum
		p.machines, named[m.Name] = append(p.machines, m), m
	}
	for live := range c.Jobs(0) {
		j := &job{Job: copyJob(live), rules: p.cfg.Class(live.Class), deferral: c.Deferral(live)}
		for _, held := range j.List() {
			if held.Phase == nodepool.Promised && slices.Contains(voided, j.ID) {
				j.Remove(nil, held)
				continue
			}
			q := &process{Process: held, job: j, unit: j, machine: named[held.Machine], size: amountsOf(held.Resources)}
			j.processes, q.machine.processes, p.processes = append(j.processes, q), append(q.machine.processes, q), append(p.processes, q)
		}
		j.findTasks()
		p.jobs = append(p.jobs, j)
	}
	for _, j := range p.jobs {
		p.findAvoided(j)
	}
	return p
}

func (p *picture) job(id nodepool.JobID) *job {
	if i, ok := slices.BinarySearchFunc(p.jobs, id, func(j *job, id nodepool.JobID) int { return int(j.ID - id) }); ok {
		return p.jobs[i]
	}
	return nil
}

// twin finds a process of another picture in this one.
func (p *picture) twin(other *process) *process {
	if j := p.job(other.Job); j != nil {
		for _, q := range j.processes {
			if q.Serial == other.Serial {
				return q
			}
		}
	}
	return nil
}

func (p *picture) holdOf(id nodepool.JobID) *nodepool.Hold {
	if i := slices.IndexFunc(p.holds, func(h nodepool.Hold) bool { return h.Job == id }); i >= 0 {
		return &p.holds[i]
	}
	return nil
}

func (p *picture) holdOn(machine string) *nodepool.Hold {
	if i := slices.IndexFunc(p.holds, func(h nodepool.Hold) bool { return slices.Contains(h.Machines, machine) }); i >= 0 {
		return &p.holds[i]
	}
	return nil
}

// without returns the picture as it would be if some processes had never been granted.
func (p *picture) without(gone func(*process) bool) *picture {
	less := *p
	less.machines, less.processes = nil, slices.DeleteFunc(slices.Clone(p.processes), gone)
	for _, m := range p.machines {
		m = new(*m)
		m.processes = slices.DeleteFunc(slices.Clone(m.processes), gone)
		less.machines = append(less.machines, m)
	}
	return &less
}

// differs describes the first difference from another picture.
func (p *picture) differs(other *picture) error {
	if len(p.jobs) != len(other.jobs) || len(p.machines) != len(other.machines) {
		return fmt.Errorf("%d jobs and %d machines against %d and %d", len(p.jobs), len(p.machines), len(other.jobs), len(other.machines))
	}
	for i, j := range p.jobs {
		if k := other.jobs[i]; !reflect.DeepEqual(j.deferral, k.deferral) {
			return fmt.Errorf("%s's deferral is %+v against %+v", j.Name, j.deferral, k.deferral)
		} else if !reflect.DeepEqual(j.Job, k.Job) {
			return fmt.Errorf("%s is %s against %s: %+v against %+v", j.Name, j.status(), k.status(), *j.Job, *k.Job)
		}
	}
	if !reflect.DeepEqual(p.holds, other.holds) || !slices.Equal(p.bouts, other.bouts) {
		return fmt.Errorf("the holds and bouts are %+v %v against %+v %v", p.holds, p.bouts, other.holds, other.bouts)
	}
	if !slices.Equal(p.uses, other.uses) {
		return fmt.Errorf("past use is %+v against %+v", p.uses, other.uses)
	}
	for i, m := range p.machines {
		if n := other.machines[i]; !reflect.DeepEqual(m.Machine, n.Machine) || m.heldFor != n.heldFor || !slices.Equal(m.free, n.free) {
			return fmt.Errorf("machine %s differs", m.Name)
		}
	}
	return nil
}

func count(processes []*process, test func(*process) bool) (n int) {
	for _, p := range processes {
		if test(p) {
			n++
		}
	}
	return n
}

// charged sums the charges of some processes.
func (p *picture) charged(test func(*process) bool) (total amounts) {
	for _, q := range p.processes {
		if test(q) {
			total = total.plus(q.charge(), 1)
		}
	}
	return total
}
