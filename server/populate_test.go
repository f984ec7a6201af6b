package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/servertest"
)

// Nothing in this site falls due for decades, so its dump looks the same whenever it is opened.
const dumpedConfig = `
allotment: 512GiB
nodepools:
  - {name: default, quantum: 1GiB}
  - {name: run, host_pattern: "run-.*"}
  - {name: big, parent: default, hosts: [big], selector: {tier: big}}
classes:
  - {name: reserve, policy: RESERVE, nodepool: big, default: true, reserve_overage: 64GiB}
  - {name: fixed, policy: FIXED_SHARE, nodepool: default, default: true, hold_after: 1s, hold_patience: 20000d}
  - {name: urgent, extends: fixed, nodepool: run, users: [ann], limit: {gpu: 8}}
  - {name: normal, policy: FAIR_SHARE, nodepool: run, weight: 100, default: true, preempt_grace: 1h}
user_limit: {jobs: 500}
teams:
  - {name: physics, weight: 300, limit: {gpu: 64}}
  - {name: optics, parent: physics, users: [ann]}
users:
  - {name: ann, allotment: 1TiB, limit: {gpu: 16}}
`

// keyedSubmission was sent once with an idempotency key before the dump was taken.
var keyedSubmission = client.Call{
	Method: http.MethodPost, Path: client.Prefix + "/jobs",
	Body:   []byte(`{"name": "keyed", "resources": {"memory": "4TiB"}}`),
	Header: http.Header{"Idempotency-Key": {"once"}},
}

