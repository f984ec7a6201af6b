package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/client"
)

func init() {
	roleTable["GET /jobs/{id}/explanation"] = access{who: readers}
	roleTable["GET /deferrals"] = access{who: readers}
	roleTable["GET /shares"] = access{who: readers}
	roleTable["POST /jobs/plan"] = access{who: submitters, body: `{}`}
	roleTable["POST /config/plan"] = access{who: adminOnly, body: document}
	roleTable["POST /machines/{name}/drain/plan"] = access{who: adminOnly}
}

// classes is a document whose class fixed has some more keys, and then any further lines.
func classes(fixedKeys string, more ...string) string {
	return "nodepools: [{name: default}, {name: empty}]\nclasses:\n- {name: reserve, policy: RESERVE, nodepool: default}\n" +
		"- {name: fixed, policy: FIXED_SHARE, nodepool: default, default: true, " + fixedKeys + "}\n" + strings.Join(more, "\n")
}

func (a answer) remedies(path string) (list []client.Remedy) {
	a.t.Helper()
	if err := json.Unmarshal([]byte(a.at(path)), &list); err != nil {
		a.t.Fatal(err)
	}
	return list
}

// apply sends a remedy's requests exactly as they are given, and returns the answers.
func (c caller) apply(remedy client.Remedy) (answers []answer) {
	c.site.t.Helper()
	for _, r := range remedy.Requests {
		path, prefixed := strings.CutPrefix(r.Path, client.Prefix)
		got := c.send(r.Method, path, string(r.Body), "If-Match", r.IfMatch)
		if answers = append(answers, got); !prefixed || got.status >= 300 {
			c.site.t.Fatalf("%s: %s %s: %d %s", remedy.Text, r.Method, r.Path, got.status, got.body)
		}
	}
	return answers
}

func TestRemediesWorkAsTheyAreGiven(t *testing.T) {
	const full, half = `{"resources": {"memory": "64GiB"}}`, `{"resources": {"memory": "40GiB"}}`
	soon := `{"at": "` + time.Now().Add(6*24*time.Hour).UTC().Format(time.RFC3339) + `"}`
	for _, c := range []struct {
		kind, outcome, document, drain, running, job string
		several                                      bool
	}{
		{kind: "smaller_request", job: `{"name": "x", "resources": {"memory": "96GiB", "cpu": 2}, "time_limit": "1h"}`},
		{kind: "smaller_request", outcome: client.BecomesPossible, running: half, job: `{"resources": {"memory": "96GiB"}}`},
		{kind: "smaller_request", job: `{"driver": {"resources": {"memory": "48GiB", "cpu": 1}}}`},
		{kind: "smaller_request", document: classes("paused: true, limit: {cpu: 1}", "allotment: 1GiB"), job: `{"resources": {"memory": "96GiB"}}`, several: true},
		{kind: "reservation_size", job: `{"class": "reserve", "resources": {"memory": "32GiB"}}`},
		{kind: "fewer_processes", job: `{"processes": 5, "resources": {"memory": "20GiB"}}`},
		{kind: "drop_constraint", job: `{"constraints": [{"label": "model", "op": "in", "values": ["G2"]}]}`},
		{kind: "machines", job: `{"machines": ["nod1"]}`},
		{kind: "distinct_hosts", job: `{"processes": 2, "distinct_hosts": true}`},
		{kind: "ports", running: `{"ports": [31000]}`, job: `{"ports": [31000]}`},
		{kind: "volumes", job: `{"volumes": [{"size": "1GiB"}]}`},
		{kind: "time_limit", drain: soon, job: `{}`},
		{kind: "other_class", job: `{"class": "reserve", "resources": {"memory": "32GiB"}}`},
		{kind: "release", running: full, job: full},
		{kind: "unpause", document: classes("paused: true"), job: `{}`},
		{kind: "raise_allotment", document: classes("limit: {cpu: 1}", "allotment: 8GiB"), job: `{"resources": {"memory": "9GiB", "cpu": 2}}`, several: true},
		{kind: "raise_limit", document: classes("limit: {memory: 45GiB, cpu: 4}"), running: half, job: `{"resources": {"memory": "10GiB"}}`},
		{kind: "raise_driver_share", job: `{"driver": {"resources": {"memory": "48GiB"}}}`},
		{kind: "lower_guarantee", document: classes("", "- {name: kept, extends: fixed, guarantee: {memory: 40GiB}}"), job: half},
		{kind: "raise_overage", job: `{"class": "reserve", "resources": {"memory": "32GiB"}}`},
		{kind: "resume", drain: `{}`, job: `{}`},
		{kind: "add_machine", job: `{"resources": {"gpu": 2}, "ports": [80, 0], "volumes": [{"size": "1TiB"}], "constraints": [{"label": "model", "op": "exists"}]}`},
		{kind: "add_machine", document: classes("", "- {name: far, extends: fixed, nodepool: empty}"), job: `{"class": "far"}`, several: true},
	} {
		t.Run(c.kind, func(t *testing.T) {
			s := start(t)
			ann := s.as("ann", client.RoleUser)
			if c.document != "" {
				s.admin.send("PUT", "/config", c.document).want(200)
			}
			if s.machine("node1", "64GiB"); c.drain != "" {
				s.admin.send("POST", "/machines/node1/drain", c.drain).want(200)
			}
			if c.running != "" {
				ann.submit(c.running)
			}
			if c.outcome == "" {
				c.outcome = client.StartsNow
			}
			job := ann.submit(c.job)
			why := ann.get(job + "/explanation")
			offered := why.remedies("remedies")
			i := slices.IndexFunc(offered, func(r client.Remedy) bool {
				return r.Kind == c.kind && r.Outcome == c.outcome && len(r.Requests) == 1 && strings.HasSuffix(r.Requests[0].Path, "/remedies") == c.several
			})
			if i < 0 {
				t.Fatalf("no such remedy in %s", why.at("remedies"))
			}
			map[string]caller{"user": ann, "admin": s.admin}[offered[i].ActionBy].apply(offered[i])
			if c.outcome == client.StartsNow {
				ann.get(job).has("state", `"running"`)
			} else {
				ann.get(job).has("state", `"deferred"`, "deferral.action_by", "null")
			}
		})
	}
}

