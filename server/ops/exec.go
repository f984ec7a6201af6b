package ops

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/coder/websocket"
	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/agents"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/store"
)

// Entrance is a way into one process, which a caller has been found to have.
type Entrance struct {
	service *Service
	caller  Caller
	lease   *store.Lease
	process *nodepool.Process
	order   client.EnterOrder
}

// Entrance finds the process that a query names. It is for the job's owner alone: an admin may end or read a job, but not act as its user.
func (s *Service) Entrance(ctx context.Context, caller Caller, id int64, q client.ExecQuery) (*Entrance, error) {
	if err := require(caller, auth.Submit, "enter a job"); err != nil {
		return nil, err
	}
	snapshot, err := s.loop.Snapshot()
	if err != nil {
		return nil, err
	}
	job, err := s.findJob(ctx, snapshot.Cluster, nodepool.JobID(id))
	if err != nil {
		return nil, err
	} else if caller.Name != job.User || !caller.Owns(id, job.User) {
		return nil, Refuse(http.StatusForbidden, "job %d is %s's, and only its owner can enter it", id, job.User)
	}
	p, err := processToEnter(job, q)
	if err != nil {
		return nil, err
	} else if machine, _ := snapshot.Cluster.Machine(p.Machine); machine.Machine == nil || machine.Agent == nil {
		return nil, Refuse(http.StatusConflict, "%s cannot be entered, since that machine has no agent: a request with idle goes only where there is one", p.Title())
	} else if err := requireWholeUser(caller); err != nil && (machine.Agent.NotRoot || machine.Agent.OnlyUser != "") {
		return nil, err // there it would have the user's own account
	}
	return &Entrance{s, caller, snapshot.Lease, p, client.EnterOrder{Own: q.Own, Resume: q.Resume}}, nil
}

func processToEnter(job *nodepool.Job, q client.ExecQuery) (*nodepool.Process, error) {
	if q.Process < nodepool.DriverIndex {
		return nil, Invalid("process", "must be an index, from 0, or -1 for the driver")
	} else if job.IsArray() && q.Task == "" {
		return nil, Invalid("task", "job %d is an array: name one of its tasks, as in %[1]d_%d", job.ID, job.Batch.Array.Index(0))
	}
	choice, err := chooseOutput(job, client.LogQuery{Task: q.Task})
	if err != nil {
		return nil, err
	}
	task, index, name := &job.Task, q.Process, "process "+strconv.Itoa(int(q.Process))
	if job.IsArray() {
		task, name = job.TaskAt(*choice.part), name+" of task "+q.Task
	} else if choice.Index != nil {
		index, name = *choice.Index, "process "+q.Task
	}
	switch {
	case index == nodepool.DriverIndex && job.Driver == nil:
		return nil, Refuse(http.StatusNotFound, "job %d has no driver", job.ID)
	case int(index) >= job.Processes:
		return nil, Refuse(http.StatusNotFound, "job %d has no process %d: its last is %d", job.ID, index, job.Processes-1)
	case q.Own && (index != 0 || job.Exec == nil || !job.Exec.Stdin && !job.Exec.PTY):
		return nil, Invalid("own", "is for process 0 of a request that has stdin or pty")
	case job.State.Ended() && !q.Resume:
		return nil, Refuse(http.StatusConflict, "job %d has ended", job.ID)
	case job.State == nodepool.Deferred:
		return nil, Refuse(http.StatusConflict, "job %d is waiting, and can be entered once it runs", job.ID)
	case task != nil:
		for _, phase := range [...]nodepool.Phase{nodepool.Active, nodepool.Stopping} { // Open starts nothing beside one that is stopping
			for _, p := range task.In(phase).All() {
				if p.Index == index && (q.Serial == 0 || p.Serial == q.Serial) {
					return p, nil
				}
			}
		}
	}
	if index == nodepool.DriverIndex {
		name = "the driver"
	}
	return nil, Refuse(http.StatusConflict, "%s of job %d is not running", name, job.ID)
}

// Open returns a connection to the process's agent, which the caller must close, once the entry is in the job's history.
// The agent is sent for meanwhile: it starts no command until the client has spoken.
func (e *Entrance) Open(ctx context.Context) (*websocket.Conn, error) {
	p := e.process
	snapshot, err := e.service.loop.Snapshot()
	if err != nil {
		return nil, err
	} else if snapshot.Cluster.Job(p.Job) == nil {
		return nil, Refuse(http.StatusConflict, "job %d has ended", p.Job)
	}
	var conn *websocket.Conn
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() (err error) {
		conn, err = e.service.agents.Enter(ctx, snapshot.Cluster, e.order, p)
		return err
	})
	if !e.order.Resume {
		both.Go(func() error {
			_, err := e.service.loop.Do(ctx, loop.Command{Apply: func(tx *loop.Tx) error { return tx.Enter(p.Job, p.Serial, e.caller.Name) }})
			return err
		})
	}
	if err = both.Wait(); err != nil && conn != nil {
		_ = conn.CloseNow()
	}
	switch {
	case errors.Is(err, agents.ErrAway) && e.order.Resume:
		return nil, Later(http.StatusServiceUnavailable, "%s cannot be reached: %v", p.Title(), err)
	case errors.Is(err, agents.ErrAway), errors.Is(err, agents.ErrDown), errors.Is(err, agents.ErrOutdated):
		return nil, Refuse(http.StatusConflict, "%s cannot be entered: %v", p.Title(), err)
	}
	return conn, err
}

// ErrDeposed ends a stream that another leader may take up.
var ErrDeposed = errors.New("the server has stopped leading")

// Closed says why a stream may not go on, or returns nil. A process that ends is for its agent to tell of, after its last output.
func (e *Entrance) Closed() error {
	snapshot, err := e.service.loop.Snapshot()
	if err != nil || snapshot.Lease != e.lease {
		return ErrDeposed
	} else if machine, found := snapshot.Cluster.Machine(e.process.Machine); !found || machine.Down {
		return fmt.Errorf("%s is down", e.process.Machine)
	}
	if job := snapshot.Cluster.Job(e.process.Job); job == nil || job.Process(e.process.Serial) == nil || job.Process(e.process.Serial).Phase != nodepool.Active {
		return nil // a job's own credential has ended too, and must not cut its tasks' grace period short
	}
	return e.service.requireUnrevoked(e.caller)
}

// Admit hands an agent's stream to the client that waits for it. accept is called only if there is one.
func (s *Service) Admit(caller Caller, name, ticket string, accept func() (*websocket.Conn, error)) error {
	if err := requireAgent(caller, name); err != nil {
		return err
	} else if !s.agents.Awaited(name, ticket) {
		return Refuse(http.StatusNotFound, "nobody is waiting for that stream any more")
	}
	conn, err := accept()
	if err == nil {
		s.agents.Arrive(ticket, conn)
	}
	return err
}
