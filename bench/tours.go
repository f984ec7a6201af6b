package main

// A tour is a list of steps that leaves the cluster as it found it, so that it can be repeated.
// In a step, {waiting} and {running} stand for two of the workload's jobs, and {name} for one of its
// machines. Any other braced word stands for what an earlier step saved.
type step struct {
	do    string // a method and path, a page, or a command line
	input string // the body, or standard input
	save  string // a name for the id that it answers with
	heavy bool   // it may touch every job, so its target is a second and not 100 ms
}

const (
	spareMachine = `{"name": "spare", "resources": {"memory": "64GiB", "cpu": 16}}`
	smallJob     = `{"resources": {"memory": "48GiB"}}`
)

// The agents' routes are timed by their own rows.
var routeTour = []step{
	{do: "GET /config"},
	{do: "POST /config/check", input: "{document}"},
	{do: "POST /config/plan", input: "{changed document}", heavy: true},
	{do: "PUT /config", input: "{changed document}", heavy: true},
	{do: "GET /config/versions"},
	{do: "GET /config/versions/2"},
	{do: "GET /config/diff"},
	{do: "POST /config/versions/1/rollback", heavy: true},

	{do: "PUT /nodepools/spare", input: `{"parent": "default", "hosts": ["spare"]}`, heavy: true},
	{do: "PUT /classes/spare", input: `{"policy": "FAIR_SHARE", "nodepool": "spare"}`, heavy: true},
	{do: "PUT /users/spare", input: `{"allotment": "1TiB"}`, heavy: true},
	{do: "GET /nodepools"},
	{do: "GET /nodepools/default"},
	{do: "GET /classes"},
	{do: "GET /classes/fixed"},
	{do: "GET /teams"},
	{do: "GET /users"},
	{do: "GET /users/spare"},

	{do: "PUT /machines/spare", input: spareMachine},
	{do: "POST /machines/batch", input: `{"machines": [` + spareMachine + `]}`},
	{do: "GET /machines"},
	{do: "GET /machines?state=down"},
	{do: "GET /machines/{name}"},
	{do: "POST /machines/{name}/drain/plan", input: "{}"},
	{do: "POST /machines/{name}/drain"},
	{do: "POST /machines/{name}/resume"},

	{do: "POST /jobs/plan", input: smallJob},
	{do: "POST /jobs", input: `{"class": "spare", "processes": 2}`, save: "{elastic}"},
	{do: "POST /jobs/{elastic}/processes/1/initialized"},
	{do: "POST /jobs/{elastic}/processes/2/release"},
	{do: "PATCH /jobs/{elastic}", input: `{"processes": 4}`},
	{do: "POST /jobs/{elastic}/release"},
	{do: "POST /jobs", input: smallJob, save: "{job}"},
	{do: "POST /jobs/{job}/cancel"},
	{do: "POST /jobs/release", input: `{"ids": [{job}]}`},
	{do: "POST /jobs/batch", input: `{"jobs": [{"user": "spare"}, {"user": "spare"}]}`},
	{do: "POST /jobs/cancel", input: `{"user": "spare"}`},
	{do: "GET /jobs"},
	{do: "GET /jobs?limit=1000"},
	{do: "GET /jobs?state=deferred&user=user7"},
	{do: "GET /jobs?code=class_paused"},
	{do: "GET /jobs?name=no-such-name"},
	{do: "GET /jobs/{waiting}"},
	{do: "GET /jobs/{waiting}/history"},
	{do: "GET /jobs/{waiting}/explanation"},
	{do: "GET /jobs/{running}/tasks"},
	{do: "GET /jobs/table"},
	{do: "GET /services"},
	{do: "GET /deferrals"},
	{do: "GET /shares"},
	{do: "GET /usage"},
	{do: "GET /usage?by=team,user,day"},

	{do: "DELETE /machines/spare"},
	{do: "DELETE /users/spare", heavy: true},
	{do: "DELETE /classes/spare", heavy: true},
	{do: "DELETE /nodepools/spare", heavy: true},

	{do: "POST /tokens", input: `{"name": "spare", "role": "user"}`, save: "{token}"},
	{do: "GET /tokens"},
	{do: "DELETE /tokens/{token}"},
	{do: "GET /whoami"},
	{do: "POST /signin-links"},
}

var pageTour = []step{
	{do: "/"}, {do: "/?user=user7"}, {do: "/?name=no-such-name"}, {do: "/reasons"},
	{do: "/jobs"}, {do: "/jobs/{waiting}"}, {do: "/jobs/{running}"}, {do: "/submit"},
	{do: "/nodepools"}, {do: "/nodepools/default"}, {do: "/machines"}, {do: "/machines/{name}"}, {do: "/machines/{name}/drain"},
	{do: "/map"}, {do: "/map?block=1"}, {do: "/timeline"}, {do: "/timeline?memory=48GiB&time_limit=4h"},
	{do: "/jobs/{running}/tasks"}, {do: "/jobs/{running}/tasks/0"}, {do: "/services"}, {do: "/teams"}, {do: "/shares"}, {do: "/usage"},
	{do: "/admin"}, {do: "/admin/classes/edit?name=fixed"}, {do: "/admin/nodepools"}, {do: "/admin/nodepools/edit?name=default"},
	{do: "/admin/users"}, {do: "/admin/allotment"}, {do: "/admin/document"}, {do: "/admin/versions"}, {do: "/admin/versions/1"},
	{do: "/admin/tokens"}, {do: "/reference"}, {do: "/metrics"}, {do: "/openapi.json"}, {do: "/readyz"},
}

var commandTour = []step{
	{do: "--version"},
	{do: "submit --dry-run --memory 48GiB"},
	{do: "submit --quiet --memory 1TiB", save: "{job}"},
	{do: "change {job} --memory 2TiB"},
	{do: "cancel {job}"},
	{do: "release --user spare"},
	{do: "jobs --limit 100"},
	{do: "jobs", heavy: true},
	{do: "job {waiting}"},
	{do: "tasks {running}"},
	{do: "why {waiting}"},
	{do: "wait {running}"},
	{do: "deferrals"},
	{do: "events --after 0 --count 1"},
	{do: "machines", heavy: true},
	{do: "machines show {name}"},
	{do: "machines import -", input: `[{"name": "spare", "resources": {"memory": "1MiB", "cpu": 1}}]`},
	{do: "machines remove spare"},
	{do: "machines drain {name} --dry-run"},
	{do: "machines drain {name}"},
	{do: "machines resume {name}"},
	{do: "slurm sinfo", heavy: true},
	{do: "services"},
	{do: "pools"},
	{do: "classes"},
	{do: "shares"},
	{do: "usage"},
	{do: "config get"},
	{do: "config check -", input: "{document}"},
	{do: "config plan -", input: "{changed document}", heavy: true},
	{do: "config apply -", input: "{changed document}", heavy: true},
	{do: "config diff"},
	{do: "config versions"},
	{do: "config rollback 1", heavy: true},
	{do: "token create spare --json", save: "{token}"},
	{do: "token list"},
	{do: "token revoke {token}"},
	{do: "whoami"},
	{do: "ui"},
}