func TestAStaleRemedyOverwritesNothing(t *testing.T) {
	s := start(t)
	s.machine("node1", "64GiB")
	s.admin.send("PUT", "/config", classes("paused: true")).want(200)
	offered := s.admin.get(s.admin.submit(`{}`) + "/explanation").remedies("remedies")
	s.admin.send("PUT", "/config", classes("paused: true, max_processes: 3")).want(200)
	err := s.Admin.ApplyRemedy(t.Context(), offered[len(offered)-1])
	if !strings.Contains(fmt.Sprint(err), "the configuration has changed") {
		t.Fatalf("applying it gave %v", err)
	}
	s.admin.get("/classes/fixed").has("paused", "true", "max_processes", "3")
}

func TestAnExplanationShowsNoCommandAndARemedyKeepsIt(t *testing.T) {
	s := start(t)
	ann := s.as("ann", client.RoleUser)
	s.as("node1", client.RoleAgent).send("PUT", "/machines/node1", machineSpec).want(200)
	job := ann.submit(`{"resources": {"memory": "8GiB"}, "command": ["secret"], "env": {"K": "secret"}, "driver": {"resources": {"memory": "48GiB"}, "command": ["secret2"]}}`)
	why := s.as("bob", client.RoleUser).get(job + "/explanation").omits("secret")
	ann.apply(why.remedies("remedies")[0])
	ann.get(job).has("state", `"running"`, "command", `["secret"]`, "driver.command", `["secret2"]`, "env.K", `"secret"`)
}

func TestExplanationOfJobsThatDoNotWait(t *testing.T) {
	s := start(t)
	s.machine("node1", "64GiB")
	job := s.admin.submit(`{"resources": {"memory": "1.5GiB"}}`)
	s.admin.get(job+"/explanation").has("deferral", "null", "requested.memory", `"1536MiB"`, "effective.memory", `"2GiB"`,
		"also", "[]", "remedies", "[]", "blockers", "[]", "funnel.stages", "[]", "estimate.start_by", "null")
	s.admin.send("POST", job+"/release", "").want(200)
	s.admin.get(job+"/explanation").has("state", `"succeeded"`, "deferral", "null")
	s.admin.send("GET", "/jobs/99/explanation", "").want(404)
}

