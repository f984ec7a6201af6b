package slurm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/fan"
	"github.com/berth/berth/nodepool/prose"
)

// stepGrace is how long tasks have between SIGTERM and SIGKILL at a step's own time limit.
const stepGrace = 30 * time.Second

// outage is how long a step waits for the server in order to begin, which is as long as its streams would.
const outage = 10 * time.Minute

var errNotRunning = errors.New("the job no longer has all its nodes")

// ownNode returns the job's node that this process is on, or -1 if it is outside the job.
func (st *step) ownNode() int {
	index := ""
	if st.task != nil {
		index = strconv.Itoa(int(*st.task))
	}
	if st.env["BERTH_JOB_ID"] != strconv.FormatInt(st.job, 10) || st.env["BERTH_ARRAY_INDEX"] != index {
		return -1
	}
	return st.env.count("BERTH_PROCESS_INDEX")
}

// run starts a step's tasks, and ends with the highest of their codes.
func (c *command) run(st *step) (err error) {
	st.PTY = st.PTY && term.IsTerminal(0)
	if st.Job.Workdir, err = filepath.Abs(st.Job.Workdir); err != nil {
		return err
	}
	steps, err := openLedger(st.env[ledgerVariable])
	if err != nil {
		return err
	} else if steps != nil {
		defer func() { _ = steps.Close() }() // which ends its locks, so not before now
	}
	if err := st.place(steps, func() {
		if !st.Quiet {
			c.say("Job %s step creation temporarily disabled, retrying (other steps have its CPUs or GPUs; --overlap shares them)", st.env["SLURM_JOB_ID"])
		}
	}); err != nil {
		return err
	}
	signals := catchSignals()
	if st.id, err = steps.begin(); err != nil {
		return err
	}
	tasks := st.tasks()
	c.warn(st.Notes)
	gpus, err := c.prepareEntries(st, tasks)
	if err != nil {
		return err
	}
	streams, feeds, err := st.connect(tasks)
	if err != nil {
		return err
	}

	ctx, kill := context.WithCancel(c.ctx)
	defer kill()
	if len(feeds) > 0 {
		go func() {
			if err := fan.Out(os.Stdin, feeds); err != nil {
				c.say("error: its input could not be read: %v", err)
				kill()
			}
		}()
	}
	inboxes, ended, exits := make([]chan syscall.Signal, len(tasks)), make(chan int), make([]exit, len(tasks))
	for rank, t := range tasks {
		inboxes[rank] = make(chan syscall.Signal, 32)
		go func() {
			if t.node == st.ownNode() {
				exits[rank] = st.runHere(ctx, t, streams[rank], inboxes[rank])
			} else {
				exits[rank] = c.runThere(ctx, st, t, streams[rank], gpus[t.node], inboxes[rank])
			}
			exits[rank] = exits[rank].with(streams[rank].close())
			ended <- rank
		}()
	}
	forward := func(s syscall.Signal) {
		for _, inbox := range inboxes {
			select {
			case inbox <- s:
			default: // that task has ended
			}
		}
	}
	var limit <-chan time.Time
	if st.Job.TimeLimit > 0 {
		limit = time.After(time.Duration(st.Job.TimeLimit))
	}
	var worst exit
	for left, interrupted := len(tasks), false; left > 0; {
		select {
		case s := <-signals:
			if s == syscall.SIGINT && interrupted && !st.PTY {
				kill()
			} else if s != syscall.SIGTERM || !c.beingStopped(st) {
				forward(s.(syscall.Signal))
			}
			interrupted = interrupted || s == syscall.SIGINT
		case <-limit:
			c.say("error: step %s.%d has reached its time limit", st.env["SLURM_JOB_ID"], st.id)
			forward(syscall.SIGTERM)
			time.AfterFunc(stepGrace, kill)
			worst.code = max(worst.code, 1) // whatever the tasks make of it
		case rank := <-ended:
			left--
			if e := exits[rank]; e.code != 0 {
				c.say("error: %s: task %d: %s", st.nodes[tasks[rank].node], rank, e)
				if ctx.Err() == nil || worst.code == 0 { // those that srun has killed do not decide
					worst.code = max(worst.code, e.code)
				}
				// Without one that never ran or was cut off, the others might wait for it for ever.
				if st.KillOnBad || e.trouble != nil {
					kill()
				}
			}
		}
	}
	return worst.err()
}

// prepareEntries connects if any task is on another node, and returns the GPUs of each node if any such task has only some.
func (c *command) prepareEntries(st *step, tasks []task) (map[int][]string, error) {
	i := slices.IndexFunc(tasks, func(t task) bool { return t.node != st.ownNode() })
	if i < 0 {
		return nil, nil
	} else if _, err := c.connect(); err != nil {
		return nil, err
	} else if st.ownNode() >= 0 { // a script must not fail for reaching an srun while the server restarts
		c.api = c.api.Awaiting(outage)
	}
	if tasks[i].devices == nil {
		return nil, nil
	}
	job, err := c.api.Job(c.ctx, st.job)
	gpus := map[int][]string{}
	for _, a := range workersOf(job, st.task) {
		gpus[int(a.Index)] = prose.Each(a.GPUs, strconv.Itoa)
	}
	if len(gpus) < len(st.nodes) {
		err = cmp.Or(err, errNotRunning)
	}
	return gpus, err
}

// beingStopped reports whether the SIGTERM that srun has had is the one that all the job's processes get, its tasks too.
func (c *command) beingStopped(st *step) bool {
	if st.ownNode() < 0 {
		return false
	}
	api, err := c.connect()
	var job client.Job
	if err == nil {
		ctx, cancel := context.WithTimeout(c.ctx, 2*time.Second)
		defer cancel()
		job, err = api.Job(ctx, st.job)
	}
	// A job's credential ends with it.
	return client.StatusOf(err) == http.StatusUnauthorized || slices.ContainsFunc(workersOf(job, st.task), func(a client.Allocation) bool { return a.StopBy != nil })
}
