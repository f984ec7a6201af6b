package api_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// worker stands in for the agent of a machine with four slots.
type worker struct {
	*site
	agent *client.Client
}

func startWorker(t *testing.T) (worker, caller) {
	s := start(t)
	w := worker{s, s.Agent("node")}
	_, err := w.agent.Join(t.Context(), "node", client.Join{Instance: "i", Session: "s", Resources: quantity.List{}.With(quantity.Memory, 64<<30).With(quantity.CPU, 4000)})
	require.NoError(t, err)
	return w, s.as("ann", client.RoleUser)
}

// run ends a job's processes until it has none, each as exit says for its task.
func (w worker) run(id nodepool.JobID, exit func(index int32) client.Exit) {
	for {
		snapshot, err := w.Loop.Snapshot()
		require.NoError(w.t, err)
		job := snapshot.Cluster.Job(id)
		if job == nil || job.Held() == 0 {
			return
		}
		var report client.Report
		for _, p := range job.List() {
			report.Processes = append(report.Processes, client.ProcessReport{
				ID: client.ProcessID{Job: int64(id), Serial: p.Serial, Granted: int64(p.StartedAt)}, Exit: new(exit(job.Indices().Index(max(p.Task, p.Index)))),
			})
		}
		_, err = w.agent.Report(w.t.Context(), "node", report)
		require.NoError(w.t, err)
	}
}

func succeed(int32) client.Exit { return client.Exit{} }

func TestAPipelineGoesOnAfterARetryOfWhatFailed(t *testing.T) {
	w, ann := startWorker(t)
	bob := w.as("bob", client.RoleUser)
	ann.send("POST", "/jobs/batch", `{"jobs": [
		{"name": "prepare", "command": ["prepare"]},
		{"name": "sweep", "script": "work secret", "array": "10-100:10", "max_running": 3, "resources": {"memory": "2GiB"}, "after": [{"name": "prepare"}]},
		{"name": "merge", "command": ["merge"], "after": [{"name": "sweep", "on": " Success"}]},
		{"name": "publish", "command": ["publish"], "after": [{"name": "merge"}]}]}`).want(201).
		has("jobs.*.deferral.code", `[null,"awaiting_dependency","awaiting_dependency","awaiting_dependency"]`, "jobs.2.after", `[{"job":2,"on":"success"}]`)
	w.run(1, succeed)
	ann.get("/jobs/2").has("deferral.code", `"throttled"`, "tasks.running", "3", "tasks.waiting", "7", "allocations.*.task", "[10,20,30]")
	ann.get("/jobs/2/tasks?state=waiting&limit=2").has("tasks.*.index", "[40,50]", "tasks.0.attempts", "0")
	ann.get("/jobs/2/tasks?state=running&tasks=20-70").has("tasks.*.index", "[20,30]", "tasks.0.machines", `["node"]`, "tasks.0.attempts", "1")
	ann.send("POST", "/jobs/2/retry", "").want(409)

	w.run(2, func(index int32) client.Exit {
		if index == 30 || index == 40 || index == 90 {
			return client.Exit{Kind: nodepool.ExitOutOfMemory, Code: 137, Cause: "secret was killed"}
		}
		return client.Exit{}
	})
	ann.get("/jobs/2").has("state", `"failed"`, "tasks.succeeded", "7", "failures.*.end", `["out_of_memory"]`, "failures.0.tasks", `"30-40:10,90"`).mentions("secret was killed")
	page := ann.get("/jobs/2/tasks?state=failed&limit=2").has("tasks.*.index", "[30,40]", "tasks.*.exit_code", "[137,137]")
	ann.get("/jobs/2/tasks?state=failed&cursor="+page.text("next_cursor")).has("tasks.*.index", "[90]", "next_cursor", "absent")
	for _, path := range []string{"/jobs/2", "/jobs/2/tasks", "/jobs/2/history", "/jobs/3", "/jobs/3/history", "/jobs/4/explanation"} {
		bob.get(path).want(200).omits("secret")
	}
	ann.get("/jobs?end=out_of_memory").has("jobs.*.id", "[2]")

	why := ann.get("/jobs/4/explanation").has("chain.*.job", "[3]", "stuck.deferral.code", `"dependency_failed"`, "stuck.chain.*.job", "[2]",
		"remedies.0.kind", `"retry"`, "remedies.0.requests.0.path", `"/api/v1/jobs/2/retry"`, "remedies.0.requests.0.body", `{"resources":{"memory":"4GiB"}}`)
	bob.send("POST", "/remedies", why.at("remedies.0.steps")).want(403)
	ann.send("POST", "/remedies", why.at("remedies.0.steps")).want(200)
	ann.get("/jobs/5").has("retry_of", "2", "array", `"30-40:10,90"`, "resources.memory", `"4GiB"`, "state", `"running"`)
	ann.get("/jobs/3").has("after.0.job", "5", "deferral.code", `"awaiting_dependency"`)
	w.run(5, succeed)
	ann.get("/jobs/3").has("state", `"running"`)
	ann.send("POST", "/jobs/5/retry", "").want(409).mentions("has succeeded")

	// Finished jobs can still be named, in a dry run and a patch too.
	ann.send("POST", "/jobs/plan", `{"after": [{"job": 2}]}`).has("deferral.code", `"dependency_failed"`, "explanation.remedies.*.kind", `["retry","drop_dependency"]`)
	late := ann.submit(`{"after": [{"job": 2}]}`)
	ann.send("PATCH", late, `{"after": [{"job": 2, "on": "failure"}, {"job": 5}]}`).want(200).has("state", `"running"`)
}