func TestDryRunGivesWhatSubmittingGives(t *testing.T) {
	s := start(t)
	ann := s.as("ann", client.RoleUser)
	s.machine("node1", "64GiB")
	for _, request := range []string{
		`{"class": "normal", "processes": 9, "resources": {"memory": "8GiB"}, "ports": [0]}`, `{"resources": {"memory": "16GiB"}}`, `{"resources": {"memory": "96GiB"}}`,
		`{"class": "fxed"}`, `{"user": "bob"}`, `{"processes": 0}`, `{"resources": {"memory": 4}}`,
	} {
		plan, real := ann.send("POST", "/jobs/plan", request), ann.send("POST", "/jobs", request)
		if real.status >= 400 {
			plan.want(real.status).has("detail", real.at("detail"))
			continue
		}
		for _, path := range []string{"state", "allocations", "deferral.code", "deferral.message"} {
			plan.want(200).has(path, real.at(path))
		}
		if real.text("deferral.code") == "awaiting_preemption" {
			plan.has("preempts", "[1]")
		}
	}
	ann.get("/jobs").has("jobs.*.id", "[1,2,3]")

	s.machine("node2", "80GiB")
	offered := ann.send("POST", "/jobs/plan", `{"name": "big", "resources": {"memory": "96GiB"}}`).remedies("explanation.remedies")
	ann.apply(offered[0])[0].has("name", `"big"`, "resources.memory", `"80GiB"`, "deferral.action_by", "null")
}

func TestPlansAndSummariesFollowTheCluster(t *testing.T) {
	s := start(t)
	s.machine("node1", "64GiB")
	s.admin.send("PUT", "/config", classes("limit: {memory: 20GiB}")).want(200)
	for _, request := range []string{`{"resources": {"memory": "15GiB"}}`, `{"resources": {"memory": "15GiB"}}`, `{"class": "reserve"}`} {
		s.admin.submit(request)
	}
	s.admin.get("/deferrals").has("deferrals.*.code", `["hosts_busy","limit_reached"]`, "deferrals.1.resources.memory", `"15GiB"`)
	s.admin.send("POST", "/machines/node1/drain/plan", "").want(200).has("running", "[1]", "becomes_impossible", "[2,3]")
	s.admin.send("POST", "/machines/node9/drain/plan", "").want(404)

	next := classes("", "allotment: 32GiB")
	s.admin.send("POST", "/config/plan", next).want(200).has("starts", "[2]", "becomes_impossible", "[3]", "preempts", "[]", "changes.*.field", `["allotment","limit"]`)
	s.admin.send("POST", "/config/plan", "nodepools: [{name: default}]").want(409).mentions("live work")
	s.admin.get("/classes/fixed").has("used.memory", `"15GiB"`, "waiting", "1")

	s.admin.send("PUT", "/config", next).want(200)
	s.admin.get("/deferrals").has("deferrals.*.code", `["exceeds_limit"]`)
	s.admin.get("/nodepools/default").has("free_shares", "34", "buckets.*.machines", "[0,0,1]")
	s.admin.get("/shares").has("classes.1.users.0.use.memory", `"30GiB"`)
}

func TestARemedyIsTakenWholeOrNotAtAll(t *testing.T) {
	s := start(t)
	s.machine("node1", "64GiB")
	s.admin.send("PUT", "/config", classes("paused: true")).want(200)
	ann, bob := s.as("ann", client.RoleUser), s.as("bob", client.RoleUser)
	job, other := ann.submit(`{"resources": {"memory": "96GiB"}}`), bob.submit(`{}`)
	steps := `{"job": 1, "patch": {"resources": {"memory": "8GiB"}}, %s}`
	unpause := `"classes": [{"name": "fixed", "policy": "FIXED_SHARE", "nodepool": "default", "default": true}]`

	ann.send("POST", "/remedies", fmt.Sprintf(steps, unpause)).want(403)
	ann.send("POST", "/remedies", fmt.Sprintf(steps, `"cancel": [2]`)).want(403)
	s.admin.send("POST", "/remedies", fmt.Sprintf(steps, unpause+`, "cancel": [2], "resume": ["absent"]`)).want(404)
	s.admin.send("POST", "/remedies", fmt.Sprintf(steps, unpause+`, "config_version": 1`)).want(412)
	ann.get(job).has("resources.memory", `"96GiB"`)
	ann.get(other).has("state", `"deferred"`)
	ann.get("/classes/fixed").has("paused", "true")

	s.admin.send("POST", "/remedies", fmt.Sprintf(steps, unpause+`, "cancel": [2]`)).want(200).has("state", `"running"`)
	ann.get(other).has("state", `"cancelled"`)
	ann.get("/config/versions").has("versions.0.version", "3")
}
