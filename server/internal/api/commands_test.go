package api_test

import (
	"fmt"
	"testing"

	"github.com/berth/berth/client"
)

func TestEnvironmentAndDirectoryNeedNoCommand(t *testing.T) {
	s := start(t)
	s.machine("node1", "8GiB")
	ann, bob := s.as("ann", client.RoleUser), s.as("bob", client.RoleUser)
	const request = `{"resources": {"memory": "8GiB"}, "env": {"A": "hunter2"}, "workdir": "/hunter2"}`
	running, waiting := ann.submit(request), ann.submit(request)
	ann.send("PATCH", waiting, `{"env": {"B": "b"}}`).want(200)
	ann.send("POST", "/jobs", `{"env": {"A": "\u0000"}}`).want(422).has("errors.0.field", `"env"`)
	ann.send("POST", "/jobs", `{"driver": {"command": ["true"]}}`).want(422).has("errors.0.field", `"command"`)

	s.Restart()
	ann.get(running).has("state", `"running"`, "workdir", `"/hunter2"`, "command", "absent")
	bob.get("/jobs").omits("hunter2")
	bob.get(waiting + "/explanation").omits("hunter2")
	ann.send("PATCH", waiting, `{"command": ["true"]}`).want(200).has("env", `{"A":"hunter2","B":"b"}`, "deferral.code", `"no_matching_host"`)
	ann.send("PATCH", waiting, `{"command": null}`).want(200).has("workdir", `"/hunter2"`, "deferral.code", `"hosts_busy"`)
	ann.send("POST", running+"/release", "").want(200).has("allocations", "[]")
	ann.get(waiting).has("state", `"running"`)
	bob.get(running).omits("hunter2")
}

func TestAPreemptedProcessThatExits1HasNotFailed(t *testing.T) {
	s := start(t)
	s.admin.send("PUT", "/classes/normal", `{"policy": "FAIR_SHARE", "nodepool": "default", "max_retries": 0, "preempt_grace": "1h"}`).want(200)
	const self = `"instance": "i", "session": "s"`
	agent := s.as("node1", client.RoleAgent)
	agent.send("PUT", "/machines/node1/agent", `{`+self+`, "resources": {"memory": "8GiB", "cpu": 8}}`).want(200)
	a := s.as("ann", client.RoleUser).submit(`{"class": "normal", "resources": {"memory": "8GiB"}, "command": ["train"]}`)
	process := agent.send("POST", "/machines/node1/agent/heartbeat", `{`+self+`}`).want(200).at("start.0.processes.0.id")

	b := s.admin.submit(`{"resources": {"memory": "8GiB"}}`)
	s.admin.get(b).has("deferral.code", `"awaiting_preemption"`)
	agent.send("POST", "/machines/node1/agent/heartbeat", fmt.Sprintf(`{%s, "running": [%s]}`, self, process)).want(200).has("stop.0.id", process)
	agent.send("POST", "/machines/node1/agent/report", fmt.Sprintf(`{"processes": [{"id": %s, "exit": {"code": 1}}]}`, process)).want(200)

	s.admin.get(b).has("state", `"running"`)
	s.admin.get(a).has("allocations", "[]", "ended_at", "null")
	s.admin.get(a+"/history").has("events.1.kind", `"preempted"`, "events.1.other", "2", "events.2.kind", `"exited"`, "events.2.other", "2").mentions("exited with code 1")
	// A failure would have ended it, since the class allows no retry.
	s.admin.send("POST", b+"/release", "").want(200)
	s.admin.get(a).has("state", `"running"`, "allocations.*.machine", `["node1"]`, "deferral", "null")
}

func TestRootsCommandWaitsForAnAgentThatWillRunIt(t *testing.T) {
	s := start(t)
	join := func(name string, notRoot bool) {
		const body = `{"instance": "i", "session": "s", "resources": {"memory": "8GiB", "cpu": 8}, "not_root": %t}`
		s.admin.send("PUT", "/machines/"+name+"/agent", fmt.Sprintf(body, notRoot)).want(200)
	}
	join("own-accounts", true)
	job := s.admin.submit(`{"user": "root", "command": ["true"]}`)
	s.admin.get(s.admin.submit(`{"user": "ann", "command": ["true"]}`)).has("state", `"running"`)
	s.admin.get(s.admin.submit(`{"user": "root"}`)).has("state", `"running"`)

	s.Restart()
	s.admin.get(job).has("deferral.code", `"no_matching_host"`).mentions("--run-as")
	join("run-as", false)
	s.admin.get(job).has("allocations.*.machine", `["run-as"]`)
}
