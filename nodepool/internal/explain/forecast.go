package explain

import (
	"container/heap"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/tree"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/report"
)

// A forecast's work is counted in the scheduler's steps. A pass costs more besides where there are more
// processes, since planning a hold looks at them all, and for each job that it preempts.
const (
	forecastSteps    = 5000
	stepsForPass     = 10
	processesPerStep = 20
	mostProcesses    = 10_000 // beyond which too few passes are left
	mostAhead        = 1000
)

// forecast runs a fork forward, with work ending when like work has, until the job is served. It returns
// nil if that is too far off, or if nothing like the work in its way has run.
func (q *inquiry) forecast(ahead int) *report.Forecast {
	if q.facts.Runs == nil || ahead > mostAhead {
		return nil
	}
	processes := 0
	for m := range q.Fleet.All() {
		if processes += len(m.Occupants); processes > mostProcesses {
			return nil
		}
	}
	spent, p := 0, q.predict()
	f := q.state.Interruptible(func() { spent++; q.inside.Breathe() }).Fork()
	f.FreezeUse()
	for ended, passes := 0, 1; ; passes++ {
		switch job := f.Job(q.Job.ID); {
		case job == nil || job.State.Ended():
			return nil
		case q.served(job):
			return &report.Forecast{
				LikelyStart: f.Now().UTC().Add(time.Second - 1).Truncate(time.Second),
				Basis:       "if jobs run about as long as their users' recent ones, and no other comes first",
			}
		case spent >= forecastSteps, len(p.endings) == 0 && still(tree.Look(f)) && f.Reason(job).Code != model.HeldForJob:
			return nil
		}
		next := nextChange(f)
		// Later endings are less sure anyway, so they come in batches, which grow faster where passes are dear.
		due, jobs := p.take(next, 1+10*ended*(spent/passes)/forecastSteps)
		if ended += jobs; jobs > 0 {
			next = due[len(due)-1].at
		}
		if next > q.Now.Horizon() {
			return nil
		}
		stopBy(f, max(next, f.Now()))
		for _, e := range due {
			e.carryOut(f)
		}
		f.SetBudget(max(1, forecastSteps-spent))
		f.Pass()
		_, changes := f.Commit()
		p.follow(changes, f.Now())
		spent += stepsForPass*(1+len(Preempted(changes))) + processes/processesPerStep
	}
}

// ending is when a process is likely to go.
type ending struct {
	at     model.Time
	job    model.JobID
	serial int32
}

func (e ending) carryOut(f *tree.State) {
	switch job := f.Job(e.job); {
	case job == nil || job.Process(e.serial) == nil:
	case job.Exec == nil:
		f.End(e.job, model.EndReleased, "")
	case job.Process(e.serial).Phase == model.Active:
		f.Exited(e.job, e.serial, model.Exit{Kind: model.ExitOwn})
	}
}

// prediction has the likely endings that bear on an inquiry's job.
type prediction struct {
	*inquiry
	matters []bool // by machine id
	endings endings
	runs    map[string]byLength
}

func (q *inquiry) predict() *prediction {
	p := &prediction{inquiry: q, matters: make([]bool, q.Fleet.LastID()+1), runs: map[string]byLength{}}
	machines := slices.Values(q.suitableMachines())
	if slices.ContainsFunc(q.reasons, func(r *rules.Reason) bool { return r.Cap != nil || r.Code == model.Throttled }) {
		machines = q.Fleet.All() // an ending anywhere may lift a cap
	}
	for m := range machines {
		q.inside.Breathe()
		p.matters[m.ID] = true
		for _, o := range m.Occupants {
			if e, known := p.endingOf(q.job(o.Job), o.Process, q.Now); known {
				p.endings = append(p.endings, e)
			}
		}
	}
	heap.Init(&p.endings)
	return p
}

// endingOf leaves to the scheduler's timers a process whose time limit is likely to come first.
func (p *prediction) endingOf(job *model.Job, process *model.Process, now model.Time) (_ ending, known bool) {
	if process.Phase != model.Active || job.IsService() || job.Elastic() && process.Index == model.DriverIndex {
		return ending{}, false
	}
	runs, asked := p.runs[job.User]
	if !asked {
		runs = p.facts.Runs(job.User).sorted()
		p.runs[job.User] = runs
	}
	if own := job.Past().Longest; own > 0 && job.Done().Len() > 0 { // nothing is more like its tasks than its others
		runs = byLength{{Length: own}}
	}
	length := runs.likelyLength(job.Name, now.Sub(process.StartedAt))
	return ending{process.StartedAt.Add(length), job.ID, process.Serial}, length > 0 && (job.TimeLimit == 0 || length < job.TimeLimit)
}

// follow adds the processes that a pass has started.
func (p *prediction) follow(changes model.Changes, now model.Time) {
	for _, change := range changes.Jobs {
		for was, process := range change.After.ChangedSince(change.Before) {
			if process == nil || was != nil && was.Phase == process.Phase || !p.matters[process.MachineID] {
				continue
			} else if e, known := p.endingOf(change.After, process, now); known {
				heap.Push(&p.endings, e)
			}
		}
	}
}

// take removes the earliest endings up to a time: those of at most so many jobs, each at one time.
func (p *prediction) take(by model.Time, most int) (due []ending, jobs int) {
	for len(p.endings) > 0 && p.endings[0].at <= by {
		if n := len(due); n == 0 || due[n-1].job != p.endings[0].job || due[n-1].at != p.endings[0].at {
			if jobs == most {
				break
			}
			jobs++
		}
		due = append(due, heap.Pop(&p.endings).(ending))
	}
	return due, jobs
}

// endings is a heap.
type endings []ending

func (h endings) Len() int      { return len(h) }
func (h endings) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *endings) Push(e any)   { *h = append(*h, e.(ending)) }

func (h endings) Less(i, j int) bool {
	a, b := &h[i], &h[j]
	return a.at < b.at || a.at == b.at && (a.job < b.job || a.job == b.job && a.serial < b.serial)
}

func (h *endings) Pop() (last any) {
	last, *h = (*h)[len(*h)-1], (*h)[:len(*h)-1]
	return last
}