func TestASecondRetryOfAJobIsOfTheOneThatItsDependantsWaitFor(t *testing.T) {
	w, ann := startWorker(t)
	fail := func(int32) client.Exit { return client.Exit{Code: 1} }
	ann.submit(`{"command": ["work"]}`)
	dependant := ann.submit(`{"after": [{"job": 1, "on": "end"}, {"job": 1}]}`)
	w.run(1, fail)
	ann.send("POST", "/jobs/1/retry", "").want(201).has("id", "3")
	w.run(3, fail)
	ann.get(dependant).has("after.*.job", "[1,3]")
	ann.send("POST", "/jobs/1/retry", "").want(201).has("retry_of", "3")
	w.run(4, succeed)
	ann.get(dependant).has("state", `"running"`)
}

func TestOneFailingWorkerStopsNoOther(t *testing.T) {
	w, ann := startWorker(t)
	job := ann.submit(`{"policy": "FAIR_SHARE", "processes": 20, "retries": 0, "command": ["work"]}`)
	w.run(1, func(index int32) client.Exit { return client.Exit{Code: map[int32]int{2: 3}[index]} })
	ann.get(job).has("state", `"failed"`, "tasks.succeeded", "19", "failures.0.tasks", `"2"`)
	ann.send("POST", job+"/retry", "").want(201).has("allocations.*.index", "[2]", "tasks.running", "1", "tasks.succeeded", "0")
}

