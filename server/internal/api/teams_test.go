package api_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server"
)

func TestTeamsAreEntries(t *testing.T) {
	s := start(t)
	s.admin.get("/teams").has("teams", "[]")
	s.admin.send("PUT", "/teams/physics", `{weight: 300, limit: {jobs: 5}}`).want(200).has("name", `"physics"`, "weight", "300")
	s.admin.send("PUT", "/teams/lattice", `{parent: physics, users: [ann]}`).want(200)
	s.admin.send("PUT", "/teams/physics", `{parent: lattice}`).want(422).mentions("cycle")
	s.admin.send("PUT", "/teams/physics", s.admin.get("/teams/physics").body).want(200).has("limit.jobs", `"5"`)
	s.admin.send("DELETE", "/teams/physics", "").want(409)
	job := s.admin.submit(`{"user": "ann"}`)
	s.admin.send("DELETE", "/teams/lattice", "").want(409)
	s.admin.send("POST", job+"/cancel", "").want(200)
	s.admin.send("DELETE", "/teams/lattice", "").want(204)
	s.admin.send("GET", "/teams/physic", "").want(404).mentions("did you mean physics?")
	s.admin.get("/teams").has("teams.*.name", `["physics"]`)
	s.admin.send("PUT", "/users/ann", `limit: {gpu: 16}`).want(200)
	s.admin.get("/users").has("users.0.limit.gpu", `"16"`)
}

func TestGroupsAdmitOnEveryPath(t *testing.T) {
	s := start(t, func(o *server.Options) {
		o.Groups = func(_ context.Context, user string) ([]string, error) {
			if user == "lost" {
				return nil, errors.New("no route to the directory")
			}
			return map[string][]string{"ann": {"staff", "lab"}, "bob": {"staff"}}[user], nil
		}
	})
	ann, bob, lost := s.as("ann", client.RoleUser), s.as("bob", client.RoleUser), s.as("lost", client.RoleUser)
	s.machine("node1", "64GiB")
	running := lost.submit(`{}`) // no group is named yet, so none is looked up
	early := func() string { return ann.submit(`{"paused": true}`) }
	patched, remedied, retried, retriedByRemedy := early(), early(), early(), early()
	s.admin.send("PUT", "/classes/lab", `{extends: fixed, users: ["@lab"]}`).want(200)
	s.admin.send("PUT", "/teams/optics", `{users: ["@lab"]}`).want(200)

	const inLab = `{"class": "lab"}`
	id := func(job string) string { return strings.TrimPrefix(job, "/jobs/") }
	ann.send("POST", "/jobs", inLab).want(201).has("team", `"optics"`)
	ann.send("POST", "/jobs/plan", inLab).want(200)
	s.admin.send("POST", "/jobs/batch", `{"jobs": [{"user": "ann", "class": "lab"}, {"user": "bob"}]}`).want(201).has("jobs.0.team", `"optics"`, "jobs.1.team", "absent")
	ann.send("PATCH", patched, `{"class": "lab", "team": "optics"}`).want(200).has("team", `"optics"`)
	s.admin.send("POST", "/remedies", `{"job": `+id(remedied)+`, "patch": `+inLab+`}`).want(200).has("class", `"lab"`)
	ann.send("POST", "/remedies", `{"submit": `+inLab+`}`).want(200).has("team", `"optics"`)
	ann.send("POST", retried+"/cancel", "").want(200)
	ann.send("POST", retried+"/retry", inLab).want(201).has("team", `"optics"`)
	ann.send("POST", retriedByRemedy+"/cancel", "").want(200)
	ann.send("POST", "/remedies", `{"job": `+id(patched)+`, "retry": `+id(retriedByRemedy)+`, "retry_patch": `+inLab+`}`).want(200)

	bob.send("POST", "/jobs", inLab).want(403)
	bob.send("POST", "/jobs", `{"team": "optics"}`).want(403)
	bob.send("POST", "/jobs", `{"user": "lost"}`).want(403)
	if refusal := lost.send("POST", "/jobs", `{}`).want(503).mentions("no route to the directory"); refusal.header.Get("Retry-After") == "" {
		t.Error("a failed lookup should ask for a retry")
	}
	lost.send("PATCH", running, `{"time_limit": "1h"}`).want(200)
	lost.send("POST", running+"/release", "").want(200)
}

func TestUsageIsGroupedAndComesAsCSV(t *testing.T) {
	s := start(t)
	s.machine("node1", "64GiB")
	s.admin.send("POST", "/jobs/batch", `{"jobs": [
		{"user": "bob", "team": "=1+1"}, {"user": "ann", "team": "a,\"b\""}, {"user": "@cy", "team": " -2"}, {"user": "ann"}, {"user": "ann", "class": "normal"}]}`).want(201)
	s.admin.get("/usage").has("by", `["user","class"]`, "usage.*.jobs", "[1,2,1,1]", "usage.0.team", "absent")
	s.admin.get("/usage?by=team,user").has("usage.*.team", `[""," -2","=1+1","a,\"b\""]`, "usage.*.jobs", "[2,1,1,1]", "usage.0.class", "absent")
	s.admin.get("/usage?by=day&from=1970-01-01").has("usage.0.day", `"`+s.admin.get("/jobs/1").text("submitted_at")[:10]+`"`, "usage.0.jobs", "5")
	s.admin.send("GET", "/usage?by=team,user", "", "Accept", "text/csv").want(200).
		mentions("team,user,jobs,waiting_seconds,memory_gib_hours,cpu_hours\n,ann,2,0,0.", "\n' -2,'@cy,1,", "\n'=1+1,bob,1,", "\n\"a,\"\"b\"\"\",ann,1,")
	s.admin.send("GET", "/usage?by=week", "").want(422).mentions("team, user, class or day")
	s.admin.send("GET", "/usage?by=day,day", "").want(422)
}
