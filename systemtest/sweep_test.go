package systemtest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/server/servertest"
)

// sweepRoom is how many of the sweeps' jobs can run at once.
const sweepRoom = 400

// sweep is one user's batch of plain allocations, so large that it is scheduled, and later cancelled, in slices.
type sweep struct {
	*load
	admin    *client.Client
	user     string
	requests []client.Request
	after    []int // the entry that each waits for, if it does
	jobs     []client.Job
}

func (l *load) newSweep() *sweep {
	number := l.sweeps.Add(1)
	random := rand.New(rand.NewPCG(l.seed, workers+number))
	size := 2500 + random.IntN(1500)
	w := &sweep{load: l, admin: l.client(0, patience), user: fmt.Sprint("sweeper", number), after: make([]int, size)}
	for i := range size {
		request := client.Request{Name: fmt.Sprint(w.user, "-", i), User: w.user, Class: "routine", Nice: random.IntN(3), Resources: resources(1, 1)}
		if random.IntN(10) == 0 {
			request.Class = "urgent"
		}
		if i > 0 && random.IntN(3) == 0 {
			w.after[i] = random.IntN(i)
			on := []model.Trigger{model.OnSuccess, model.OnStart, model.OnEnd}[random.IntN(3)]
			request.After = []client.Dependency{{Name: w.requests[w.after[i]].Name, On: on}}
		}
		w.requests = append(w.requests, request)
	}
	return w
}

// run takes a sweep through its life, slowly enough for any fault to fall in it.
func (w *sweep) run(ctx context.Context) error {
	if err := w.submit(ctx); err != nil {
		return err
	}
	w.pause(5 * time.Second)
	if err := w.releaseSome(ctx); err != nil {
		return err
	}
	w.pause(5 * time.Second)
	return w.cancel(ctx)
}

func (w *sweep) submission() client.Call {
	return w.post("/jobs/batch", client.JobBatch{Jobs: w.requests})
}

func (w *sweep) cancellation() client.Call {
	return w.post("/jobs/cancel", client.Selection{JobFilter: client.JobFilter{User: w.user}})
}

// post has the same idempotency key whenever it is repeated.
func (w *sweep) post(path string, body any) client.Call {
	key := http.Header{"Idempotency-Key": {w.user + path}}
	return client.Call{Method: http.MethodPost, Path: client.Prefix + path, Body: body, Header: key, Timeout: 20 * time.Second}
}

func (w *sweep) submit(ctx context.Context) error {
	var list client.JobList
	if err := w.admin.Call(ctx, w.submission(), &list); err != nil {
		return err
	} else if len(list.Jobs) != len(w.requests) {
		return fmt.Errorf("a batch of %d was answered with %d jobs", len(w.requests), len(list.Jobs))
	}
	w.jobs = list.Jobs
	w.note(func() {
		for i, job := range w.jobs {
			w.accepted[w.requests[i].Name] = job
		}
	})
	return nil
}

// releaseSome ends every other job that started at once, and so lets their dependants go.
func (w *sweep) releaseSome(ctx context.Context) error {
	ids := []int64{}
	for _, job := range w.jobs {
		if job.State == nodepool.Running && job.ID%2 == 0 {
			ids = append(ids, job.ID)
		}
	}
	_, err := w.admin.ReleaseJobs(ctx, client.Selection{IDs: ids})
	w.noteEnded(ids, nodepool.Succeeded)
	return err
}

func (w *sweep) noteEnded(ids []int64, state nodepool.State) {
	w.note(func() {
		for _, id := range ids {
			w.ended[id] = state
		}
	})
}

// cancel ends the rest, and checks the order in which the jobs started.
func (w *sweep) cancel(ctx context.Context) error {
	var ended client.Ended
	if err := w.admin.Call(ctx, w.cancellation(), &ended); err != nil {
		return err
	}
	w.noteEnded(ended.IDs, nodepool.Cancelled)
	jobs, err := w.admin.AllJobs(ctx, client.JobQuery{JobFilter: client.JobFilter{User: w.user}})
	if err != nil {
		return err
	} else if len(jobs) != len(w.requests) {
		return fmt.Errorf("%s submitted %d jobs, and has %d", w.user, len(w.requests), len(jobs))
	} else if i := slices.IndexFunc(jobs, func(job client.Job) bool { return !job.State.Ended() }); i >= 0 {
		return fmt.Errorf("job %d is %s after its cancel was acknowledged", jobs[i].ID, jobs[i].State)
	}
	return w.checkOrder(jobs)
}