// populate uses every table and every kind of record. It returns what is needed to read them back.
func populate(t *testing.T, s *servertest.Server) (w witness) {
	ctx := t.Context()
	w.Token = s.Token("ann", client.RoleAdmin)
	ann, bob, agent := s.Client(w.Token), s.User("bob"), s.Agent("run-1")
	send := func(c *client.Client, method, path, body string) {
		t.Helper()
		require.NoError(t, c.Do(ctx, method, client.Prefix+path, []byte(body), nil))
	}
	submit := func(c *client.Client, request string) (job client.Job) {
		t.Helper()
		require.NoError(t, c.Do(ctx, http.MethodPost, client.Prefix+"/jobs", []byte(request), &job))
		return job
	}
	release := func(job client.Job) { send(ann, http.MethodPost, fmt.Sprintf("/jobs/%d/release", job.ID), "") }

	_, err := ann.PutConfig(ctx, []byte(dumpedConfig), 0)
	require.NoError(t, err)
	send(ann, http.MethodPost, "/machines/batch", `{"machines": [
		{"name": "big", "resources": {"memory": "256GiB", "cpu": 64}},
		{"name": "node1", "resources": {"memory": "64GiB", "cpu": 16, "gpu": 2}, "labels": {"model": "A100"},
		 "ports": ["8080", "31000-31010"], "volumes": [{"name": "scratch", "size": "1TiB"}]},
		{"name": "node2", "resources": {"memory": "8GiB", "cpu": 2}},
		{"name": "node3", "resources": {"memory": "8GiB", "cpu": 2}}]}`)
	submit(ann, `{"name": "café", "resources": {"memory": "28GiB", "cpu": 0.5, "gpu": 1}, "distinct_hosts": true,
		"constraints": [{"label": "model", "op": "in", "values": ["A100"]}], "machines": ["node1"],
		"ports": [0, 8080], "volumes": [{"size": "500GiB"}], "driver": {"resources": {"memory": "2GiB"}}}`)
	submit(ann, `{"processes": 2, "resources": {"gpu": 0.25}, "together": "model"}`)

	// Retention is what saves usage totals in so small a database.
	snapshot, err := s.Loop.Snapshot()
	require.NoError(t, err)
	require.NoError(t, snapshot.Lease.Prune(ctx, s.Loop.Now()))
	w.EventsAfter = int64(snapshot.LastEvent)

	send(ann, http.MethodPost, "/machines/node2/drain", `{"reason": "bad fan"}`)
	send(ann, http.MethodPost, "/machines/node3/drain", `{"at": "2080-01-01T00:00:00Z", "until": "2080-01-02T00:00:00Z"}`)
	release(submit(bob, `{"time_limit": "2h"}`))
	first := submit(bob, `{"policy": "RESERVE"}`)
	submit(ann, `{"policy": "RESERVE"}`) // waits, then runs
	release(first)
	submit(ann, `{"policy": "RESERVE"}`)
	held := submit(bob, `{"resources": {"memory": "60GiB"}}`)
	require.NoError(t, ann.Call(ctx, keyedSubmission, nil))
	cancelled := submit(bob, `{"policy": "FAIR_SHARE"}`)
	send(bob, http.MethodPost, fmt.Sprintf("/jobs/%d/cancel", cancelled.ID), "")

	send(agent, http.MethodPut, "/machines/run-1/agent",
		`{"instance": "i", "session": "s", "resources": {"memory": "20GiB", "cpu": 20}, "labels": {"os": "linux"}}`)
	beat := client.Heartbeat{Instance: "i", Session: "s"}
	started := func() []client.Grant {
		for {
			orders, err := agent.Heartbeat(ctx, "run-1", beat)
			require.NoError(t, err)
			if beat.Leader = orders.Leader; len(orders.Start) > 0 {
				return orders.Start[0].Processes
			}
		}
	}
	report := func(reports ...client.ProcessReport) {
		_, err := agent.Report(ctx, "run-1", client.Report{Processes: reports})
		require.NoError(t, err)
	}
	failed := submit(ann, `{"class": "urgent", "command": ["make", "test"], "env": {"MODE": "full"}, "workdir": "/srv", "requeue": true}`)
	report(client.ProcessReport{ID: started()[0].ID, Output: []byte("2 tests failed\n\xff"), Exit: &client.Exit{Code: 2}})

	sweep := submit(ann, `{"name": "sweep", "class": "urgent", "array": "1,5,10-90:10", "max_running": 2, "max_failures": 5, "retries": 0, "nice": 3,
		"script": "#!/bin/sh\nwork", "args": ["fast"], "umask": "027", "stdout": "%x-%a.out", "stderr": "%j.err", "warning": {"signal": "USR2", "before": "90s"},
		"notify": ["start", "end"], "notify_to": "ann@example.org"}`)
	tasks := started()
	report(client.ProcessReport{ID: tasks[0].ID, Offset: 1 << 30, Skipped: true, Output: []byte("the end\n"), File: "/var/lib/berth/output/sweep", Exit: &client.Exit{}})
	send(ann, http.MethodPost, fmt.Sprintf("/jobs/%d/cancel", sweep.ID), `{"tasks": "80-90"}`)
	send(ann, http.MethodPost, fmt.Sprintf("/jobs/%d/signal", sweep.ID), `{"signal": "USR1"}`)
	submit(ann, fmt.Sprintf(`{"array": "1,5", "not_before": "2080-01-01T00:00:00Z", "after": [{"job": %d, "on": "each"}]}`, sweep.ID))
	submit(bob, fmt.Sprintf(`{"after": [{"job": %d}]}`, cancelled.ID))
	send(ann, http.MethodPost, fmt.Sprintf("/jobs/%d/retry", failed.ID), `{"paused": true}`)

	send(s.Agent("serve-1"), http.MethodPut, "/machines/serve-1/agent",
		`{"instance": "j", "session": "s", "resources": {"memory": "8GiB", "cpu": 8}, "ports": ["9000-9009"]}`)
	send(ann, http.MethodPut, "/machines/serve-1/login", "")
	send(ann, http.MethodPost, "/tokens", `{"role": "join", "expires_in": "20000d"}`)
	service := submit(ann, `{"name": "web", "machines": ["serve-1"], "ports": [0], "command": ["serve"], "service": {"health": {"http": "/healthz", "every": "2s"}}}`)
	send(ann, http.MethodPatch, fmt.Sprintf("/jobs/%d", service.ID), `{"command": ["serve", "--v2"]}`)
	submit(ann, fmt.Sprintf(`{"after": [{"job": %d, "on": "ready"}], "processes": 2, "once": true, "command": ["query"]}`, service.ID))
	submit(bob, `{"machines": ["serve-1"], "idle": true}`)
	send(ann, http.MethodPut, "/machines/wide", `{"resources": {"memory": "20GiB", "cpu": 20}}`)
	require.Equal(t, nodepool.Running, submit(bob, `{"machines": ["wide"], "processes": 20, "resources": {"memory": "1GiB"}}`).State) // a page of like processes
	_, err = bob.SubmitBatch(ctx, slices.Repeat([]client.Request{{Name: "filler", Paused: true}}, 48))                                // a whole block of names
	require.NoError(t, err)
	send(bob, http.MethodPost, "/jobs/cancel", `{"name": "filler"}`)
	_, err = s.Store.ServerKey(ctx, []byte("not a real key"))
	require.NoError(t, err)

	submit(bob, `{"policy": "FAIR_SHARE", "processes": 30, "command": ["work"]}`)
	workers := started()
	report(
		client.ProcessReport{ID: workers[0].ID, Output: []byte("done\n"), Exit: &client.Exit{}},
		client.ProcessReport{ID: workers[1].ID, Output: []byte("ready\n"), Initialized: true})
	promised := submit(ann, `{"class": "urgent", "resources": {"memory": "2GiB"}, "command": ["hurry"]}`)
	require.EqualValues(t, "awaiting_preemption", promised.Deferral.Code)
	w.Promised = promised.ID

	servertest.Eventually(t, "a hold", func() bool {
		machine, err := ann.Machine(ctx, "node1")
		return err == nil && machine.HeldFor == held.ID
	})
	w.Session, err = s.Ops.SignIn(ctx, w.Token)
	require.NoError(t, err)

	snapshot, err = s.Loop.Snapshot()
	require.NoError(t, err)
	w.LastEvent = int64(snapshot.LastEvent)
	w.Answers = map[string]any{}
	paths := []string{
		"/jobs", "/machines", "/config", "/config/versions", "/config/versions/1", "/config/versions/2", "/tokens", "/services",
		"/usage?from=2000-01-01&to=" + s.Loop.Now().UTC().Format(time.RFC3339Nano),
	}
	for id := int64(1); id <= promised.ID; id++ {
		paths = append(paths, fmt.Sprintf("/jobs/%d/history", id), fmt.Sprintf("/jobs/%d/output", id), fmt.Sprintf("/jobs/%d/tasks", id))
	}
	for _, path := range paths {
		w.Answers[path] = getJSON(t, ann, path)
	}
	w.Events = w.events(t, ann)
	return w
}