func TestTasksAreEndedSignalledAndRequeuedOneByOne(t *testing.T) {
	_, ann := startWorker(t)
	job := ann.submit(`{"array": "0-9999999", "command": ["work"]}`)
	ann.send("POST", job+"/cancel", `{"tasks": "3-9999990"}`).want(200).has("tasks.cancelled", "9999988", "tasks.running", "3")
	ann.get(job+"/tasks?state=waiting&limit=1").has("tasks.*.index", "[9999991]")
	ann.get(job+"/tasks?tasks=2-4").has("tasks.*.state", `["running","cancelled","cancelled"]`, "tasks.2.cause", `"cancelled by ann"`)
	ann.send("POST", job+"/signal", `{"signal": "sigusr1", "tasks": "1"}`).want(200)
	ann.get(job + "/history").mentions("ann sent SIGUSR1 to 1 process")
	ann.send("POST", job+"/signal", `{"signal": "USR3"}`).want(422).has("errors.0.field", `"signal"`)
	ann.send("POST", job+"/signal", `{"signal": "USR1", "tasks": "9999999"}`).want(409)
	require.NotEqual(t, "absent", ann.send("POST", job+"/requeue", `{"tasks": "0"}`).want(200).has("allocations.1.stop_by", "absent").at("allocations.0.stop_by"))

	// An unset shell variable must not cancel everything.
	ann.send("POST", job+"/cancel", `{"tasks": ""}`).want(422)
	ann.send("POST", job+"/cancel", `{"tasks": "10000000"}`).want(404)
	ann.get(job).has("state", `"running"`)
}

func TestBadBatchWorkIsRefusedByName(t *testing.T) {
	_, ann := startWorker(t)
	for request, want := range map[string]string{
		`{"array": ""}`: "is empty", `{"array": "5-1"}`: "holds no index", `{"array": "1-5,3"}`: "index 3 twice", `{"array": "0-10000000"}`: "10,000,000",
		`{"array": "1-9%2"}`: "max_running", `{"max_failures": 0}`: "at least 1", `{"max_failures": 1}`: "for arrays",
		`{"after": [{"job": 7}]}`: "no job 7", `{"after": [{"job": -1}]}`: "no job -1", `{"after": [{}]}`: "names no job",
		`{"after": [{"name": "later"}]}`: "does not come before", `{"after": [{"name": "typo"}]}`: "no entry", `{"after": [{"name": "twin"}]}`: "both named",
		`{"after": [{"name": "first", "on": "ok"}]}`: "is not known", `{"after": [{"name": "first", "on": "each"}]}`: "two arrays",
		`{"script": "a", "command": ["b"]}`: "one of the two", `{"command": ["a"], "stdout": "%q"}`: "stands for nothing",
		`{"command": ["a"], "warning": {"signal": "BOOM", "before": "1m"}}`: "not a signal", `{"not_before": "1960-01-01T00:00:00Z"}`: "1970",
	} {
		ann.send("POST", "/jobs/batch", `{"jobs": [{"name": "first"}, {"name": "twin"}, {"name": "twin"}, `+request+`, {"name": "later"}]}`).want(422).mentions("jobs[3].", want)
	}
	ann.get("/jobs").has("jobs", "[]")
}

func TestADependencyOutlivesRetention(t *testing.T) {
	w, ann := startWorker(t)
	good, bad := ann.submit(`{}`), ann.submit(`{}`)
	met, broken := ann.submit(`{"paused": true, "after": [{"job": 1}]}`), ann.submit(`{"after": [{"job": 2}]}`)
	ann.send("POST", good+"/release", "").want(200)
	cancelled := ann.send("POST", bad+"/cancel", "").want(200).text("ended_at")
	ann.get("/jobs?since="+cancelled).has("jobs.*.id", "[2,3,4]")
	ann.get("/jobs?until="+ann.get(bad).text("submitted_at")).has("jobs.*.id", "[1,2]")
	snapshot, err := w.Loop.Snapshot()
	require.NoError(t, err)
	require.NoError(t, snapshot.Lease.Prune(t.Context(), w.Loop.Now()))
	ann.send("GET", good, "").want(404)

	ann.send("PATCH", met, `{"paused": false}`).want(200).has("state", `"running"`)
	ann.get(broken+"/explanation").has("deferral.code", `"dependency_failed"`, "remedies.*.kind", `["drop_dependency"]`)
	ann.send("POST", "/jobs", `{"after": [{"job": 1}]}`).want(422).mentions("retention")
	ann.send("POST", "/jobs", `{"after": [{"job": 1, "on": "end"}]}`).want(201).has("state", `"running"`)
}