// checkOrder finds a job that started before its condition held, or while an urgent one waited only for room.
func (w *sweep) checkOrder(jobs []client.Job) error {
	var urgentWaited time.Time
	for i, job := range jobs {
		left := job.StartedAt
		if left == nil {
			left = job.EndedAt
		}
		if w.requests[i].Class == "urgent" && w.requests[i].After == nil && left.After(urgentWaited) {
			urgentWaited = *left
		}
	}
	for i, job := range jobs {
		if job.StartedAt == nil {
			continue
		} else if w.requests[i].Class == "routine" && job.StartedAt.Before(urgentWaited) {
			return fmt.Errorf("job %d started at %s, and an urgent one waited until %s", job.ID, job.StartedAt, urgentWaited)
		}
		for _, condition := range w.requests[i].After {
			other := jobs[w.after[i]]
			held := other.EndedAt
			if condition.On == model.OnStart {
				held = other.StartedAt
			}
			if held == nil || held.After(*job.StartedAt) || condition.On == model.OnSuccess && other.State != nodepool.Succeeded {
				return fmt.Errorf("job %d started before the %s of job %d", job.ID, condition.On, other.ID)
			}
		}
	}
	return nil
}

// interrupt makes a call once, and crashes the leader when the call is over or a query says true.
// The database is mended while that leader is dead.
func (w *sweep) interrupt(s *site, call client.Call, when string, mend func()) {
	answered := make(chan error, 1)
	once := w.client(0, -1)
	go func() { answered <- once.Call(s.t.Context(), call, nil) }()
	servertest.Eventually(s.t, "the moment to crash", func() bool { return len(answered) > 0 || s.ask(when) == "true" })
	leader, standby := s.byLease()
	leader.kill()
	mend()
	s.awaitTakeover(standby)
	leader.start()
	if err := await(s.t, "the call to end", answered); err != nil && !client.Transient(err) {
		s.t.Fatal(err)
	}
}

// checkAllOrNone counts the live jobs as stored. Nobody repeats the call meanwhile, so the successor must finish it unasked.
func (w *sweep) checkAllOrNone(s *site) {
	var live string
	defer func() { s.t.Logf("%s of %d jobs are live", live, len(w.requests)) }()
	servertest.Eventually(s.t, "all of the jobs or none to be live", func() bool {
		live = s.ask("SELECT count(*) FROM live_jobs WHERE user_name = '" + w.user + "'")
		return live == "0" || live == fmt.Sprint(len(w.requests))
	})
}

var sweepFaults = []fault{
	{"crash while a large batch is stored", func(s *site, l *load, _, _ *member) {
		w := l.newSweep()
		last := w.requests[len(w.requests)-1].Name
		allow := s.refuse("AFTER INSERT ON live_jobs FOR EACH ROW WHEN (NEW.name = '" + last + "')")
		w.interrupt(s, w.submission(), "SELECT is_called FROM faults.refusals", allow)
		w.checkAllOrNone(s)
		must(s.t, w.submit(s.t.Context()))
		must(s.t, w.cancel(s.t.Context()))
	}},
	{"crash while a large batch is scheduled", func(s *site, l *load, _, _ *member) {
		w := l.newSweep()
		w.interrupt(s, w.submission(), "SELECT EXISTS (SELECT FROM live_jobs WHERE user_name = '"+w.user+"')", func() {})
		w.checkAllOrNone(s)
		must(s.t, w.submit(s.t.Context()))
		must(s.t, w.cancel(s.t.Context()))
	}},
	{"crash between the slices of a large cancel", func(s *site, l *load, _, _ *member) {
		w := l.newSweep()
		must(s.t, w.submit(s.t.Context()))
		allow := s.refuse("AFTER DELETE ON endings FOR EACH ROW") // the last slice
		w.interrupt(s, w.cancellation(), "SELECT is_called FROM faults.refusals", func() {
			s.t.Logf("%s jobs were cancelled by then", s.ask("SELECT count(*) FROM finished_jobs WHERE user_name = '"+w.user+"'"))
			allow()
		})
		w.checkAllOrNone(s)
		must(s.t, w.cancel(s.t.Context()))
	}},
}
