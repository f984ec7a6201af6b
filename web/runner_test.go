package web_test

import (
	"testing"

	"github.com/berth/berth/client"
)

// runner speaks for node1's agent, so that a test decides what each process writes and how it ends.
type runner struct {
	t       *testing.T
	agent   *client.Client
	written map[client.ProcessID]int64
}

func (c cluster) runner(t *testing.T) *runner {
	r := &runner{t, c.Agent("node1"), map[client.ProcessID]int64{}}
	_, err := r.agent.Join(t.Context(), "node1", decoded[client.Join](t, `{"instance": "i", "session": "s", "resources": {"memory": "64GiB", "cpu": 16}}`))
	must(t, err)
	return r
}

func (r *runner) orders() client.Orders {
	r.t.Helper()
	beat := client.Heartbeat{Instance: "i", Session: "s", Protocol: client.AgentProtocol}
	for id := range r.written {
		beat.Running = append(beat.Running, id)
	}
	orders, err := r.agent.Heartbeat(r.t.Context(), "node1", beat)
	must(r.t, err)
	return orders
}

// start takes up the processes that are waiting for the agent, and returns them by task.
func (r *runner) start() map[int32]client.ProcessID {
	r.t.Helper()
	started := map[int32]client.ProcessID{}
	for _, launch := range r.orders().Start {
		for _, p := range launch.Processes {
			started[p.Task], r.written[p.ID] = p.ID, 0
		}
	}
	return started
}

// report sends output, and an exit unless that is nil.
func (r *runner) report(id client.ProcessID, text string, exit *client.Exit) {
	r.t.Helper()
	news := client.ProcessReport{ID: id, Offset: r.written[id], Output: []byte(text), Exit: exit}
	_, err := r.agent.Report(r.t.Context(), "node1", client.Report{Processes: []client.ProcessReport{news}})
	must(r.t, err)
	if r.written[id] += int64(len(text)); exit != nil {
		delete(r.written, id)
	}
}
